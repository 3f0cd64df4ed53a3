// Answers queries by measuring the distance to every point, in order of id: for small clouds, few
// queries and wide features.
#pragma once

#include "cpu/vector/point_tree.h"
#include "cpu/vector/shortlist.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T, int kDims, class Order>
class ScanSearch {
 public:
  static constexpr int kLeafSize = 64;
  using List = Shortlist<T, Order>;

  ScanSearch(Executor& ex, const Cloud<T>& cloud) : tree(ex, cloud, list_present(ex, cloud)) {
    tree.blank_copies();
  }

  template <class Output>
  void answer(Executor& ex, const Cloud<T>& queries, const int32_t* ids, int64_t count, int64_t k,
              Match<T> limit, const Output& output) const {
    if constexpr (kById<Order>) {
      List list(ex, k);
      T* row = ex.scratch<T>(kRowStride);
      int32_t* places = ex.scratch<int32_t>(kRowStride);
      for (int64_t i = 0; i < count; ++i) {
        list.restart(limit);
        take_first(queries.point(ids[i]), row, places, list);
        output.write(ids[i], list);
      }
    } else {
      List lists[kBlock];
      for (int q = 0; q < lesser<int64_t>(kBlock, count); ++q) lists[q] = List(ex, k);
      T* rows = ex.scratch<T>(kBlock * kRowStride);
      for (int64_t first = 0; first < count; first += kBlock) {
        const int size = static_cast<int>(lesser<int64_t>(kBlock, count - first));
        const T* points[kBlock];
        for (int q = 0; q < kBlock; ++q)
          points[q] = queries.point(ids[first + lesser(q, size - 1)]);
        for (int q = 0; q < size; ++q) lists[q].restart(limit);
        take_nearest(points, size, rows, lists);
        for (int q = 0; q < size; ++q) output.write(ids[first + q], lists[q]);
      }
    }
  }

  PointList points() const { return {tree.ids, tree.size}; }
  PointList in_order(Executor& ex, const Cloud<T>& queries) const {
    return list_present(ex, queries);
  }
  int64_t query_cost() const { return tree.size * tree.dims() / 32; }

 private:
  // A block of queries shares each leaf while it is in the cache, and a tile fills the registers.
  static constexpr int kBlock = 16, kTileQueries = 4, kTileVectors = JG_VECTOR_BYTES == 64 ? 4 : 2;
  static constexpr int kRowLeaves = 16, kRowStride = kRowLeaves * kLeafSize + 16;

  // Only the places of the points in the ball are listed, and their distances looked up after.
  JG_INLINE void take_first(const T* given, T* row, int32_t* places, List& list) const {
    T own[kDims ? kDims : 1];
    std::copy_n(given, kDims, own);
    const T* point = kDims ? own : given;
    const Vector<T> limit = splat(list.limit.squared);
    for (int64_t begin = 0; begin < tree.leaves && list.size < list.k; begin += kRowLeaves) {
      const int64_t leaves = lesser<int64_t>(kRowLeaves, tree.leaves - begin);
      const int64_t wanted = list.k - list.size;
      int64_t found = 0;
      Vector<int32_t> firsts{};
      for (int leaf = 0; leaf < leaves && found < wanted; ++leaf) {
        for (int first = 0; first < kLeafSize; first += 4 * kLanes<T>) {
          Vector<T> sums[4];
          tree.template distances<4>(begin + leaf, first, point, sums);
          for (int v = 0; v < 4; ++v) {
            store(row + leaf * kLeafSize + first + v * kLanes<T>, sums[v]);
            found += list_lanes(places + found, firsts, lanes_below(sums[v], limit));
            firsts += kLanes<T>;
          }
        }
      }
      found = lesser(found, wanted);
      const int32_t* ids = tree.ids + begin * kLeafSize;
      for (int64_t i = 0, at = list.size; i < found; ++i, ++at) {
        list.squared[at] = row[places[i]], list.ids[at] = ids[places[i]];
      }
      list.size += found;
    }
  }

  void take_nearest(const T* const* points, int size, T* rows, List* lists) const {
    for (int64_t begin = 0; begin < tree.leaves; begin += kRowLeaves) {
      const int leaves = static_cast<int>(lesser<int64_t>(kRowLeaves, tree.leaves - begin));
      for (int leaf = 0; leaf < leaves; ++leaf) {
        for (int q = 0; q < size; q += kTileQueries) {
          for (int first = 0; first < kLeafSize; first += kTileVectors * kLanes<T>) {
            measure_tile(tree.leaf(begin + leaf) + first, points + q,
                         rows + q * kRowStride + leaf * kLeafSize + first);
          }
        }
      }
      for (int q = 0; q < size; ++q) {
        const T* row = rows + q * kRowStride;
        List& list = lists[q];
        if (begin == 0) {
          const Match<T> bound{bound_on_kth(row, leaves * kLeafSize, list.k), INT32_MAX};
          if (Order()(bound, list.limit)) list.limit = bound;
        }
        for (int leaf = 0; leaf < leaves; ++leaf) {
          for (int i = leaf * kLeafSize; i < (leaf + 1) * kLeafSize; i += kLanes<T>) {
            list.offer(load(row + i), load_ids<T>(tree.ids + begin * kLeafSize + i));
          }
          list.make_room();
        }
      }
    }
    for (int q = 0; q < size; ++q) lists[q].sort_and_cut();
  }

  JG_INLINE void measure_tile(const T* values, const T* const* points, T* rows) const {
    Vector<T> sums[kTileQueries][kTileVectors] = {};
    for (int axis = 0; axis < tree.dims(); ++axis, values += kLeafSize) {
      for (int q = 0; q < kTileQueries; ++q) {
        for (int v = 0; v < kTileVectors; ++v) {
          const Vector<T> difference = load(values + v * kLanes<T>) - points[q][axis];
          sums[q][v] += difference * difference;
        }
      }
    }
    for (int q = 0; q < kTileQueries; ++q) {
      for (int v = 0; v < kTileVectors; ++v)
        store(rows + q * kRowStride + v * kLanes<T>, sums[q][v]);
    }
  }

  PointTree<T, kDims, kLeafSize> tree;
};

JG_VECTOR_END
}  // namespace jg
