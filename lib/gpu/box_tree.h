// A 32-way tree of boxes for each item of a call, in the order of spatial_order.h. A warp searches
// it together: each lane tests one child of a node, or one point of a leaf.
#pragma once

#include "core/match.h"
#include "gpu/spatial_order.h"
#include "gpu/warps.h"

namespace jg::gpu {

// kDims is the number of axes, or 0 if that is known only at run time.
//
// What a warp reads together is one record of rows, with a column for each lane. A leaf has a row
// for each axis, NaN for an absent point, and one of ids. A node has a low and a high row for each
// axis, and one of the lowest id in each child.
template <class T, int kDims>
struct BoxTree {
  static constexpr int kMostLevels = 6;  // The nodes of level 0 hold leaves.

  const int32_t* ids;  // [items, num_points], padding for an absent point.
  T *leaves, *nodes;
  int32_t leaves_an_item;
  int32_t first_node[kMostLevels + 1];  // Of each level. The last is the number for an item.
  int any_dims;

  JG_INLINE int dims() const { return kDims ? kDims : any_dims; }
  JG_INLINE int64_t leaf_size() const { return (dims() + 1) * kWarp; }
  JG_INLINE int64_t node_size() const { return (2 * dims() + 1) * kWarp; }
  JG_INLINE T* leaves_of(int64_t item) const {
    return leaves + item * leaves_an_item * leaf_size();
  }
  JG_INLINE T* nodes_of(int64_t item) const {
    return nodes + item * first_node[kMostLevels] * node_size();
  }

  JG_INLINE static T as_value(int32_t id) { return bit_cast<T>(BitsOf<T>{id}); }
  JG_INLINE static int32_t as_id(T value) {
    return static_cast<int32_t>(bit_cast<BitsOf<T>>(value));
  }

  // Calls `offer(match)` on all lanes, for at least the points of `cloud` that are within `limit`.
  // An idle lane has no match. `offer` may tighten the limit, for which the best box goes first.
  template <class Order, class Offer>
  JG_DEVICE_INLINE void search(const Cloud<T>& cloud, const T* point, const Match<T>& limit,
                               Offer offer) const {
    walk<Order>(
        cloud, point, limit, [](const T*) { return true; },
        [&](const T* column) {
          const Match<T> match = measure_point(column, point);
          offer(match.id >= cloud.begin && match.id < cloud.end ? match : no_match<T>());
        });
  }

  // The same for whole leaves: each lane gets `visit(its column)`. The warp passes over a box
  // unless `enters(the box's column)`.
  template <class Order, class Enters, class Visit>
  JG_DEVICE_INLINE void walk(const Cloud<T>& cloud, const T* point, const Match<T>& limit,
                             Enters enters, Visit visit) const {
    if (cloud.size() == 0) return;
    const uint32_t lane = lane_index(), size = cloud.size(), begin = cloud.begin;
    const uint32_t first_leaf = begin / kWarp, last_leaf = (begin + size - 1) / kWarp;
    const T *own_leaves = leaves_of(cloud.item) + lane, *own_nodes = nodes_of(cloud.item) + lane;
    const int top = (bit_width((first_leaf ^ last_leaf) | 1) - 1) / 5;
    int level = top;
    uint32_t node = first_leaf >> 5 * (top + 1);
    const auto measure_children = [&] {
      const Match<T> bound =
          measure_box(own_nodes + (first_node[level] + node) * node_size(), point);
      const uint32_t child = node * kWarp + lane;
      return child >= first_leaf >> 5 * level && child <= last_leaf >> 5 * level ? bound
                                                                                 : no_match<T>();
    };

    Match<T> bound = measure_children(), above[kMostLevels];
    for (;;) {
      const auto rank = static_cast<uint32_t>(
          kById<Order> ? bound.id : bit_cast<BitsOf<T>>(bound.squared) >> (8 * sizeof(T) - 32));
      const int32_t best =
          warp_max(within<Order>(bound, limit) ? static_cast<int32_t>(~(rank / 64 * kWarp) - lane)
                                               : INT32_MIN);
      if (best == INT32_MIN) {
        if (level == top) return;
        bound = above[++level], node /= kWarp;
        continue;
      }
      const uint32_t chosen = ~static_cast<uint32_t>(best) % kWarp, child = node * kWarp + chosen;
      if (lane == chosen) bound = no_match<T>();
      if (!enters(own_nodes - lane + (first_node[level] + node) * node_size() + chosen)) continue;
      if (level) {
        above[level--] = bound, node = child;
        bound = measure_children();
      } else {
        visit(own_leaves + child * leaf_size());
      }
    }
  }

