// Loops in which a whole warp works on each item.
#pragma once

#include "gpu/collectives.h"
#include "gpu/queue.h"

namespace jg::gpu {

constexpr int kWarpsInBlock = 4;

// Calls `f(i)` on every lane of some warp. Blocks are short, so that uneven items even out.
// A count that only the device knows is often zero, and gets fewer. `to` is a Stream or a Queue.
// `f` gets so few registers that `kResidentBlocks` fit on a multiprocessor.
template <int kResidentBlocks = 1, class To, class F>
void for_each_by_warp(To to, Count count, F f) {
  const int64_t blocks = std::min<int64_t>(divide_up(count.bound, kWarpsInBlock),
                                           (count.actual ? 1 : 64) * kMostBlocks);
  launch<kResidentBlocks * kWarpsInBlock * kWarp>(
      to, blocks, kWarpsInBlock * kWarp, [=] JG_DEVICE() {
        for (int64_t i = block_index() * kWarpsInBlock + warp_index(); i < count.get();
             i += blocks * kWarpsInBlock) {
          f(i);
        }
      });
}

}  // namespace jg::gpu
