// The points, and images of points, around a group of nearby receivers. Sorted once for the group,
// they give each receiver's row in order.
#pragma once

#include <numeric>

#include "cpu/pair_stash.h"
#include "cpu/vector/point_tree.h"
#include "ops/radius_graph.h"

namespace jg {
namespace {

// The images that a group searches, in lexicographic order of their shifts.
struct Images {
  using Shift = std::array<int32_t, kMostCellAxes>;
  std::vector<Shift> shifts;
  size_t home = 0;  // The image with no shift.

  template <int kDims, class T>
  void list(const Lattice& lattice, const T* low, const T* high, double reach) {
    shifts.clear();
    lattice.for_each_image<kDims>(low, high, reach, [&](const int32_t* shift) {
      std::copy_n(shift, kDims ? kDims : lattice.dims, shifts.emplace_back().data());
      return true;
    });
    if (!std::is_sorted(shifts.begin(), shifts.end())) std::sort(shifts.begin(), shifts.end());
    home = std::find(shifts.begin(), shifts.end(), Shift{}) - shifts.begin();
  }
};

// An array that grows in scratch memory, and keeps its first `used` values.
template <class T>
struct Growing {
  T* data = nullptr;
  int64_t room = 0;

  JG_INLINE T* reserve(Executor& ex, int64_t size, int64_t used = 0) {
    if (size > room) [[unlikely]] {
      room = std::max<int64_t>(2 * size, 1024);
      const T* old = std::exchange(data, ex.scratch<T>(room));
      std::copy_n(old, used, data);
    }
    return data;
  }
};

}  // namespace

JG_VECTOR_BEGIN

constexpr int kLeafSize = 16, kGroupSize = 32;

template <class T, int kDims>
struct PairIndex {
  const PairJob<T>& job;
  const Cloud<T> cloud;
  const bool spatial;  // If not, every point is a candidate for every group.
  PointTree<T, kDims, kLeafSize> tree;
  uint64_t* words;  // For each place, the stash's word for its id, less its wraps.
  int64_t most_wraps = 0;

  PairIndex(Executor& ex, const PairJob<T>& job, const Cloud<T>& cloud)
      : job(job),
        cloud(cloud),
        spatial(job.lattices || (cloud.size() > 128 && boxes_prune(cloud.size(), cloud.dims))),
        tree(ex, cloud, spatial ? list_in_space(ex, cloud, kLeafSize) : list_present(ex, cloud)),
        words(ex.scratch<uint64_t>(tree.size)) {
    tree.blank_copies();
    uint64_t flipped_most = ~uint64_t{0};
    ex.for_each_range(
        tree.size,
        [&](int64_t begin, int64_t end) {
          int32_t most = 0;
          for (int64_t place = begin; place < end; ++place) {
            words[place] = tree.ids[place];
            if (!job.lattices) continue;
            const int32_t* own = wraps(tree.ids[place]);
            words[place] -= PairStash::pack(own, tree.dims());
            for (int x = 0; x < tree.dims(); ++x) most = std::max(most, std::abs(own[x]));
          }
          atomic_min(&flipped_most, ~uint64_t(most));
        },
        3);
    most_wraps = ~flipped_most;
  }

  JG_INLINE const int32_t* wraps(int64_t id) const {
    return job.wraps + (cloud.first_row() + id) * tree.dims();
  }
};

template <class T, int kDims>
class Candidates {
 public:
  Candidates(Executor& ex, const PairIndex<T, kDims>& index)
      : ex_(ex), index_(index), job_(index.job), cloud_(index.cloud), tree_(index.tree) {
    low_ = ex.scratch<T>(4 * dims());
    high_ = low_ + dims(), moved_low_ = high_ + dims(), moved_high_ = moved_low_ + dims();
  }

  void start_group(int64_t begin, int64_t end) {
    group_begin_ = begin, next_image_ = 0;
    for (int axis = 0; axis < dims(); ++axis) {
      low_[axis] = kInfinity<T>, high_[axis] = -kInfinity<T>;
      for (int64_t leaf = begin / kLeafSize; leaf * kLeafSize < end; ++leaf) {
        const T* corner = tree_.box(0, leaf / kFanOut) + 2 * axis * kFanOut + leaf % kFanOut;
        low_[axis] = lesser(low_[axis], corner[0]);
        high_[axis] = greater(high_[axis], corner[kFanOut]);
      }
    }
    sieve_ = job_.sieve(cloud_, low_, high_);
    if (periodic()) {
      images_.list<kDims>(job_.lattice(cloud_), low_, high_, sieve_.reach);
    } else {
      images_.shifts.resize(1);
    }
  }

  JG_INLINE bool exhausted() const { return next_image_ == images_.shifts.size(); }

