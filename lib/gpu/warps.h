// Loops in which a whole warp works on each item.
#pragma once

#include "gpu/collectives.h"
#include "gpu/queue.h"

namespace jg::gpu {

constexpr int kWarpsInBlock = 4;

// Calls `f(i)` on every lane of some warp. Blocks are short, so that uneven items even out.
// `to` is a Stream or a Queue.
template <class To, class F>
void for_each_by_warp(To to, int64_t count, F f) {
  const int64_t blocks = std::min<int64_t>(divide_up(count, kWarpsInBlock), 64 * kMostBlocks);
  launch<kWarpsInBlock * kWarp>(to, blocks, kWarpsInBlock * kWarp, [=] JG_DEVICE() {
    for (int64_t i = block_index() * kWarpsInBlock + warp_index(); i < count;
         i += blocks * kWarpsInBlock) {
      f(i);
    }
  });
}

}  // namespace jg::gpu
