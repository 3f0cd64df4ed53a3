// Holds the rows that a radius search finds while it counts, so that it need not search again and
// the result can be written front to back.
#pragma once

#include "core/atomic.h"

namespace jg {

// A pair is one word: the sender in the low half, and an equal share of the high half for each
// axis of the shift. Words add up as their senders and shifts do.
struct PairStash {
  static constexpr int64_t kMissing = -1;

  uint64_t* words;
  int64_t room;
  int64_t* used;
  int64_t* firsts;   // [items, num_points]: where each row is, or kMissing.
  bool* incomplete;  // Whether a cloud has a missing row.

  JG_INLINE static int bits(int axes) { return axes == 1 ? 30 : 32 / axes; }
  // Added to each axis, whose magnitude must be less.
  JG_INLINE static int32_t bias(int axes) { return 1 << (bits(axes) - 1); }

  JG_INLINE static uint64_t pack(const int32_t* shift, int axes, int32_t plus = 0) {
    uint64_t word = 0;
    for (int x = 0; x < axes; ++x)
      word += uint64_t(int64_t{shift[x]} + plus) << (32 + x * bits(axes));
    return word;
  }
  JG_INLINE static int32_t shift(uint32_t high, int x, int axes) {
    return static_cast<int32_t>(high >> x * bits(axes) & (2 * bias(axes) - 1)) - bias(axes);
  }

  JG_INLINE bool full() const { return atomic_load(used) > room; }
  JG_INLINE int64_t claim(int64_t count) const {
    const int64_t first = atomic_add(used, count);
    return first + count <= room ? first : kMissing;
  }
};

}  // namespace jg