  // Takes the candidates of the next images, until there are `enough`. They are put in order, if
  // that is asked for, only when they are all of the group's.
  void gather(int64_t enough, bool sorted) {
    const size_t first = next_image_;
    if (!index_.spatial && size_) return void(next_image_ = 1);
    size_ = 0;
    offsets_.clear(), image_words_.clear();
    for (; !exhausted() && size_ < enough; ++next_image_) {
      const int32_t* shift = images_.shifts[next_image_].data();
      for (int axis = 0; axis < dims(); ++axis) {
        const T offset = periodic() ? job_.lattice(cloud_).template offset<kDims>(shift, axis) : 0;
        moved_low_[axis] = low_[axis] - offset, moved_high_[axis] = high_[axis] - offset;
        offsets_.push_back(offset);
      }
      image_words_.push_back(periodic() ? PairStash::pack(shift, dims()) : 0);
      const int64_t before = size_;
      if (index_.spatial) {
        visit(tree_.levels - 1, 0);
      } else {
        int32_t* places = places_.reserve(ex_, size_ = tree_.size);
        std::iota(places, places + size_, 0);
      }
      int32_t* images = gathered_images_.reserve(ex_, size_, before);
      std::fill(images + before, images + size_, static_cast<int32_t>(next_image_ - first));
    }
    first_image_ = first;
    lay_out(sorted && index_.spatial && first == 0 && exhausted());
  }

  JG_INLINE int64_t size() const { return size_; }
  JG_INLINE const uint64_t* words() const { return words_.data; }
  JG_INLINE int32_t sender(int64_t candidate) const {
    return static_cast<int32_t>(words_.data[candidate]);
  }
  JG_INLINE const int32_t* image(int64_t candidate) const {
    return images_.shifts[first_image_ + image_of_.data[candidate]].data();
  }

  // Whether the stash's words can hold this group's shifts.
  bool shifts_fit() const {
    int32_t most = 0;
    for (const Images::Shift& shift : images_.shifts) {
      for (const int32_t steps : shift) most = std::max(most, std::abs(steps));
    }
    return !periodic() || most + 2 * index_.most_wraps < PairStash::bias(dims());
  }

  // Lists the candidates that are edges to the point at `place`, and returns how many they are.
  // `hits` needs room for a vector more than the candidates.
  JG_INLINE int64_t sift(int64_t place, int32_t* hits) const {
    const T* own = tree_.leaf(place / kLeafSize) + place % kLeafSize;
    T point[kDims ? kDims : 1];
    for (int axis = 0; axis < kDims; ++axis) point[axis] = own[axis * kLeafSize];
    // The point is hidden from itself while it searches.
    const int64_t self = job_.loop ? -1 : index_.spatial ? selves_[place - group_begin_] : place;
    T unused, *hidden = self < 0 ? &unused : coordinates(self);
    *hidden = std::numeric_limits<T>::quiet_NaN();
    const Vector<T> inner = splat(sieve_.inner), outer = splat(sieve_.outer);
    const T* values = coordinates_.data;
    int32_t* to = hits;
    Vector<int32_t> firsts{};
    for (int64_t first = 0, size = size_; first < size; first += kLanes<T>, firsts += kLanes<T>) {
      Vector<T> sum{};
      for (int axis = 0; axis < dims(); ++axis, values += kLanes<T>) {
        const Vector<T> difference = load(values) - (kDims ? point[axis] : own[axis * kLeafSize]);
        sum = axis ? sum + difference * difference : difference * difference;
      }
      uint32_t lanes = lanes_below(sum, inner);
      if (const uint32_t unsure = lanes_below(sum, outer) ^ lanes) [[unlikely]] {
        lanes |= decide(tree_.ids[place], first, unsure);
      }
      to += list_lanes(to, firsts, lanes);
    }
    *hidden = own[0];
    return to - hits;
  }

 private:
  JG_INLINE int dims() const { return tree_.dims(); }
  JG_INLINE bool periodic() const { return job_.lattices != nullptr; }

  // Which of some boxes may hold a point within reach of the group, in the current image.
  JG_INLINE uint32_t near(const T* lows, const T* highs, int stride) const {
    Vector<T> sum{};
    for (int axis = 0; axis < dims(); ++axis, lows += stride, highs += stride) {
      const Vector<T> apart =
          greater(load(lows) - moved_high_[axis], moved_low_[axis] - load(highs));
      const Vector<T> gap = greater(Vector<T>{}, apart);  // Keeps a blank point's NaN.
      sum += gap * gap;
    }
    return lanes_below(sum, splat(sieve_.outer));
  }

