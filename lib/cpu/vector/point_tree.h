// A cloud's present points, in spatial order, cut into leaves under a 16-way tree of boxes.
// Coordinates and box corners are stored axis by axis, so that one vector holds one axis of many.
#pragma once

#include "cpu/vector/spatial_order.h"

namespace jg {
JG_VECTOR_BEGIN

constexpr int kFanOut = 16;

// kDims is the number of axes, or 0 if that is known only at run time.
template <class T, int kDims, int kLeafSize>
class PointTree {
 public:
  PointTree(Executor& ex, const Cloud<T>& cloud)
      : PointTree(ex, cloud, list_in_space(ex, cloud, kLeafSize)) {}

  PointTree(Executor& ex, const Cloud<T>& cloud, PointList list)
      : ids(list.ids), size(list.size), dims_(cloud.dims) {
    static_assert(kLeafSize <= PointList::kSpare);
    if (size == 0) return;
    leaves = divide_up(size, kLeafSize);
    std::fill(ids + size, ids + leaves * kLeafSize, ids[size - 1]);
    for (int64_t children = leaves; levels == 0 || children > 1; ++levels) {
      nodes[levels] = children = divide_up(children, kFanOut);
      const int64_t values = 2 * children * dims() * kFanOut;
      boxes_[levels] = ex.scratch<T>(values);
      for (int64_t i = values - 2 * dims() * kFanOut; i < values; ++i) {
        boxes_[levels][i] = i / kFanOut % 2 ? -kInfinity<T> : kInfinity<T>;
      }
    }
    coordinates_ = ex.scratch<T>(leaves * kLeafSize * dims());
    ex.for_each_range(
        leaves, [&](int64_t begin, int64_t end) { fill_leaves(cloud, begin, end); },
        kLeafSize * dims());
    for (int level = 1; level < levels; ++level) {
      for (int64_t child = 0; child < nodes[level - 1]; ++child) {
        for (int axis = 0; axis < dims(); ++axis) {
          const T* lows = box(level - 1, child) + 2 * axis * kFanOut;
          set_extent<kFanOut>(level, child, axis, lows, lows + kFanOut);
        }
      }
    }
  }

  JG_INLINE int dims() const { return kDims ? kDims : dims_; }

  // [dims][kLeafSize]. The last leaf is filled up with copies of its last point.
  JG_INLINE T* leaf(int64_t index) const { return coordinates_ + index * kLeafSize * dims(); }

  // [dims][low, high][kFanOut]. A child that does not exist has an empty box, infinitely far away.
  // The children of level 0 are leaves.
  JG_INLINE T* box(int level, int64_t node) const {
    return boxes_[level] + node * 2 * dims() * kFanOut;
  }

  // Lower bounds on the squared distances from `point` to the children from `first` on.
  JG_INLINE Vector<T> box_distances(int level, int64_t node, int first, const T* point) const {
    const T* corners = box(level, node) + first;
    Vector<T> sum{};
    for (int axis = 0; axis < dims(); ++axis, corners += 2 * kFanOut) {
      const Vector<T> x = splat(point[axis]);
      const Vector<T> gap = x - lesser(greater(x, load(corners)), load(corners + kFanOut));
      sum = axis ? sum + gap * gap : gap * gap;
    }
    return sum;
  }

  // Squared distances from `point` to kVectors vectors of a leaf's points, from `first` on.
  template <int kVectors>
  JG_INLINE void distances(int64_t index, int first, const T* point, Vector<T>* sums) const {
    const T* values = leaf(index) + first;
    for (int v = 0; v < kVectors; ++v) {
      const Vector<T> difference = load(values + v * kLanes<T>) - point[0];
      sums[v] = difference * difference;
    }
    for (int axis = 1; axis < dims(); ++axis) {
      for (int v = 0; v < kVectors; ++v) {
        const Vector<T> difference = load(values + axis * kLeafSize + v * kLanes<T>) - point[axis];
        sums[v] += difference * difference;
      }
    }
  }

  // Turns the copies in the last leaf into points whose distances fail every comparison.
  void blank_copies() {
    for (int64_t place = size; place < leaves * kLeafSize; ++place) {
      leaf(leaves - 1)[place % kLeafSize] = std::numeric_limits<T>::quiet_NaN();
    }
  }

  static constexpr int kMostLevels = 8;

  int32_t* ids;  // In tree order.
  int64_t size, leaves = 0;
  int levels = 0;
  int64_t nodes[kMostLevels];

 private:
  void fill_leaves(const Cloud<T>& cloud, int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      T* values = leaf(index);
      for (int i = 0; i < kLeafSize; ++i) {
        const int64_t place = index * kLeafSize + i;
        if (place + kLeafSize < size) prefetch(cloud.point(ids[place + kLeafSize]));
        const T* point = cloud.point(ids[place]);
        for (int axis = 0; axis < dims(); ++axis) values[axis * kLeafSize + i] = point[axis];
      }
      for (int axis = 0; axis < dims(); ++axis) {
        const T* column = values + axis * kLeafSize;
        set_extent<kLeafSize>(0, index, axis, column, column);
      }
    }
  }

  template <int kCount>
  JG_INLINE void set_extent(int level, int64_t child, int axis, const T* lows, const T* highs) {
    Vector<T> low = load(lows), high = load(highs);
    for (int i = kLanes<T>; i < kCount; i += kLanes<T>) {
      low = lesser(low, load(lows + i));
      high = greater(high, load(highs + i));
    }
    T* corner = box(level, child / kFanOut) + 2 * axis * kFanOut + child % kFanOut;
    corner[0] = extreme<false>(low);
    corner[kFanOut] = extreme(high);
  }

  int dims_;
  T* coordinates_ = nullptr;
  T* boxes_[kMostLevels];
};

JG_VECTOR_END
}  // namespace jg
