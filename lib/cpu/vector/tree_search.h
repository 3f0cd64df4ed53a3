// Answers queries one by one from a tree, best box first. Each box knows its lowest id, so that
// thousands of tied points cost no more than the first k of them.
#pragma once

#include "cpu/vector/point_tree.h"
#include "cpu/vector/shortlist.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T, int kDims, class Order>
class TreeSearch {
 public:
  static constexpr int kLeafSize = 32;
  using Tree = PointTree<T, kDims, kLeafSize>;
  using List = Shortlist<T, Order>;

  TreeSearch(Executor& ex, const Cloud<T>& cloud) : tree(ex, cloud) {
    tree.blank_copies();
    for (int level = 0; level < tree.levels; ++level) {
      const int64_t children = level ? tree.nodes[level - 1] : tree.leaves;
      const int64_t each = level ? kFanOut : kLeafSize, slots = tree.nodes[level] * kFanOut;
      const int32_t* below = level ? lowest_[level - 1] : tree.ids;
      lowest_[level] = ex.scratch<int32_t>(slots);
      for (int64_t child = 0; child < slots; ++child) {
        int32_t id = INT32_MAX;
        for (int i = 0; child < children && i < each; ++i) id = lesser(id, below[child * each + i]);
        lowest_[level][child] = id;
      }
    }
  }

  // Successive queries lie close together, so the last answer gives a good guess at the next
  // one's limit. A search that finds k points under any limit is exact; if not, it is repeated.
  template <class Output>
  void answer(Executor& ex, const Cloud<T>& queries, const int32_t* ids, int64_t count, int64_t k,
              Match<T> limit, const Output& output) const {
    List list(ex, k);
    const T* last = nullptr;
    T slack = 0.5;
    for (int64_t i = 0; i < count; ++i) {
      if (i + kAhead < count)
        prefetch(queries.point(ids[i + kAhead])), output.expect(ids[i + kAhead]);
      const T* point = queries.point(ids[i]);
      if (last && coincide(point, last)) {
        output.write(ids[i], list);
        continue;
      }
      const bool guessing = last && list.size == k;
      const Match<T> reached = list.limit;
      for (int attempt = guessing ? 0 : 2;; ++attempt) {
        const Match<T> guess =
            attempt < 2 ? widened(reached, attempt ? 1 + 4 * slack : slack) : limit;
        const bool is_final = !Order()(guess, limit);
        list.restart(is_final ? limit : guess);
        visit(tree.levels - 1, 0, point, list);
        // The slack settles where about one guess in twenty fails.
        if (!attempt) slack = std::clamp<T>(slack * (list.size < k ? 1.2 : 0.99), 0.02, 16);
        if (is_final || list.size >= k) break;
      }
      list.sort_and_cut();
      output.write(ids[i], list);
      last = point;
    }
  }

  PointList points() const { return {tree.ids, tree.size}; }
  PointList in_order(Executor& ex, const Cloud<T>& queries) const {
    return list_in_space(ex, queries, 16);
  }
  int64_t query_cost() const { return 100; }

 private:
  using Id = BitsOf<T>;
  static constexpr int kAhead = 4;

  JG_INLINE bool coincide(const T* a, const T* b) const {
    bool equal = true;
    for (int axis = 0; axis < tree.dims(); ++axis) equal &= a[axis] == b[axis];
    return equal;
  }

  JG_INLINE static Match<T> widened(Match<T> limit, T slack) {
    if constexpr (!kById<Order>) return {limit.squared * (1 + slack), INT32_MAX};
    const double id = (limit.id + 1.0) * (1 + slack);
    return {limit.squared, static_cast<int32_t>(lesser<double>(id, INT32_MAX))};
  }

  JG_INLINE void visit_leaf(int64_t leaf, const T* point, List& list) const {
    constexpr int kTile = std::min(kLeafSize / kLanes<T>, 4);
    for (int first = 0; first < kLeafSize; first += kTile * kLanes<T>) {
      Vector<T> sums[kTile];
      tree.template distances<kTile>(leaf, first, point, sums);
      for (int v = 0; v < kTile; ++v) {
        list.offer(sums[v], load_ids<T>(tree.ids + leaf * kLeafSize + first + v * kLanes<T>));
      }
    }
    list.make_room();
  }

  void visit(int level, int64_t node, const T* point, List& list) const {
    const int32_t* lowest = lowest_[level] + node * kFanOut;
    T bounds[kFanOut];
    uint32_t open = 0;
    for (int first = 0; first < kFanOut; first += kLanes<T>) {
      const Vector<T> bound = tree.box_distances(level, node, first, point);
      store(bounds + first, bound);
      open |= list.admits(bound, load_ids<T>(lowest + first)) << first;
    }
    // Choosing the best child pays only where a tighter limit could rule out many others.
    const bool choosing = level > 0 || __builtin_popcount(open) > 8;
    while (open) {
      int best = __builtin_ctz(open);
      for (uint32_t rest = choosing ? open & (open - 1) : 0; rest; rest &= rest - 1) {
        const int other = __builtin_ctz(rest);
        const bool better =
            kById<Order> ? lowest[other] < lowest[best] : bounds[other] < bounds[best];
        best = better ? other : best;
      }
      open ^= 1u << best;
      const Match<T> old = list.limit;
      if (level) {
        visit(level - 1, node * kFanOut + best, point, list);
      } else {
        visit_leaf(node * kFanOut + best, point, list);
      }
      if (list.limit.id == old.id) continue;
      uint32_t still = 0;
      for (int first = 0; first < kFanOut; first += kLanes<T>) {
        still |= list.admits(load(bounds + first), load_ids<T>(lowest + first)) << first;
      }
      open &= still;
    }
  }

  Tree tree;
  int32_t* lowest_[Tree::kMostLevels];  // INT32_MAX for a child that does not exist.
};

JG_VECTOR_END
}  // namespace jg
