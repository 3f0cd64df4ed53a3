// Farthest point sampling in a large cloud, in the rounds of a RoundPlan.
#pragma once

#include <numeric>

#include "cpu/vector/farthest_sampler.h"

namespace jg {
JG_VECTOR_BEGIN

// A large cloud is sampled in rounds. Distances only fall, so while the farthest point is above
// some floor, the next pick is among the few that were above it at first. A round samples those
// alone. Then its picks are swept through the cloud in parallel, which finds the next round's
// points.
template <class T>
struct RoundPlan {
  static constexpr T kLeastDrop = T{1} / 256;

  T floor = kInfinity<T>;  // Squared, as is the reach.
  T reach = kInfinity<T>;  // The last round left every point nearer than this to some pick.
  T drop = 0.5;            // From one floor to the next, relatively.

  // Follows a sweep that `found` some points above the floor, which were `sampled` or too many.
  void advance(int64_t found, T farthest, bool sampled, int64_t wanted) {
    if (found > wanted) drop = std::max(drop * (sampled ? T{0.75} : T{0.5}), kLeastDrop);
    if (found < wanted / 2) drop = std::min(drop * (found < wanted / 8 ? T{1.5} : T{1.2}), T{0.5});
    if (sampled) reach = floor;
    floor = std::max((sampled ? floor : farthest) * (1 - drop), kLeastApart<T>);
  }
};

template <class T, int kDims>
class Rounds {
 public:
  using Tree = PointTree<T, kDims, kLeafSize>;

  Rounds(Executor& ex, const Cloud<T>& cloud, const Tree& tree)
      : ex_(ex), cloud_(cloud), tree_(tree) {
    distances_ = ex.scratch<T>(tree.nodes[0] * kNodeSize);
    farthest_ = ex.scratch<T>(tree.nodes[0] * kFanOut);
    std::fill_n(farthest_, tree.leaves, kInfinity<T>);
    std::fill(farthest_ + tree.leaves, farthest_ + tree.nodes[0] * kFanOut, -1);
    shares_.resize(std::min<int64_t>(tree.nodes[0], ex.threads()));
    places_ = ex.scratch<int32_t>(tree.nodes[0] * kNodeRoom);
    work_ = ex.scratch<int32_t>(tree.nodes[0]);
    std::fill_n(work_, tree.nodes[0], 1);
  }

  // Goes on from `picks[0]`, while any point is apart from all the picks. Returns the count.
  int32_t pick(int32_t samples, int32_t* picks) {
    const int64_t few = tree_.size / (tree_.size > 1 << 17 ? 64 : 32);
    int32_t count = 1, swept = 0;
    while (count < samples) {
      const Found found = sweep(picks + swept, count - swept);
      swept = count, first_sweep_ = false;
      if (found.farthest == 0) break;
      // A round makes no more picks than it has points, and a sweep costs the same for fewer.
      const int64_t wanted = std::max<int64_t>(few, count / 2);
      const bool crowded =
          found.count > 4 * wanted && plan_.drop > plan_.kLeastDrop && plan_.floor < found.farthest;
      const bool sampled = found.count && !crowded;
      if (sampled) count += sample_found(found.count, samples - count, picks + count);
      plan_.advance(found.count, found.farthest, sampled, wanted);
    }
    return count;
  }

 private:
  static constexpr int kNodeSize = kFanOut * kLeafSize, kWordBits = 31;
  static constexpr int kNodeRoom = kNodeSize + kLanes<int32_t>;

  // One task's nodes of level 0, and the points in them that reach the floor.
  struct alignas(64) Share {
    int64_t begin, end;
    int32_t* places;
    int64_t count;
    T farthest;
  };

  struct Found {
    int64_t count;
    T farthest;
  };

  // A thread keeps much the same nodes, and so their cache lines, from one sweep to the next.
  void balance_shares() {
    const int64_t nodes = tree_.nodes[0], count = shares_.size();
    const int64_t total = std::accumulate(work_, work_ + nodes, int64_t{0});
    for (int64_t i = 0, node = 0, done = 0; i < count; ++i) {
      const int64_t begin = node;
      while (node < nodes && done * count < total * (i + 1)) done += work_[node++];
      shares_[i] = {begin, node, places_ + begin * kNodeRoom, 0, 0};
    }
  }

  Found sweep(const int32_t* picks, int32_t count) {
    balance_shares();
    const int64_t dims = tree_.dims(), cost = (tree_.size / 8 + 40 * int64_t{count}) * dims;
    ex_.for_each_task(shares_.size(), cost / shares_.size(), [&](Executor& own, int64_t i) {
      const T** points = own.scratch<const T*>(count);
      for (int32_t j = 0; j < count; ++j) points[j] = cloud_.point(picks[j]);
      sweep_node(own, tree_.levels - 1, 0, points, count, shares_[i]);
    });
    Found found{0, 0};
    for (const Share& share : shares_) {
      found.count += share.count, found.farthest = std::max(found.farthest, share.farthest);
    }
    return found;
  }

