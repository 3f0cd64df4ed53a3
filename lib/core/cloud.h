// Point clouds, and the rules for presence and distance that every point op shares.
#pragma once

#include <cmath>

#include "core/batch.h"

namespace jg {

// A squared distance is `sum += square(a - b)` over the axes in order, never fused. Rounding is
// monotone, so the same sum over `gap` is an exact lower bound for every point in a box.
template <class T>
JG_INLINE T square(T x) {
  return x * x;
}

template <class T>
JG_INLINE T gap(T x, T low, T high) {
  return most_of(most_of(low - x, x - high), T{0});
}

// From here on, a float has no fraction.
template <class T>
constexpr T kLeastWhole = T{1} / std::numeric_limits<T>::epsilon();

// std::floor would be a call into libm on a baseline x86. Minus zero becomes zero.
template <class T>
JG_INLINE T round_down(T x) {
  if (!(std::abs(x) < kLeastWhole<T>)) return x;
  const auto toward_zero = static_cast<BitsOf<T>>(x);
  return static_cast<T>(toward_zero - (static_cast<T>(toward_zero) > x));
}

// The points [begin, end) of one batch item. Ids index the item, not the cloud.
template <class T>
struct Cloud {
  const T* points;
  const bool* mask;  // Null without a mask.
  int dims;
  int32_t begin, end;
  int32_t padding;
  int64_t item, segment;

  JG_INLINE int32_t size() const { return end - begin; }
  // Among the points of all the items: that of id 0, and that of the first in this cloud.
  JG_INLINE int64_t first_row() const { return item * padding; }
  JG_INLINE int64_t place() const { return first_row() + begin; }
  JG_INLINE const T* point(int64_t id) const { return points + id * dims; }
  JG_INLINE bool present(int64_t id) const {
    bool finite = true;
    for (int axis = 0; axis < dims; ++axis) finite &= point(id)[axis] * 0 == 0;
    return finite && (!mask || mask[id]);
  }
  JG_INLINE bool holds(int64_t id) const { return id >= begin && id < end && present(id); }
};

// All the clouds of a call: `segments` for each batch item.
template <class T>
struct Clouds {
  Batched<const T> points;
  Batched<const bool> mask;
  const int64_t* starts;  // Running sums of all the sizes, or null for one cloud an item.
  int64_t items, segments;
  int32_t num_points;
  int dims;
  int64_t repeat = 1;  // How many successive items of the call each item here stands for.

  JG_INLINE int64_t size() const { return items * segments; }

  // Where a segment of an item begins. Segment `segments` holds the points that are left over.
  JG_INLINE int32_t boundary(int64_t item, int64_t segment) const {
    if (!starts) return segment ? num_points : 0;
    const int64_t* own = starts + item * repeat * segments;
    return static_cast<int32_t>(std::min<int64_t>(own[segment] - own[0], num_points));
  }

  JG_INLINE Cloud<T> cloud(int64_t item, int64_t segment) const {
    return {points[item * repeat].data,
            mask.first.given ? mask[item * repeat].data : nullptr,
            dims,
            boundary(item, segment),
            boundary(item, segment + 1),
            num_points,
            item,
            segment};
  }
  JG_INLINE Cloud<T> operator[](int64_t c) const { return cloud(c / segments, c % segments); }

  // The segment that holds a point, or `segments` if none does.
  JG_INLINE int64_t segment_of(int64_t item, int64_t id) const {
    return first_where(0, segments, [&](int64_t s) { return boundary(item, s + 1) > id; });
  }

  // The cloud that holds a point. For a point that is left over, an empty one.
  JG_INLINE Cloud<T> cloud_of(int64_t item, int64_t id) const {
    const int64_t segment = segment_of(item, id);
    if (segment < segments) return cloud(item, segment);
    return {nullptr, nullptr, dims, 0, 0, num_points, item, segment};
  }
};

}  // namespace jg
