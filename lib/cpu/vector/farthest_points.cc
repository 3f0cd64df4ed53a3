// Farthest point sampling in one cloud. Each node of a tree knows how far its farthest point is
// from the picks, so a new pick visits only the boxes that are nearer to it than that.

#include "cpu/vector/point_tree.h"
#include "cpu/vector_steps.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T, int kDims>
class Sampler {
 public:
  Sampler(Executor& ex, const Cloud<T>& cloud) : tree(ex, cloud) {
    distances_ = unreached(ex, tree.size, tree.leaves * kLeafSize);
    for (int level = 0; level < tree.levels; ++level) {
      const int64_t slots = tree.nodes[level] * kFanOut;
      farthest_[level] = unreached(ex, level ? tree.nodes[level - 1] : tree.leaves, slots);
      winners_[level] = ex.scratch<int32_t>(slots);
      std::fill_n(winners_[level], slots, kUnknown);
    }
  }

  // Picks from the point at `place` on, while any point is apart from all the picks.
  template <int kTop = 0>
  int32_t pick_distinct(int64_t place, int32_t samples, int32_t* picks, T* point) {
    if constexpr (kTop + 1 < Tree::kMostLevels) {
      if (kTop + 1 < tree.levels) return pick_distinct<kTop + 1>(place, samples, picks, point);
    }
    for (int32_t count = 0;;) {
      picks[count++] = tree.ids[place];
      if (count == samples) return count;
      T own[kDims ? kDims : 1];
      T* at = kDims ? own : point;
      const T* values = tree.leaf(place / kLeafSize) + place % kLeafSize;
      for (int axis = 0; axis < tree.dims(); ++axis) at[axis] = values[axis * kLeafSize];
      const T farthest = update<kTop>(0, at);
      if (farthest == 0) return count;
      place = locate<kTop>(0, farthest);
    }
  }

  static constexpr int kLeafSize = 64;
  using Tree = PointTree<T, kDims, kLeafSize>;
  Tree tree;

 private:
  static constexpr int32_t kUnknown = -1;
  static constexpr int kTile = std::min(kLeafSize / kLanes<T>, 8);

  static T* unreached(Executor& ex, int64_t real, int64_t slots) {
    T* values = ex.scratch<T>(slots);
    std::fill_n(values, real, kInfinity<T>);
    std::fill(values + real, values + slots, -1);
    return values;
  }

  JG_INLINE T update_leaf(int64_t leaf, const T* point) {
    T* nearest = distances_ + leaf * kLeafSize;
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
    return extreme(most);
  }

  // Takes a new pick into account below a node, and returns the node's new largest distance.
  template <int kLevel>
  JG_INLINE T update(int64_t node, const T* point) {
    Vector<T> most{};
    for (int first = 0; first < kFanOut; first += kLanes<T>) {
      T* stored = farthest_[kLevel] + node * kFanOut + first;
      Vector<T> farthest = load(stored);
      uint32_t near = lanes_below(tree.box_distances(kLevel, node, first, point), farthest);
      for (; near; near &= near - 1) {
        const int lane = __builtin_ctz(near);
        const int64_t child = node * kFanOut + first + lane;
        T below;
        if constexpr (kLevel == 0) {
          below = update_leaf(child, point);
        } else {
          below = update<kLevel - 1>(child, point);
        }
        winners_[kLevel][child] = kUnknown;
        // Blended in a register: a vector load stalls on a recent scalar store.
        farthest = lane_numbers<BitsOf<T>>() == lane ? splat(below) : farthest;
      }
      store(stored, farthest);
      most = first ? greater(most, farthest) : farthest;
    }
    return extreme(most);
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

  T* distances_;  // Squared, from each point to its nearest pick.
  T* farthest_[Tree::kMostLevels];
  int32_t* winners_[Tree::kMostLevels];
};

int64_t find_start(const int32_t* ids, int64_t size, StartRule rule, int32_t begin) {
  // The highest score, and then the lowest id, in one word.
  int64_t best = -1;
  for (int64_t p = 0; p < size; ++p) {
    best = std::max(best, int64_t{rule.score(ids[p], begin)} << 32 | (INT32_MAX - ids[p]));
  }
  return std::find(ids, ids + size, INT32_MAX - static_cast<int32_t>(best)) - ids;
}

// Once every point coincides with a pick, all the rest tie, and go in order of id.
template <class T>
void pick_duplicates(Executor& ex, const Cloud<T>& cloud, int32_t count, int32_t samples,
                     int32_t* picks) {
  bool* picked = ex.scratch<bool>(cloud.size());
  std::fill_n(picked, cloud.size(), false);
  for (int32_t i = 0; i < count; ++i) picked[picks[i] - cloud.begin] = true;
  for (int32_t id = cloud.begin; count < samples; ++id) {
    if (!picked[id - cloud.begin] && cloud.present(id)) picks[count++] = id;
  }
}

template <int kDims, class T>
int32_t pick(Executor& ex, const Cloud<T>& cloud, const StartRule& rule, int32_t samples,
             int32_t* picks) {
  Sampler<T, kDims> sampler(ex, cloud);
  samples = static_cast<int32_t>(std::min<int64_t>(samples, sampler.tree.size));
  if (samples == 0) return 0;
  const int64_t start = find_start(sampler.tree.ids, sampler.tree.size, rule, cloud.begin);
  const int32_t count = sampler.pick_distinct(start, samples, picks, ex.scratch<T>(cloud.dims));
  if (count < samples) pick_duplicates(ex, cloud, count, samples, picks);
  return samples;
}

JG_VECTOR_END

template <int kBytes, class T>
int32_t pick_in_cloud(Executor& ex, const Cloud<T>& cloud, const StartRule& start, int32_t samples,
                      int32_t* picks) {
  return (cloud.dims == 3 ? pick<3, T> : pick<0, T>)(ex, cloud, start, samples, picks);
}

template int32_t pick_in_cloud<JG_VECTOR_BYTES>(Executor&, const Cloud<float>&, const StartRule&,
                                                int32_t, int32_t*);
template int32_t pick_in_cloud<JG_VECTOR_BYTES>(Executor&, const Cloud<double>&, const StartRule&,
                                                int32_t, int32_t*);

}  // namespace jg