  void sweep_node(Executor& ex, int level, int64_t node, const T* const* points, int count,
                  Share& share) {
    const auto scope = ex.scope();
    const int words = static_cast<int>(divide_up(count, kWordBits));
    BitsOf<T>* near = ex.scratch<BitsOf<T>>(int64_t{words} * kFanOut);  // A bit for each pick.
    for (int first = 0; first < kFanOut; first += kLanes<T>) {
      Vector<T> reach = splat(plan_.reach);
      if (level == 0) reach = lesser(reach, load(farthest_ + node * kFanOut + first));
      for (int word = 0; word < words; ++word) {
        Vector<BitsOf<T>> bits{};
        for (int i = lesser(count, (word + 1) * kWordBits) - 1; i >= word * kWordBits; --i) {
          bits += bits - (tree_.box_distances(level, node, first, points[i]) < reach);
        }
        store(near + word * kFanOut + first, bits);
      }
    }
    if (level == 0) return sweep_leaves(node, points, near, words, share);
    const T** passed = ex.scratch<const T*>(count);
    for (int lane = 0; lane < kFanOut; ++lane) {
      const int64_t child = node * kFanOut + lane, below = 4 * (level - 1);
      if (child << below >= share.end || (child + 1) << below <= share.begin) continue;
      int size = 0;
      for (int word = 0; word < words; ++word) {
        for_each_bit(near[word * kFanOut + lane],
                     [&](int i) { passed[size++] = points[word * kWordBits + i]; });
      }
      sweep_node(ex, level - 1, child, passed, size, share);
    }
  }

  JG_INLINE void sweep_leaves(int64_t node, const T* const* points, const BitsOf<T>* near,
                              int words, Share& share) {
    T* distances = distances_ + node * kNodeSize;
    T* farthest = farthest_ + node * kFanOut;
    if (first_sweep_) {
      const int64_t real = lesser<int64_t>(kNodeSize, tree_.size - node * kNodeSize);
      std::fill_n(distances, real, kInfinity<T>);
      std::fill(distances + real, distances + kNodeSize, -1);
    }
    int64_t work = 4;
    for (int word = 0; word < words; ++word, near += kFanOut, points += kWordBits) {
      uint32_t leaves = 0;
      for (int i = 0; i < kFanOut; i += kLanes<T>) {
        leaves |= lanes_below(Vector<BitsOf<T>>{}, load(near + i)) << i;
      }
      for (; leaves; leaves &= leaves - 1) {
        const int leaf = __builtin_ctz(leaves);
        Vector<T> most;
        auto bits = static_cast<uint32_t>(near[leaf]);
        work += 2 + __builtin_popcount(bits);
        do {
          most = lower_leaf(tree_, node * kFanOut + leaf, distances + leaf * kLeafSize,
                            points[__builtin_ctz(bits)]);
        } while (bits &= bits - 1);
        farthest[leaf] = extreme(most);
      }
    }
    work_[node] = static_cast<int32_t>(lesser<int64_t>(work + work_[node] / 2, 1 << 24));
    const Vector<T> floor = splat(plan_.floor);
    uint32_t leaves = 0;
    for (int i = 0; i < kFanOut; i += kLanes<T>)
      leaves |= lanes_below<true>(floor, load(farthest + i)) << i;
    share.farthest = greater(share.farthest, largest<kFanOut>(farthest));
    int32_t* to = share.places + share.count;
    for (; leaves; leaves &= leaves - 1) {
      const int first = __builtin_ctz(leaves) * kLeafSize;
      const Vector<int32_t> place = splat(static_cast<int32_t>(node * kNodeSize + first));
      for (int i = 0; i < kLeafSize; i += kLanes<T>) {
        to += list_lanes(to, place + i, lanes_below<true>(floor, load(distances + first + i)));
      }
    }
    share.count = to - share.places;
  }

  int32_t sample_found(int64_t count, int32_t samples, int32_t* picks) {
    const auto scope = ex_.scope();
    int32_t* ids = ex_.scratch<int32_t>(count + PointList::kSpare);
    T* distances = ex_.scratch<T>(count + kLeafSize);
    int64_t size = 0;
    for (const Share& share : shares_) {
      for (int64_t i = 0; i < share.count; ++i, ++size) {
        ids[size] = tree_.ids[share.places[i]], distances[size] = distances_[share.places[i]];
      }
    }
    Sampler<T, kDims> sampler(ex_, Tree(ex_, cloud_, PointList{ids, size}), distances);
    sampler.begin(nullptr, plan_.floor, samples, picks);
    return static_cast<int32_t>(sampler.run() - picks);
  }

  Executor& ex_;
  const Cloud<T> cloud_;
  const Tree tree_;
  T* distances_;  // Squared, from each point to its nearest pick.
  T* farthest_;   // Of each leaf.
  int32_t* places_;
  int32_t* work_;  // Of each node of level 0, in the last few sweeps.
  std::vector<Share> shares_;
  bool first_sweep_ = true;
  RoundPlan<T> plan_;
};

JG_VECTOR_END
}  // namespace jg
