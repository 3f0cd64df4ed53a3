// A uniformly random subset, in no memory but its own.
#pragma once

#include "core/random.h"

namespace jg {

// Floyd's algorithm (Bentley and Floyd, 1987), unless its search for repeats would be slow.
JG_INLINE bool choose_few(Random random, int64_t base, int64_t n, int64_t k, int64_t* out) {
  if (n <= 64) {
    uint64_t taken = 0;
    for (int64_t j = 0; j < k; ++j) {
      const int64_t last = n - k + j, drawn = random.below(j, last + 1);
      const int64_t chosen = drawn + ((last - drawn) & -(taken >> drawn & 1));  // No branch.
      taken |= uint64_t{1} << chosen;
      out[j] = base + chosen;
    }
    return true;
  }
  if (k > 32) return false;
  for (int64_t j = 0; j < k; ++j) {
    const int64_t last = n - k + j, drawn = base + random.below(j, last + 1);
    int64_t repeats = 0;
    for (int64_t i = 0; i < j; ++i) repeats += out[i] == drawn;
    out[j] = repeats ? base + last : drawn;
  }
  return true;
}

// Chooses k of [base, base + n), in O(k log k). A large choice is divided between the two halves
// of its range. One that has to wait is noted in the slots that it will fill.
JG_INLINE void choose_subset(Random random, int64_t base, int64_t n, int64_t k, int64_t* out) {
  const auto choose_or_note = [](Random own, int64_t first, int64_t size, int64_t count,
                                 int64_t* slots) {
    if (choose_few(own, first, size, count, slots)) return;
    slots[0] = ~first, slots[1] = size, slots[2] = count, slots[3] = own.state;
  };
  choose_or_note(random, base, n, k, out);
  for (int64_t at = 0; k > 32 && at < k;) {
    if (out[at] >= 0) {
      ++at;
      continue;
    }
    const int64_t first = ~out[at], size = out[at + 1], count = out[at + 2], half = size / 2;
    const Random own{static_cast<uint64_t>(out[at + 3])};
    int64_t low = 0;
    for (int64_t j = 0; j < count; ++j) low += own.below(j + 2, size - j) < half - low;
    choose_or_note(own.fork(0), first, half, low, out + at);
    choose_or_note(own.fork(1), first + half, size - half, count - low, out + at + low);
  }
}

}  // namespace jg
