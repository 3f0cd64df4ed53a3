// Loops in which a whole warp works on each item.
#pragma once

#include "gpu/collectives.h"
#include "gpu/queue.h"

namespace jg::gpu {

constexpr int kWarpsInBlock = 4;

// Calls `f(i)` on every lane of some warp. Blocks are short, so that uneven items even out.
// `to` is a Stream or a Queue.
template <int kLeastResident = 1, class To, class F>
void for_each_by_warp(To to, int64_t count, F f) {
  const int64_t blocks =
      std::min<int64_t>(divide_up(count, kWarpsInBlock), knob("WBLOCKS", 64) * kMostBlocks);
  launch<kWarpsInBlock * kWarp, kLeastResident>(to, blocks, kWarpsInBlock * kWarp, [=] JG_DEVICE() {
    for (int64_t i = block_index() * kWarpsInBlock + warp_index(); i < count;
         i += blocks * kWarpsInBlock) {
      f(i);
    }
  });
}

template <bool kTry, int kA, int kB, class To, class F>  // KNOB
void try_by_warp(To to, int64_t count, F f) {
  if constexpr (kTry) {
    if (knob("OCC", 0) == 1) return for_each_by_warp<kA>(to, count, f);
    if (knob("OCC", 0) == 2) return for_each_by_warp<kB>(to, count, f);
  }
  for_each_by_warp(to, count, f);
}

}  // namespace jg::gpu
