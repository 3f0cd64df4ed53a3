// kNN and ball query in a small cloud of few axes, by a warp that measures every point.
#pragma once

#include "gpu/warp_list.h"

namespace jg::gpu {

// The nth least of the lanes' values, from 0.
template <class T>
JG_DEVICE_INLINE T nth_in_warp(T value, int n) {
  sort_network<kWarp>([&](int flip, int upper) {
    const T other = shuffle_xor(value, flip);
    value = lane_index() & upper ? most_of(value, other) : least_of(value, other);
  });
  return shuffle(value, n);
}

// A stretch of the cloud is measured with no branch, and only its likely points are offered. The
// lanes' nearest points are distinct, so the kth nearest of them bounds the kth of all.
template <int kDims, class T, class Order, class Offer>
JG_DEVICE_INLINE void scan_cloud(const Cloud<T>& cloud, const T* point,
                                 const WarpList<T, Order>& list, Offer offer) {
  constexpr int kEach = 128 / sizeof(T), kAtOnce = 8;
  const int dims = kDims ? kDims : cloud.dims;
  const int32_t last = cloud.end - 1;
  for (int32_t begin = cloud.begin; begin <= last; begin += kEach * kWarp) {
    const auto id_of = [&](int j) { return begin + j * kWarp + lane_index(); };
    const T* values = cloud.points + int64_t{id_of(0)} * dims;
    const int32_t own = (last - id_of(0) + kWarp) >> 5;
    T sums[kEach], nearest = kInfinity<T>;
#pragma unroll
    for (int j = 0; j < kEach; ++j) sums[j] = j < own ? 0 : no_match<T>().squared;
#pragma unroll
    for (int first = 0; first < kEach; first += kAtOnce) {
      if (begin + first * kWarp > last) break;
      for (int x = 0; x < dims; ++x) {
#pragma unroll
        for (int j = first; j < first + kAtOnce; ++j) {
          sums[j] += square((j < own ? values[j * kWarp * dims + x] : 0) - point[x]);
        }
      }
      if (cloud.mask) {
#pragma unroll
        for (int j = first; j < first + kAtOnce; ++j) {
          if (j < own && !cloud.mask[id_of(j)]) sums[j] = no_match<T>().squared;
        }
      }
#pragma unroll
      for (int j = first; j < first + kAtOnce; ++j) nearest = std::fmin(nearest, sums[j]);
    }
    T reach = list.limit.squared;
    if (const uint32_t k = list.size + list.room + (list.self >= 0); !kById<Order> && k <= kWarp) {
      reach = least_of(reach, nth_in_warp(nearest, k - 1));
    }
    uint32_t likely = 0;
#pragma unroll
    for (int j = 0; j < kEach; ++j) likely |= uint32_t{sums[j] <= reach} << j;

    for (; ballot(likely); likely &= likely - 1) {
      Match<T> match = no_match<T>();
      if (likely) {
        // Registers cannot be indexed, so the point is measured again.
        match = {0, id_of(lowest_lane(likely))};
        bool finite = true;
        for (int x = 0; x < dims; ++x) {
          const T value = cloud.points[int64_t{match.id} * dims + x];
          match.squared += square(value - point[x]), finite &= value * 0 == 0;
        }
        if (kById<Order> && match.id > list.limit.id) likely = 0;
        if (!finite) match = no_match<T>();
      }
      offer(match);
    }
    if (kById<Order> && list.room == 0) return;
  }
}

}  // namespace jg::gpu
