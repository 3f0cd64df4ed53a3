// A uniformly random subset, in no memory but its own.
#pragma once

#include "core/random.h"

namespace jg {

// Chooses k of [base, base + n), where k < n, and writes the first `room` of them to `out`.
// Costs O(min(k^2, n)): Floyd's algorithm (Bentley and Floyd, 1987), or Knuth's selection
// sampling where Floyd's search for repeats would be the slower.
JG_INLINE void choose_subset(Random random, int64_t base, int64_t n, int64_t k, int64_t room,
                             int64_t* out) {
  if (n <= 64) {
    uint64_t taken = 0;
    for (int64_t j = 0; j < room; ++j) {
      const int64_t last = n - k + j, drawn = random.below(j, last + 1);
      const int64_t chosen = (taken >> drawn) & 1 ? last : drawn;
      taken |= uint64_t{1} << chosen;
      out[j] = base + chosen;
    }
  } else if (k <= 32 || k / 8 <= n / k) {
    for (int64_t j = 0; j < room; ++j) {
      const int64_t last = n - k + j, drawn = base + random.below(j, last + 1);
      int64_t repeats = 0;
      for (int64_t i = 0; i < j; ++i) repeats += out[i] == drawn;
      out[j] = repeats ? base + last : drawn;
    }
  } else {
    for (int64_t i = 0, j = 0; j < room; ++i) {
      out[j] = base + i;
      j += random.below(i, n - i) < k - j;
    }
  }
}

}  // namespace jg
