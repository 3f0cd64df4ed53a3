// Farthest point sampling, a pick at a time. Each node of a tree knows how far its farthest point
// is from the picks, so a new pick visits only the boxes that are nearer to it than that.
#pragma once

#include "cpu/vector/point_tree.h"

namespace jg {
JG_VECTOR_BEGIN

constexpr int kLeafSize = 64;

template <class T>
constexpr T kLeastApart = std::numeric_limits<T>::denorm_min();

template <int kCount, class T>
JG_INLINE T largest(const T* values) {
  Vector<T> most = load(values);
  for (int i = kLanes<T>; i < kCount; i += kLanes<T>) most = greater(most, load(values + i));
  return extreme(most);
}

// Lowers a leaf's `nearest` to the squared distances from a point. Returns each lane's largest.
template <class T, int kDims>
JG_INLINE Vector<T> lower_leaf(const PointTree<T, kDims, kLeafSize>& tree, int64_t leaf, T* nearest,
                               const T* point) {
  constexpr int kTile = std::min(kLeafSize / kLanes<T>, 8);
  Vector<T> most{};
  for (int first = 0; first < kLeafSize; first += kTile * kLanes<T>) {
    Vector<T> sums[kTile];
    tree.template distances<kTile>(leaf, first, point, sums);
    for (int v = 0; v < kTile; ++v) {
      T* at = nearest + first + v * kLanes<T>;
      store(at, sums[v] = lesser(sums[v], load(at)));
    }
    for (int half = kTile / 2; half; half /= 2) {
      for (int v = 0; v < half; ++v) sums[v] = greater(sums[v], sums[v + half]);
    }
    most = first ? greater(most, sums[0]) : sums[0];
  }
  return most;
}

template <class T, int kDims>
class Sampler {
 public:
  using Tree = PointTree<T, kDims, kLeafSize>;

  // `distances` holds, in whole leaves, each point's squared distance from the picks so far.
  Sampler(Executor& ex, const Tree& tree, T* distances)
      : tree(tree), distances_(distances), point_(ex.scratch<T>(tree.dims())) {
    std::fill(distances + tree.size, distances + tree.leaves * kLeafSize, -1);
    for (int level = 0; level < tree.levels; ++level) {
      const int64_t children = level ? tree.nodes[level - 1] : tree.leaves;
      const int64_t slots = tree.nodes[level] * kFanOut;
      farthest_[level] = ex.scratch<T>(slots);
      for (int64_t child = 0; child < slots; ++child) {
        farthest_[level][child] = child >= children ? -1
                                  : level ? largest<kFanOut>(farthest_[level - 1] + child * kFanOut)
                                          : largest<kLeafSize>(distances + child * kLeafSize);
      }
      winners_[level] = ex.scratch<int32_t>(slots);
      std::fill_n(winners_[level], slots, kUnknown);
    }
  }

  // Up to `samples` picks, while a point is at least `floor` from all the earlier ones. `last` is a
  // pick that the distances do not reflect yet, or null.
  void begin(const T* last, T floor, int32_t samples, int32_t* picks) {
    last_ = last, stride_ = 1;
    floor_ = floor, next_ = picks, end_ = picks + samples;
  }

  // Returns the end of the picks. A pick is one long chain of steps that wait for each other, so
  // it pays to take turns with a `partner` of as many levels, until either is done.
  template <int kTop = 0>
  int32_t* run(Sampler* partner = nullptr) {
    if constexpr (kTop + 1 < Tree::kMostLevels) {
      if (kTop + 1 < tree.levels) return run<kTop + 1>(partner);
    }
    Sampler *own = this, *other = partner ? partner : this;
    while (own->template step<kTop>()) std::swap(own, other);
    return next_;
  }

 private:
  static constexpr int32_t kUnknown = -1;

