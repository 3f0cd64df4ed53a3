// One binary tree of boxes over all the clouds of a call, in the order of spatial_order.h. A thread
// walks the part that covers its own cloud, best child first, with one word in place of a stack.
#pragma once

#include "core/match.h"
#include "gpu/spatial_order.h"

namespace jg {

// kDims is the number of axes, or 0 if that is known only at run time.
template <class T, int kDims>
struct BoxTree {
  static constexpr int kLeafSize = 8;

  const int32_t* ids;  // [items, num_points], padding for an absent point.
  T* coordinates;      // [items, num_points, dims], NaN for an absent point.
  T* boxes;            // [nodes, dims, (low, high)]. Node i has the children 2i and 2i + 1.
  int32_t* lowest;     // The lowest id below each node, or INT32_MAX.
  int64_t first_leaf;
  int any_dims;

  JG_INLINE int dims() const { return kDims ? kDims : any_dims; }

  // Calls `offer(match)` for at least the points of `cloud` that are within `limit`, which `offer`
  // may tighten.
  template <class Order, class Offer>
  JG_INLINE void search(const Cloud<T>& cloud, const T* point, const Match<T>& limit,
                        Offer offer) const {
    if (cloud.size() == 0) return;
    const int64_t begin = cloud.item * cloud.padding + cloud.begin, end = begin + cloud.size();
    const int64_t first = first_leaf + begin / kLeafSize, last = first_leaf + (end - 1) / kLeafSize;
    int height = bit_width(first ^ last);
    const auto bound = [&](int64_t node, int below) -> Match<T> {
      if (node < first >> below || node > last >> below) return {kInfinity<T>, INT32_MAX};
      const T* corners = boxes + node * 2 * dims();
      T sum = 0;
      for (int x = 0; x < dims(); ++x)
        sum += square(gap(point[x], corners[2 * x], corners[2 * x + 1]));
      return {sum, lowest[node]};
    };
    uint64_t pending = 0;  // Bit h is set while the sibling of the ancestor at height h waits.
    for (int64_t node = first >> height;;) {
      if (height > 0) {
        const Match<T> left = bound(2 * node, height - 1), right = bound(2 * node + 1, height - 1);
        const bool to_left = within<Order>(left, limit), to_right = within<Order>(right, limit);
        if (to_left || to_right) {
          node = 2 * node + (!to_left || (to_right && Order()(right, left)));
          pending |= uint64_t{to_left && to_right} << --height;
          continue;
        }
      } else {
        const int64_t start = (node - first_leaf) * kLeafSize;
        for (int64_t p = std::max(start, begin); p < std::min(start + kLeafSize, end); ++p) {
          Match<T> match{0, ids[p]};
          for (int x = 0; x < dims(); ++x)
            match.squared += square(coordinates[p * dims() + x] - point[x]);
          if (within<Order>(match, limit)) offer(match);
        }
      }
      do {
        if (!pending) return;
        const int waiting = bit_width(pending & (~pending + 1)) - 1;
        node = (node >> (waiting - height)) ^ 1, height = waiting;
        pending &= pending - 1;
      } while (!within<Order>(bound(node, height), limit));
    }
  }
};

template <int kDims, class T>
BoxTree<T, kDims> build_tree(Executor& ex, const Clouds<T>& all) {
  using Tree = BoxTree<T, kDims>;
  const Clouds<T> clouds = all;
  const int64_t n = clouds.num_points, total = clouds.items * n, dims = clouds.dims;
  const int64_t leaves = int64_t{1} << bits_for(divide_up(total, Tree::kLeafSize));
  const Tree tree{order_in_space(ex, clouds),
                  ex.scratch<T>(total * dims),
                  ex.scratch<T>(4 * leaves * dims),
                  ex.scratch<int32_t>(2 * leaves),
                  leaves,
                  clouds.dims};
  ex.for_each(total * dims, [=] JG_HD(int64_t i) {
    const int64_t place = i / dims, id = tree.ids[place];
    tree.coordinates[i] = id < n ? clouds.points[place / n * clouds.repeat][id * dims + i % dims]
                                 : std::numeric_limits<T>::quiet_NaN();
  });
  ex.for_each(leaves * dims, [=] JG_HD(int64_t i) {
    const int64_t leaf = i / dims, axis = i % dims, start = leaf * Tree::kLeafSize;
    T low = kInfinity<T>, high = -kInfinity<T>;
    int32_t lowest = INT32_MAX;
    for (int64_t p = start; p < std::min(start + Tree::kLeafSize, total); ++p) {
      if (tree.ids[p] == n) continue;
      low = std::min(low, tree.coordinates[p * dims + axis]);
      high = std::max(high, tree.coordinates[p * dims + axis]);
      lowest = std::min(lowest, tree.ids[p]);
    }
    tree.boxes[2 * (leaves * dims + i)] = low, tree.boxes[2 * (leaves * dims + i) + 1] = high;
    if (axis == 0) tree.lowest[leaves + leaf] = lowest;
  });
  for (int64_t nodes = leaves / 2; nodes; nodes /= 2) {
    ex.for_each(nodes * dims, [=] JG_HD(int64_t i) {
      const int64_t node = nodes + i / dims, axis = i % dims;
      const T *left = tree.boxes + 2 * (2 * node * dims + axis), *right = left + 2 * dims;
      T* own = tree.boxes + 2 * (node * dims + axis);
      own[0] = std::min(left[0], right[0]), own[1] = std::max(left[1], right[1]);
      if (axis == 0) tree.lowest[node] = std::min(tree.lowest[2 * node], tree.lowest[2 * node + 1]);
    });
  }
  return tree;
}

}  // namespace jg
