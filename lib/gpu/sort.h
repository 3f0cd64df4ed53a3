// A stable sort of words on some of their bits.
#pragma once

#include "gpu/queue.h"

namespace jg::gpu {

// The words begin in the first array of each pair, and end in `result()`.
struct SortJob {
  static constexpr int kDigitBits = 8;

  uint64_t* keys[2];
  uint64_t* values[2];  // Or null.
  int64_t size;
  int low, high;

  int result() const { return divide_up(high - low, kDigitBits) % 2; }
};

void sort_words(Queue queue, Arena& arena, const SortJob& job);

}  // namespace jg::gpu
