// Loops in which a whole warp works on each item.
#pragma once

#include "gpu/collectives.h"

namespace jg::gpu {

constexpr int kWarpsInBlock = 4;

// Calls `f(i)` on every lane of some warp. Blocks are short, so that uneven items even out.
template <class F>
void for_each_by_warp(Stream stream, int64_t count, F f) {
  const int64_t blocks = std::min<int64_t>(divide_up(count, kWarpsInBlock), 64 * kMostBlocks);
  launch<kWarpsInBlock * kWarp>(stream, blocks, kWarpsInBlock * kWarp, [=] JG_DEVICE() {
    for (int64_t i = block_index() * kWarpsInBlock + warp_index(); i < count;
         i += blocks * kWarpsInBlock) {
      f(i);
    }
  });
}

// Of a ballot that is not empty.
JG_DEVICE_INLINE int lowest_lane(uint32_t lanes) { return count_bits((lanes & (~lanes + 1)) - 1); }

JG_DEVICE_INLINE int lanes_before(uint32_t lanes) {
  return count_bits(lanes & ((1u << lane_index()) - 1));
}

template <class T>
JG_DEVICE_INLINE T warp_least(T value) {
  return warp_reduce(value, [](T a, T b) { return a < b ? a : b; });
}

}  // namespace jg::gpu