  void visit(int level, int64_t node) {
    uint32_t open = 0;
    for (int first = 0; first < kFanOut; first += kLanes<T>) {
      const T* corners = tree_.box(level, node) + first;
      open |= near(corners, corners + kFanOut, 2 * kFanOut) << first;
    }
    if (level) {
      for (; open; open &= open - 1) visit(level - 1, node * kFanOut + __builtin_ctz(open));
      return;
    }
    int64_t size = size_;
    int32_t* places = places_.reserve(ex_, size + (kFanOut + 1) * kLeafSize, size);
    for (; open; open &= open - 1) {
      const int64_t leaf = node * kFanOut + __builtin_ctz(open);
      for (int first = 0; first < kLeafSize; first += kLanes<T>) {
        const T* values = tree_.leaf(leaf) + first;
        const uint32_t lanes = near(values, values, kLeafSize);
        size +=
            list_lanes(places + size, splat(static_cast<int32_t>(leaf * kLeafSize)) + first, lanes);
      }
    }
    size_ = size;
  }

  JG_INLINE T* coordinates(uint64_t candidate) const {
    return coordinates_.data + candidate / kLanes<T> * kLanes<T> * dims() + candidate % kLanes<T>;
  }

  // With `sorted`, in order of (id, image).
  void lay_out(bool sorted) {
    const int64_t size = size_, slots = divide_up(size, kLanes<T>) * kLanes<T>;
    const int32_t *places = places_.data, *images = gathered_images_.data;
    uint64_t* records = records_.reserve(ex_, 2 * size);
    const int shift = bits_for(size);
    for (int64_t i = 0; i < size; ++i) {
      records[i] = make_record<uint64_t>(tree_.ids[places[i]] - cloud_.begin, i, shift);
    }
    if (sorted) radix_sort(records, records + size, size, shift, shift + bits_for(cloud_.size()));
    coordinates_.reserve(ex_, slots * dims());
    uint64_t* words = words_.reserve(ex_, slots);
    int32_t* image_of = image_of_.reserve(ex_, slots);
    const uint64_t home = images_.home - first_image_;
    std::fill_n(selves_, kGroupSize, -1);
    const uint64_t *own_words = index_.words, *image_words = image_words_.data();
    const uint64_t index_mask = low_bits(shift), group_begin = group_begin_;
    for (int64_t to = 0; to < size; ++to) {
      const uint64_t i = records[to] & index_mask, place = places[i], image = images[i];
      const T* values = tree_.leaf(place / kLeafSize) + place % kLeafSize;
      for (int axis = 0; axis < dims(); ++axis) {
        coordinates(to)[axis * kLanes<T>] =
            values[axis * kLeafSize] + offsets_[image * dims() + axis];
      }
      words[to] = own_words[place] + image_words[image];
      image_of[to] = static_cast<int32_t>(image);
      // The spare last slot takes all the others, which saves a branch that no one could predict.
      const uint64_t member = (place - group_begin) | (image == home ? 0 : kGroupSize);
      selves_[lesser<uint64_t>(member, kGroupSize)] = static_cast<int32_t>(to);
    }
    for (int64_t i = size; i < slots; ++i) {
      for (int axis = 0; axis < dims(); ++axis) {
        coordinates(i)[axis * kLanes<T>] = std::numeric_limits<T>::quiet_NaN();
      }
    }
  }

  __attribute__((noinline)) uint32_t decide(int32_t receiver, int64_t first,
                                            uint32_t unsure) const {
    uint32_t lanes = 0;
    for (; unsure; unsure &= unsure - 1) {
      const int lane = __builtin_ctz(unsure);
      lanes |=
          job_.template decide<kDims>(cloud_, sender(first + lane), receiver, image(first + lane))
          << lane;
    }
    return lanes;
  }

  Executor& ex_;
  const PairIndex<T, kDims>& index_;
  const PairJob<T>& job_;
  const Cloud<T> cloud_;
  const PointTree<T, kDims, kLeafSize> tree_;

  // The group.
  int64_t group_begin_;
  T *low_, *high_, *moved_low_, *moved_high_;
  Sieve<T> sieve_;
  Images images_;
  size_t first_image_, next_image_;

  // The candidates as gathered, image by image. Their images count from `first_image_`.
  int64_t size_ = 0;
  Growing<int32_t> places_, gathered_images_;
  std::vector<T> offsets_;
  std::vector<uint64_t> image_words_;
  Growing<uint64_t> records_;

  // The candidates as laid out.
  Growing<T> coordinates_;  // [vectors][dims][lanes]
  Growing<uint64_t> words_;
  Growing<int32_t> image_of_;
  int32_t selves_[kGroupSize + 1];  // Where each of the group's own points is, or -1.
};

JG_VECTOR_END
}  // namespace jg
