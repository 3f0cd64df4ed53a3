// CUB sorts what is large. It takes about ten launches, so a small sort is one block's work.

#include "gpu/sort.h"

#include <utility>

#include "core/atomic.h"
#include "gpu/warps.h"

namespace jg::gpu {
namespace {

constexpr int kDigits = 1 << SortJob::kDigitBits, kMostWarps = 32;

// Each warp takes a run of the words, and has a cursor for each digit.
struct InOneBlock : SortJob {
  struct Cursors {
    uint32_t of[kMostWarps][kDigits];
  };

  JG_DEVICE void operator()() const {
    const int warps = block_size() / kWarp;
    const auto run = static_cast<int>(divide_up(size, block_size()) * kWarp);
    const int begin = warp_index() * run, end = std::min(begin + run, static_cast<int>(size));
    Cursors& cursors = block_shared<Cursors>();
    uint32_t* own = cursors.of[warp_index()];
    for (int shift = low, from = 0; shift < high; shift += kDigitBits, from ^= 1) {
      const uint32_t mask = low_bits(std::min(high - shift, int{kDigitBits}));
      const uint64_t* words = keys[from];
      for (int digit = lane_index(); digit < kDigits; digit += kWarp) own[digit] = 0;
      sync_block();
#pragma unroll 4
      for (int i = begin + lane_index(); i < end; i += kWarp) {
        atomic_add(own + (words[i] >> shift & mask), 1);
      }
      sync_block();
      const int counted = thread_index() < kDigits ? warps : 0;
      uint32_t sum = 0;
      for (int warp = 0; warp < counted; ++warp) sum += cursors.of[warp][thread_index()];
      sum = static_cast<uint32_t>(block_sums(sum).before);
      for (int warp = 0; warp < counted; ++warp) {
        sum += std::exchange(cursors.of[warp][thread_index()], sum);
      }
      sync_block();
      for (int i = begin + lane_index(); i - lane_index() < end; i += kWarp) {
        const uint64_t word = i < end ? words[i] : 0;
        const uint32_t digit = word >> shift & mask;
        const uint32_t alike = lanes_alike(static_cast<uint8_t>(digit)) & ballot(i < end);
        const uint32_t place = own[digit] + lanes_before(alike);
        sync_warp();
        if (alike >> lane_index() == 1) own[digit] = place + 1;
        sync_warp();
        if (i < end) keys[from ^ 1][place] = word;
        if (i < end && values[0]) values[from ^ 1][place] = values[from][i];
      }
    }
  }
};

bool suits_blocks(int64_t size, int64_t items) {
  constexpr int64_t kMostAlone = 16384, kBlocksAtOnce = 64;
  return size <= kMostAlone * std::min(items, kBlocksAtOnce);
}

int threads_for(int64_t size) {
  return static_cast<int>(std::clamp<int64_t>(size / 128, kDigits / kWarp, kMostWarps)) * kWarp;
}

void sort_by_cub(Stream stream, Arena& arena, const SortJob& job) {
  radix_sort(stream, arena, job.keys, job.values, job.size, job.low, job.high, job.result());
}

void replay_sort(Stream stream, Arena& arena, const Lockstep::Step& step) {
  const auto* jobs = reinterpret_cast<const InOneBlock*>(step.bodies.data());
  if (suits_blocks(jobs->size, step.items)) {
    return replay_launch<kMostWarps * kWarp, InOneBlock>(stream, arena, step);
  }
  for (int64_t i = 0; i < step.items; ++i) sort_by_cub(stream, arena, jobs[i]);
}

}  // namespace

void sort_words(Queue queue, Arena& arena, const SortJob& job) {
  if (queue.lockstep) {
    queue.lockstep->note({replay_sort, 1, threads_for(job.size)}, InOneBlock{job});
  } else if (suits_blocks(job.size, 1)) {
    launch<kMostWarps * kWarp>(queue.stream, 1, threads_for(job.size), InOneBlock{job});
  } else {
    sort_by_cub(queue.stream, arena, job);
  }
}

}  // namespace jg::gpu
