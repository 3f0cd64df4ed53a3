// The pairs within a radius in one cloud. A group of nearby receivers shares one list of the
// candidates around its box. The list is sorted once, so each receiver's row comes out in order.

#include <numeric>

#include "cpu/vector/point_tree.h"
#include "cpu/vector_steps.h"

namespace jg {
namespace {

// The images that a group searches, in lexicographic order of their shifts.
struct Images {
  using Shift = std::array<int32_t, kMostCellAxes>;
  std::vector<Shift> shifts;

  template <int kDims, class T>
  void list(const Lattice& lattice, const T* low, const T* high, double reach) {
    shifts.clear();
    lattice.for_each_image<kDims>(low, high, reach, [&](const int32_t* shift) {
      std::copy_n(shift, kDims ? kDims : lattice.dims, shifts.emplace_back().data());
      return true;
    });
    if (!std::is_sorted(shifts.begin(), shifts.end())) std::sort(shifts.begin(), shifts.end());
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
class GroupSearch {
 public:
  using Tree = PointTree<T, kDims, kLeafSize>;

  // Unless the tree is `spatial`, every point is a candidate for every group.
  GroupSearch(Executor& ex, const PairJob<T>& job, const Cloud<T>& cloud, const Tree& tree,
              bool spatial)
      : ex_(ex), job_(job), cloud_(cloud), tree_(tree), spatial_(spatial) {
    low_ = ex.scratch<T>(4 * dims());
    high_ = low_ + dims(), moved_low_ = high_ + dims(), moved_high_ = moved_low_ + dims();
  }

  void count(int64_t begin, int64_t end) {
    if (job_.tally.given_up(cloud_.item)) return;
    int64_t* counts = job_.tally.counts + cloud_.item * cloud_.padding;
    start_group(begin, end);
    for (size_t image = 0; image < images_.shifts.size();) {
      // A cell far smaller than the radius would otherwise make the list huge.
      image = gather(image, 1 << 14, false);
      int64_t total = 0;
      for (int64_t place = begin; place < end; ++place) {
        const int64_t found = sift<false>(place, nullptr);
        counts[tree_.ids[place]] += found, total += found;
      }
      if (total > 1 << 14 && !job_.tally.add(cloud_.item, total)) return;
    }
  }

  void write(int64_t begin, int64_t end, const PairRows& rows) {
    PairRows::Row own[kGroupSize + 1];
    int64_t total = 0;
    for (int64_t place = begin; place < end; ++place) {
      total += (own[place - begin] = rows.row(cloud_.item, tree_.ids[place])).size;
    }
    if (total == 0) return;
    own[end - begin] = {0, 0};
    start_group(begin, end);
    gather(0, INT64_MAX, true);
    Id* hits = hits_.reserve(ex_, size_ + kLanes<T>);
    for (int64_t place = begin; place < end; ++place) {
      const PairRows::Row row = own[place - begin];
      expect(own[place - begin + 1]);
      if (row.size == 0) continue;
      sift<true>(place, hits);
      write_row(tree_.ids[place], row, hits);
    }
  }

 private:
  using Id = BitsOf<T>;

  JG_INLINE int dims() const { return tree_.dims(); }
  JG_INLINE bool periodic() const { return job_.lattices != nullptr; }
  JG_INLINE const int32_t* wraps(int64_t id) const {
    return job_.wraps + (cloud_.item * cloud_.padding + id) * dims();
  }

  void start_group(int64_t begin, int64_t end) {
    group_begin_ = begin;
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

  // Lists the candidates in the images from `image` on, until there are `enough`. Returns the
  // first image left.
  size_t gather(size_t image, int64_t enough, bool sorted) {
    if (!spatial_ && size_) return 1;
    const size_t first = image;
    size_ = 0;
    ends_.clear(), offsets_.clear();
    for (; image < images_.shifts.size() && size_ < enough; ++image) {
      for (int axis = 0; axis < dims(); ++axis) {
        const int32_t* shift = images_.shifts[image].data();
        const T offset = periodic() ? job_.lattice(cloud_).template offset<kDims>(shift, axis) : 0;
        moved_low_[axis] = low_[axis] - offset, moved_high_[axis] = high_[axis] - offset;
        offsets_.push_back(offset);
      }
      if (spatial_) {
        visit(tree_.levels - 1, 0);
      } else {
        Id* places = places_.reserve(ex_, size_ = tree_.size);
        std::iota(places, places + size_, 0);
      }
      ends_.push_back(size_);
    }
    lay_out(first, sorted && spatial_);
    return image;
  }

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
    Id* places = places_.reserve(ex_, size + kFanOut * kLeafSize, size);
    for (; open; open &= open - 1) {
      const int64_t leaf = node * kFanOut + __builtin_ctz(open);
      for (int first = 0; first < kLeafSize; first += kLanes<T>) {
        const T* values = tree_.leaf(leaf) + first;
        const uint32_t lanes = near(values, values, kLeafSize);
        store_chosen(places + size, lane_numbers<Id>() + Id(leaf * kLeafSize + first), lanes);
        size += count_lanes(lanes);
      }
    }
    size_ = size;
  }

  // The position in the list of each gathered candidate, in order of (id, image).
  const uint64_t* rank_by_id() {
    uint64_t* records = records_.reserve(ex_, 2 * size_);
    const int shift = bits_for(size_);
    for (int64_t i = 0; i < size_; ++i) {
      records[i] = make_record<uint64_t>(tree_.ids[places_.data[i]] - cloud_.begin, i, shift);
    }
    radix_sort(records, records + size_, size_, shift, shift + bits_for(cloud_.size()));
    for (int64_t i = 0; i < size_; ++i) records[size_ + (records[i] & low_bits(shift))] = i;
    return records + size_;
  }

  JG_INLINE T* coordinates(uint64_t candidate) const {
    return coordinates_.data + candidate / kLanes<T> * kLanes<T> * dims() + candidate % kLanes<T>;
  }

  void lay_out(size_t first_image, bool sorted) {
    const int64_t slots = divide_up(size_, kLanes<T>) * kLanes<T>;
    const uint64_t* ranks = sorted ? rank_by_id() : nullptr;
    coordinates_.reserve(ex_, slots * dims());
    int32_t* ids = ids_.reserve(ex_, slots);
    int32_t* images = image_of_.reserve(ex_, slots);
    int32_t* shifts = shifts_.reserve(ex_, periodic() ? slots * dims() : 0);
    std::fill_n(selves_, kGroupSize, -1);
    const bool shifted = periodic() && sorted;
    for (int64_t run = 0, i = 0; i < size_; ++run) {
      const T* offset = offsets_.data() + run * dims();
      const Images::Shift shift = images_.shifts[first_image + run];
      const int32_t image = static_cast<int32_t>(first_image + run);
      const bool home = shift == Images::Shift{};
      for (const int64_t end = ends_[run]; i < end; ++i) {
        const uint64_t place = places_.data[i], to = ranks ? ranks[i] : i;
        const T* values = tree_.leaf(place / kLeafSize) + place % kLeafSize;
        for (int axis = 0; axis < dims(); ++axis) {
          coordinates(to)[axis * kLanes<T>] = values[axis * kLeafSize] + offset[axis];
        }
        const int32_t id = ids[to] = tree_.ids[place];
        images[to] = image;
        if (home && place - group_begin_ < kGroupSize) selves_[place - group_begin_] = to;
        for (int axis = 0; shifted && axis < dims(); ++axis) {
          shifts[to * dims() + axis] = shift[axis] - wraps(id)[axis];
        }
      }
    }
    for (int64_t i = size_; i < slots; ++i) {
      for (int axis = 0; axis < dims(); ++axis) {
        coordinates(i)[axis * kLanes<T>] = std::numeric_limits<T>::quiet_NaN();
      }
    }
  }

  // Counts the candidates that are edges to the point at `place`, and with kListing lists them.
  template <bool kListing>
  JG_INLINE int64_t sift(int64_t place, Id* hits) const {
    const T* own = tree_.leaf(place / kLeafSize) + place % kLeafSize;
    T point[kDims ? kDims : 1];
    for (int axis = 0; axis < kDims; ++axis) point[axis] = own[axis * kLeafSize];
    // The point is hidden from itself while it searches.
    const int64_t self = job_.loop ? -1 : spatial_ ? selves_[place - group_begin_] : place;
    T unused, *hidden = self < 0 ? &unused : coordinates(self);
    *hidden = std::numeric_limits<T>::quiet_NaN();
    const Vector<T> inner = splat(sieve_.inner), outer = splat(sieve_.outer);
    const T* values = coordinates_.data;
    int64_t found = 0;
    for (int64_t first = 0, size = size_; first < size; first += kLanes<T>) {
      Vector<T> sum{};
      for (int axis = 0; axis < dims(); ++axis, values += kLanes<T>) {
        const Vector<T> difference = load(values) - (kDims ? point[axis] : own[axis * kLeafSize]);
        sum = axis ? sum + difference * difference : difference * difference;
      }
      uint32_t lanes = lanes_below(sum, inner);
      if (const uint32_t unsure = lanes_below(sum, outer) ^ lanes) [[unlikely]] {
        lanes |= decide(tree_.ids[place], first, unsure);
      }
      if (kListing) store_chosen(hits + found, lane_numbers<Id>() + Id(first), lanes);
      found += count_lanes(lanes);
    }
    *hidden = own[0];
    return found;
  }

  __attribute__((noinline)) uint32_t decide(int32_t receiver, int64_t first,
                                            uint32_t unsure) const {
    uint32_t lanes = 0;
    for (; unsure; unsure &= unsure - 1) {
      const int lane = __builtin_ctz(unsure);
      const int32_t* image = images_.shifts[image_of_.data[first + lane]].data();
      lanes |= job_.template decide<kDims>(cloud_, ids_.data[first + lane], receiver, image)
               << lane;
    }
    return lanes;
  }

  JG_INLINE void expect(PairRows::Row row) const {
    const int64_t size = lesser<int64_t>(row.size, 128), axes = job_.tally.shift_axes;
    for (int64_t i = 0; i < size; i += 16)
      __builtin_prefetch(job_.tally.senders + row.first + i, 1);
    for (int64_t i = 0; i < size * axes; i += 16) {
      __builtin_prefetch(job_.tally.shifts + row.first * axes + i, 1);
    }
  }

  JG_INLINE void write_row(int32_t receiver, PairRows::Row row, const Id* hits) const {
    int32_t* senders = job_.tally.senders + row.first;
    const int32_t* ids = ids_.data;
    for (int64_t i = 0; i < row.size; ++i) senders[i] = ids[hits[i]];
    if (!periodic()) return;
    int32_t own[kMostCellAxes];
    std::copy_n(wraps(receiver), dims(), own);
    int32_t* to = job_.tally.shifts + row.first * dims();
    for (int64_t i = 0; i < row.size; ++i) {
      const int32_t* from = shifts_.data + int64_t{hits[i]} * dims();
      for (int axis = 0; axis < dims(); ++axis) *to++ = from[axis] + own[axis];
    }
  }

  Executor& ex_;
  const PairJob<T>& job_;
  const Cloud<T> cloud_;
  const Tree& tree_;
  const bool spatial_;

  // The group.
  int64_t group_begin_;
  T *low_, *high_, *moved_low_, *moved_high_;
  Sieve<T> sieve_;
  Images images_;

  // The candidates as gathered, image by image.
  int64_t size_ = 0;
  Growing<Id> places_;
  std::vector<int64_t> ends_;
  std::vector<T> offsets_;
  Growing<uint64_t> records_;

  // The candidates as laid out.
  Growing<T> coordinates_;  // [vectors][dims][lanes]
  Growing<int32_t> ids_, image_of_, shifts_;
  int64_t selves_[kGroupSize];  // Where each of the group's own points is, or -1.
  Growing<Id> hits_;
};

template <int kDims, class T>
void search_groups(Executor& ex, const PairJob<T>& job, const PairRows* rows,
                   const Cloud<T>& cloud) {
  const bool spatial =
      job.lattices || (cloud.size() > 128 && boxes_prune(cloud.size(), cloud.dims));
  typename GroupSearch<T, kDims>::Tree tree(ex, cloud, spatial);
  tree.blank_copies();
  constexpr int64_t kRun = 4 * kGroupSize;
  ex.for_each_task(divide_up(tree.size, kRun), 200 * kRun, [&](Executor& own, int64_t task) {
    GroupSearch<T, kDims> search(own, job, cloud, tree, spatial);
    const int64_t stop = std::min((task + 1) * kRun, tree.size);
    for (int64_t begin = task * kRun; begin < stop; begin += kGroupSize) {
      const int64_t end = std::min(begin + kGroupSize, stop);
      rows ? search.write(begin, end, *rows) : search.count(begin, end);
    }
  });
}

JG_VECTOR_END

template <int kBytes, class T>
void pair_cloud(Executor& ex, const PairJob<T>& job, const PairRows* rows, int64_t c) {
  const Cloud<T> cloud = job.wrapped[c];
  if (rows && rows->kept[cloud.item] == 0) return;
  (cloud.dims == 3 ? search_groups<3, T> : search_groups<0, T>)(ex, job, rows, cloud);
}

template void pair_cloud<JG_VECTOR_BYTES>(Executor&, const PairJob<float>&, const PairRows*,
                                          int64_t);
template void pair_cloud<JG_VECTOR_BYTES>(Executor&, const PairJob<double>&, const PairRows*,
                                          int64_t);

}  // namespace jg
