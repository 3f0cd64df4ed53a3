// How a loop's items are cut into parts for threads.
#pragma once

#include "core/portable.h"

// Inlines all that a loop calls. Left to its size limits, the compiler makes a call for each item.
#define JG_FLATTEN __attribute__((flatten, noinline))

namespace jg {

struct Split {
  int64_t size, count;

  // Work is shared only where it outweighs the hand-over. There is always one part.
  static Split among(int threads, int64_t n, int64_t cost, int parts_a_thread = 16) {
    constexpr double kLeastShared = 24000, kLeastPart = 6000;
    n = std::max<int64_t>(n, 0);
    const double work = static_cast<double>(n) * static_cast<double>(cost);
    if (threads == 1 || work < kLeastShared) return {n, 1};
    const double parts = std::min<double>(work / kLeastPart, threads * parts_a_thread);
    return {n, std::min(n, static_cast<int64_t>(parts))};
  }

  Split at_most(int64_t items) const { return {size, std::max(count, divide_up(size, items))}; }

  int64_t begin(int64_t part) const { return size / count * part + std::min(part, size % count); }
};

}  // namespace jg