  template <int kTop>
  JG_INLINE bool step() {
    if (next_ == end_) return false;
    T own[kDims ? kDims : 1] = {};
    T* point = kDims ? own : point_;
    for (int axis = 0; last_ && axis < tree.dims(); ++axis) point[axis] = last_[axis * stride_];
    const T farthest = last_ ? update<kTop>(0, point) : largest<kFanOut>(farthest_[kTop]);
    if (farthest < floor_) return end_ = next_, false;
    const uint64_t place = locate<kTop>(0, farthest);
    *next_++ = tree.ids[place];
    last_ = tree.leaf(place / kLeafSize) + place % kLeafSize, stride_ = kLeafSize;
    return true;
  }

  // Takes a new pick into account below a node, and returns the node's new largest distance.
  template <int kLevel>
  JG_INLINE T update(int64_t node, const T* point) {
    constexpr int kVectors = kFanOut / kLanes<T>;
    T* stored = farthest_[kLevel] + node * kFanOut;
    Vector<T> farthest[kVectors];
    uint32_t near = 0;
    for (int v = 0; v < kVectors; ++v) {
      farthest[v] = load(stored + v * kLanes<T>);
      near |= lanes_below(tree.box_distances(kLevel, node, v * kLanes<T>, point), farthest[v])
              << v * kLanes<T>;
    }
    for (; near; near &= near - 1) {
      const int lane = __builtin_ctz(near);
      const int64_t child = node * kFanOut + lane;
      T below;
      if constexpr (kLevel == 0) {
        below = extreme(lower_leaf(tree, child, distances_ + child * kLeafSize, point));
      } else {
        below = update<kLevel - 1>(child, point);
      }
      winners_[kLevel][child] = kUnknown;
      // Blended in registers: a vector load stalls on a recent scalar store.
      for (int v = 0; v < kVectors; ++v) {
        farthest[v] =
            lane_numbers<BitsOf<T>>() + v * kLanes<T> == lane ? splat(below) : farthest[v];
      }
    }
    for (int v = 0; v < kVectors; ++v) store(stored + v * kLanes<T>, farthest[v]);
    for (int v = 1; v < kVectors; ++v) farthest[0] = greater(farthest[0], farthest[v]);
    return extreme(farthest[0]);
  }

  template <int kCount>
  JG_INLINE static uint64_t reaching(const T* values, T farthest) {
    uint64_t bits = 0;
    for (int i = 0; i < kCount; i += kLanes<T>) {
      bits |= uint64_t{lanes_below<true>(splat(farthest), load(values + i))} << i;
    }
    return bits;
  }

  // The place of the lowest id at distance `farthest` below a node; level -1 is that of leaves.
  template <int kLevel>
  JG_INLINE int64_t locate(int64_t node, T farthest) {
    constexpr int kCount = kLevel < 0 ? kLeafSize : kFanOut;
    const T* values = kLevel < 0 ? distances_ : farthest_[std::max(kLevel, 0)];
    const uint64_t tied = reaching<kCount>(values + node * kCount, farthest);
    if (tied & (tied - 1)) [[unlikely]] {
      return break_tie<kLevel>(node * kCount, tied, farthest);
    }
    const int64_t child = node * kCount + __builtin_ctzll(tied);
    if constexpr (kLevel < 0) {
      return child;
    } else {
      return locate<kLevel - 1>(child, farthest);
    }
  }

  // Each child's answer is kept until it is next updated, or a lattice would cost O(N) a pick.
  template <int kLevel>
  __attribute__((noinline)) int64_t break_tie(int64_t first, uint64_t tied, T farthest) {
    int64_t best = -1;
    for (; tied; tied &= tied - 1) {
      int64_t place = first + __builtin_ctzll(tied);
      if constexpr (kLevel >= 0) {
        int32_t& winner = winners_[kLevel][place];
        if (winner == kUnknown) winner = static_cast<int32_t>(locate<kLevel - 1>(place, farthest));
        place = winner;
      }
      if (best < 0 || tree.ids[place] < tree.ids[best]) best = place;
    }
    return best;
  }

  const Tree tree;
  T* distances_;
  T* point_;
  const T* last_;
  int64_t stride_;  // Between its coordinates.
  T floor_;
  int32_t *next_, *end_;
  T* farthest_[Tree::kMostLevels];
  int32_t* winners_[Tree::kMostLevels];
};

JG_VECTOR_END
}  // namespace jg