  JG_INLINE Match<T> measure_box(const T* column, const T* point) const {
    T sum = 0;
    for (int x = 0; x < dims(); ++x) {
      sum += square(gap(point[x], column[2 * x * kWarp], column[(2 * x + 1) * kWarp]));
    }
    return {sum, as_id(column[2 * dims() * kWarp])};
  }

  JG_DEVICE_INLINE void fill_leaf(const Clouds<T>& clouds, int64_t item, int64_t leaf) const {
    const int64_t n = clouds.num_points, place = leaf * kWarp + lane_index();
    const int32_t id = place < n && ids[item * n + place] < n ? ids[item * n + place] : INT32_MAX;
    const T* points = clouds.points[item * clouds.repeat].data;
    T* column = leaves_of(item) + leaf * leaf_size() + lane_index();
    if (leaf < leaves_an_item) column[dims() * kWarp] = as_value(id);
    set_box(item, 0, leaf, id, [&](int axis, T& low, T& high) {
      if (id < n) low = high = points[int64_t{id} * dims() + axis];
      if (leaf < leaves_an_item) column[axis * kWarp] = id < n ? low : no_match<T>().squared;
    });
  }

  // Puts the box of a node of the level below into its parent.
  JG_DEVICE_INLINE void fill_node(int64_t item, int level, int64_t child) const {
    const int64_t node = first_node[level - 1] + child;
    const bool real = node < first_node[level];
    const T* column = nodes_of(item) + node * node_size() + lane_index();
    set_box(item, level, child, real ? as_id(column[2 * dims() * kWarp]) : INT32_MAX,
            [&](int axis, T& low, T& high) {
              if (real) low = column[2 * axis * kWarp], high = column[(2 * axis + 1) * kWarp];
            });
  }

 private:
  // Sets a box from what each lane gives: an id, and `extent(axis, low, high)`.
  template <class Extent>
  JG_DEVICE_INLINE void set_box(int64_t item, int level, int64_t child, int32_t id,
                                Extent extent) const {
    T* column = nodes_of(item) + (first_node[level] + child / kWarp) * node_size() + child % kWarp;
    for (int axis = 0; axis < dims(); ++axis) {
      T low = kInfinity<T>, high = -kInfinity<T>;
      extent(axis, low, high);
      low = warp_least(low), high = warp_most(high);
      if (lane_index() == 0) column[2 * axis * kWarp] = low, column[(2 * axis + 1) * kWarp] = high;
    }
    id = -warp_max(-id);
    if (lane_index() == 0) column[2 * dims() * kWarp] = as_value(id);
  }

  JG_INLINE Match<T> measure_point(const T* column, const T* point) const {
    T sum = 0;
    for (int x = 0; x < dims(); ++x) sum += square(column[x * kWarp] - point[x]);
    return {sum, as_id(column[dims() * kWarp])};
  }
};

template <int kDims, class T>
BoxTree<T, kDims> build_tree(Executor& ex, const Clouds<T>& all) {
  using Tree = BoxTree<T, kDims>;
  const Clouds<T> clouds = all;
  Tree tree{};
  tree.ids = order_in_space(ex, clouds), tree.any_dims = clouds.dims;
  tree.leaves_an_item = static_cast<int32_t>(divide_up(clouds.num_points, kWarp));
  int levels = 0;
  for (int32_t level = 0, count = tree.leaves_an_item; level < Tree::kMostLevels; ++level) {
    count = level && count <= 1 ? 0 : static_cast<int32_t>(divide_up(count, kWarp));
    tree.first_node[level + 1] = tree.first_node[level] + count;
    levels += count > 0;
  }
  tree.leaves = ex.scratch<T>(clouds.items * tree.leaves_an_item * tree.leaf_size());
  tree.nodes = ex.scratch<T>(clouds.items * tree.first_node[Tree::kMostLevels] * tree.node_size());
  for (int level = 0; level < levels; ++level) {
    const int64_t columns = int64_t{tree.first_node[level + 1] - tree.first_node[level]} * kWarp;
    for_each_by_warp(ex.stream, clouds.items * columns, [=] JG_DEVICE(int64_t i) {
      level ? tree.fill_node(i / columns, level, i % columns)
            : tree.fill_leaf(clouds, i / columns, i % columns);
    });
  }
  return tree;
}

}  // namespace jg::gpu
