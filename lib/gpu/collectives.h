// Sums and extremes over a warp or a block. Every thread of it must take part.
#pragma once

#include "platform.h"

namespace jg::gpu {

JG_DEVICE_INLINE int lane_index() { return thread_index() & (kWarp - 1); }
JG_DEVICE_INLINE int warp_index() { return thread_index() >> 5; }

// Every lane gets the result.
template <class T, class Combine>
JG_DEVICE_INLINE T warp_reduce(T value, Combine combine) {
  for (int step = 1; step < kWarp; step *= 2) {
    value = combine(value, shuffle_xor(value, step));
  }
  return value;
}

// Of a ballot that is not empty.
JG_DEVICE_INLINE int lowest_lane(uint32_t lanes) { return count_bits(~lanes & (lanes - 1)); }

JG_DEVICE_INLINE int lanes_before(uint32_t lanes) {
  return count_bits(lanes & ((1u << lane_index()) - 1));
}

template <class T>
JG_DEVICE_INLINE T warp_least(T value) {
  return warp_reduce(value, [](T a, T b) { return a < b ? a : b; });
}

template <class T>
JG_DEVICE_INLINE T warp_most(T value) {
  return warp_reduce(value, [](T a, T b) { return a > b ? a : b; });
}

// Bitonic networks. `stage(flip, upper)` orders each two values whose places differ by `flip`; the
// higher goes to the place that has the bit `upper`. This one sorts each run that is bitonic.
template <class Stage>
JG_DEVICE_INLINE void bitonic_network(int run, Stage stage) {
#pragma unroll
  for (int step = run / 2; step; step /= 2) stage(step, step);
}

template <int kSize, class Stage>
JG_DEVICE_INLINE void sort_network(Stage stage) {
#pragma unroll
  for (int half = 1; half < kSize; half *= 2) {
    stage(2 * half - 1, half);
    bitonic_network(half, stage);
  }
}

struct Sums {
  int64_t before, total;
};

struct WarpTotals {
  int64_t of[kWarp];
};

JG_DEVICE_INLINE Sums warp_sums(int64_t value) {
  if (!ballot(value >> 1)) {
    const uint32_t ones = ballot(value);
    return {lanes_before(ones), count_bits(ones)};
  }
  int64_t running = value;
  for (int step = 1; step < kWarp; step *= 2) {
    const int64_t earlier = shuffle(running, (lane_index() - step) & (kWarp - 1));
    if (lane_index() >= step) running += earlier;
  }
  return {running - value, shuffle(running, kWarp - 1)};
}

JG_DEVICE_INLINE Sums block_sums(int64_t value) {
  const Sums in_warp = warp_sums(value);
  WarpTotals& totals = block_shared<WarpTotals>();
  sync_block();  // The last call's totals have been read.
  if (lane_index() == 0) totals.of[warp_index()] = in_warp.total;
  sync_block();
  Sums sums{in_warp.before, 0};
  for (int warp = 0; warp < block_size() / kWarp; ++warp) {
    if (warp < warp_index()) sums.before += totals.of[warp];
    sums.total += totals.of[warp];
  }
  return sums;
}

}  // namespace jg::gpu
