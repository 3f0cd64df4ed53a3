// One 32-way tree of boxes over all the clouds of a call, in the order of spatial_order.h. A warp
// searches it together: each lane tests one child of a node, or one point of a leaf.
#pragma once

#include "core/match.h"
#include "gpu/spatial_order.h"
#include "gpu/warps.h"

namespace jg::gpu {

// kDims is the number of axes, or 0 if that is known only at run time.
template <class T, int kDims>
struct BoxTree {
  const int32_t* ids;  // [items, num_points], padding for an absent point.
  T* coordinates;      // [dims][items, num_points], NaN for an absent point.
  T* boxes;            // [dims][low, high][slots]. The boxes of level 0 are leaves of 32 points.
  int32_t* lowest;     // The lowest id in each box, or INT32_MAX.
  int64_t places, leaves, slots;
  int any_dims;

  JG_INLINE int dims() const { return kDims ? kDims : any_dims; }
  JG_INLINE static int64_t first_slot(int64_t leaves, int level) {
    return level ? leaves + (level - 1) * (leaves / kWarp + 1) : 0;
  }

  // Calls `offer(match)` on all lanes, for at least the points of `cloud` that are within `limit`
  // and no nearer than `beyond`. An idle lane's match is within no limit. `offer` may tighten the
  // limit, for which the best box goes first.
  template <class Order, class Offer>
  JG_DEVICE_INLINE void search(const Cloud<T>& cloud, const T* point, const Match<T>& limit,
                               T beyond, Offer offer) const {
    if (cloud.size() == 0) return;
    const int64_t begin = cloud.item * cloud.padding + cloud.begin, last = begin + cloud.size() - 1;
    const auto above = [](int64_t place, int level) { return place >> 5 * (level + 1); };
    int top = 0;
    while (above(last, top) - above(begin, top) >= kWarp) ++top;
    uint32_t waiting = 1u << top;  // Bit l: this lane's box of level l is still to be searched.
    int64_t first = above(begin, top);
    for (int level = top;;) {
      const int64_t own = first + lane_index();
      Match<T> bound{0, INT32_MAX};
      if (waiting >> level & 1 && own >= above(begin, level) && own <= above(last, level)) {
        bound = measure_box(first_slot(leaves, level) + own, point, beyond);
      }
      int32_t best;
      for (;;) {
        if (bound.id == INT32_MAX || !within<Order>(bound, limit)) waiting &= ~(1u << level);
        const int32_t rank =
            kById<Order>
                ? bound.id
                : static_cast<int32_t>(bit_cast<BitsOf<T>>(bound.squared) >> (8 * sizeof(T) - 32));
        best = warp_max(waiting >> level & 1 ? INT32_MAX - ((rank & -kWarp) | lane_index()) : -1);
        if (best < 0) break;
        best = (INT32_MAX - best) % kWarp;
        if (best == lane_index()) waiting &= ~(1u << level);
        if (level) break;
        const int64_t place = (first + best) * kWarp + lane_index();
        offer(place >= begin && place <= last ? measure_point(place, point) : no_match());
      }
      if (best >= 0) {
        first = (first + best) * kWarp, waiting |= 1u << --level;
      } else if (level == top) {
        return;
      } else {
        first = ++level == top ? above(begin, top) : first / kWarp & -kWarp;
      }
    }
  }

  JG_INLINE static Match<T> no_match() { return {std::numeric_limits<T>::quiet_NaN(), INT32_MAX}; }

  // Sets a box from what each lane gives: `extent(axis, low, high)` and an id.
  template <class Extent>
  JG_DEVICE_INLINE void set_box(int64_t slot, int32_t id, Extent extent) const {
    for (int64_t axis = 0; axis < dims(); ++axis) {
      T low = kInfinity<T>, high = -kInfinity<T>;
      extent(axis, low, high);
      low = warp_least(low), high = -warp_least(-high);
      if (lane_index() == 0)
        boxes[2 * axis * slots + slot] = low, boxes[(2 * axis + 1) * slots + slot] = high;
    }
    id = -warp_max(-id);
    if (lane_index() == 0) lowest[slot] = id;
  }

  JG_DEVICE_INLINE void fill_leaf(const Clouds<T>& clouds, int64_t leaf) const {
    const int64_t place = leaf * kWarp + lane_index(), n = clouds.num_points;
    const bool present = place < places && ids[place] < n;
    const T* point =
        present ? clouds.points[place / n * clouds.repeat].data + int64_t{ids[place]} * dims()
                : nullptr;
    set_box(leaf, present ? ids[place] : INT32_MAX, [&](int64_t axis, T& low, T& high) {
      if (present) low = high = point[axis];
      if (place < places) coordinates[axis * places + place] = present ? low : no_match().squared;
    });
  }

  JG_DEVICE_INLINE void fill_node(int level, int64_t node, int64_t children) const {
    const int64_t child = node * kWarp + lane_index(), slot = first_slot(leaves, level - 1) + child;
    set_box(first_slot(leaves, level) + node, child < children ? lowest[slot] : INT32_MAX,
            [&](int64_t axis, T& low, T& high) {
              if (child >= children) return;
              low = boxes[2 * axis * slots + slot], high = boxes[(2 * axis + 1) * slots + slot];
            });
  }

 private:
  JG_INLINE Match<T> measure_point(int64_t place, const T* point) const {
    Match<T> match{0, ids[place]};
    for (int x = 0; x < dims(); ++x)
      match.squared += square(coordinates[x * places + place] - point[x]);
    return match;
  }

  // A box that lies wholly nearer than `beyond` counts as empty.
  JG_INLINE Match<T> measure_box(int64_t slot, const T* point, T beyond) const {
    T least = 0, most = 0;
    for (int x = 0; x < dims(); ++x) {
      const T low = boxes[2 * x * slots + slot], high = boxes[(2 * x + 1) * slots + slot];
      least += square(gap(point[x], low, high));
      most += square(std::max(point[x] - low, high - point[x]));
    }
    return {least, most < beyond ? INT32_MAX : lowest[slot]};
  }
};

template <int kDims, class T>
BoxTree<T, kDims> build_tree(Executor& ex, const Clouds<T>& all) {
  using Tree = BoxTree<T, kDims>;
  const Clouds<T> clouds = all;
  const int64_t places = clouds.items * clouds.num_points, dims = clouds.dims;
  int top = 0;  // High enough that any one cloud spans at most 32 of its boxes.
  while (int64_t{clouds.num_points} >> 5 * (top + 1) >= kWarp - 1) ++top;
  const int64_t leaves = divide_up(places, kWarp), slots = Tree::first_slot(leaves, top + 1);
  const Tree tree{order_in_space(ex, clouds),
                  ex.scratch<T>(places * dims),
                  ex.scratch<T>(2 * slots * dims),
                  ex.scratch<int32_t>(slots),
                  places,
                  leaves,
                  slots,
                  static_cast<int>(dims)};
  for_each_by_warp(ex.stream, leaves,
                   [=] JG_DEVICE(int64_t leaf) { tree.fill_leaf(clouds, leaf); });
  int64_t children = leaves;
  for (int level = 1; level <= top; ++level, children = divide_up(children, kWarp)) {
    for_each_by_warp(ex.stream, divide_up(children, kWarp),
                     [=] JG_DEVICE(int64_t node) { tree.fill_node(level, node, children); });
  }
  return tree;
}

}  // namespace jg::gpu
