// Points and boxes of up to three axes, which fit in registers.
#pragma once

#include "core/cloud.h"
#include "gpu/collectives.h"

namespace jg::gpu {

// A missing axis is zero, which adds nothing to a distance.
template <class T>
struct Point3 {
  T x, y, z;

  JG_INLINE static Point3 read(const T* values, int dims) {
    return {values[0], dims > 1 ? values[1] : 0, dims > 2 ? values[2] : 0};
  }
  JG_INLINE T squared_to(Point3 other) const {
    return square(x - other.x) + square(y - other.y) + square(z - other.z);
  }
};

template <class T>
struct alignas(2 * sizeof(T)) Box3 {
  Point3<T> low, high;

  JG_INLINE static Box3 empty() {
    return {{kInfinity<T>, kInfinity<T>, kInfinity<T>},
            {-kInfinity<T>, -kInfinity<T>, -kInfinity<T>}};
  }
  JG_INLINE T squared_to(Point3<T> point) const {
    return square(gap(point.x, low.x, high.x)) + square(gap(point.y, low.y, high.y)) +
           square(gap(point.z, low.z, high.z));
  }
  JG_INLINE void include(Box3 other) {
    low = {least_of(low.x, other.low.x), least_of(low.y, other.low.y),
           least_of(low.z, other.low.z)};
    high = {most_of(high.x, other.high.x), most_of(high.y, other.high.y),
            most_of(high.z, other.high.z)};
  }
  JG_DEVICE_INLINE Box3 of_warp() const {
    return {{warp_least(low.x), warp_least(low.y), warp_least(low.z)},
            {warp_most(high.x), warp_most(high.y), warp_most(high.z)}};
  }
};

}  // namespace jg::gpu
