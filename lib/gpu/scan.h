// A scan in one launch. Each block sums a tile, posts that, and waits for the tiles before it.
#pragma once

#include "gpu/collectives.h"
#include "gpu/post.h"

namespace jg::gpu {

constexpr int kScanThreads = 256, kMostScannedEach = 8;

struct TileWeights {
  int64_t of[kMostScannedEach][kScanThreads];
};

template <class Weight, class Emit, class Finish>
struct Scan {
  static constexpr bool kWaitsForEarlierBlocks = true;
  // The last tile of a group posts the sum of all so far, so that a thread reads one post at most.
  static constexpr int kGroup = std::min(kScanThreads, kMostBlocks);

  Count count;
  int each;  // Items for a thread.
  Post<int64_t>* posts;
  uint64_t seal;
  Weight weight;
  Emit emit;
  Finish finish;

  JG_DEVICE void operator()() const {
    const int64_t n = count.get(), tile = block_index(), begin = tile * each * kScanThreads;
    if (tile > 0 && begin >= n) return;
    const int64_t first = begin + warp_index() * each * kWarp + lane_index();
    TileWeights& weights = block_shared<TileWeights>();
    int64_t sum = 0;
#pragma unroll 2
    for (int j = 0; j < each; ++j) {
      const int64_t i = first + j * kWarp;
      sum += weights.of[j][thread_index()] = i < n ? weight(i) : 0;
    }
    const Sums in_tile = block_sums(sum);
    const int64_t earlier = sum_earlier_tiles(in_tile.total);
    sum = earlier + shuffle(in_tile.before, 0);
#pragma unroll 1
    for (int j = 0; j < each; ++j) {
      const int64_t i = first + j * kWarp, own = weights.of[j][thread_index()];
      const Sums in_warp = warp_sums(own);
      if (i < n) emit(i, sum + in_warp.before, own);
      sum += in_warp.total;
    }
    if (begin + each * kScanThreads >= n && thread_index() == 0) finish(earlier + in_tile.total);
  }

  JG_DEVICE_INLINE int64_t sum_earlier_tiles(int64_t own) const {
    const auto tile = static_cast<int32_t>(block_index());
    const bool ends_group = tile % kGroup == kGroup - 1;
    if (thread_index() == 0 && !ends_group) posts[tile].send(own, seal);
    if (tile == 0) return 0;
    const int64_t other = int64_t{tile - tile % kGroup - 1} + thread_index();
    const int64_t sum = block_sums(in_range(other, tile) ? posts[other].receive(seal) : 0).total;
    if (thread_index() == 0 && ends_group) posts[tile].send(sum + own, seal);
    return sum;
  }
};

}  // namespace jg::gpu
