// Sums and extremes over a warp or a block. Every thread of it must take part.
#pragma once

#include "platform.h"

namespace jg::gpu {

JG_DEVICE_INLINE int lane_index() { return thread_index() % kWarp; }
JG_DEVICE_INLINE int warp_index() { return thread_index() / kWarp; }

// Every lane gets the result.
template <class T, class Combine>
JG_DEVICE_INLINE T warp_reduce(T value, Combine combine) {
  for (int step = 1; step < kWarp; step *= 2) {
    value = combine(value, shuffle(value, lane_index() ^ step));
  }
  return value;
}

struct Sums {
  int64_t before, total;
};

struct WarpTotals {
  int64_t of[kWarp];
};

JG_DEVICE_INLINE Sums block_sums(int64_t value) {
  int64_t running = value;
  for (int step = 1; step < kWarp; step *= 2) {
    const int64_t earlier = shuffle(running, (lane_index() - step) & (kWarp - 1));
    if (lane_index() >= step) running += earlier;
  }
  WarpTotals& totals = block_shared<WarpTotals>();
  sync_block();  // The last call's totals have been read.
  if (lane_index() == kWarp - 1) totals.of[warp_index()] = running;
  sync_block();
  Sums sums{running - value, 0};
  for (int warp = 0; warp < block_size() / kWarp; ++warp) {
    if (warp < warp_index()) sums.before += totals.of[warp];
    sums.total += totals.of[warp];
  }
  return sums;
}

}  // namespace jg::gpu
