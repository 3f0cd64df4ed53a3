// What an executor's sort returns.
#pragma once

#include "core/portable.h"

namespace jg {

// The key of an item that a sort should leave out. Real keys have at most 63 bits.
constexpr uint64_t kNoKey = ~uint64_t{0};

// Items in order of (key, index). Key and index share one word where they fit.
struct Sorted {
  const uint64_t* keys;
  const uint64_t* indices;
  int stride, shift;
  uint64_t index_mask;
  Count size;

  static Sorted packed(const uint64_t* words, int index_bits, Count size) {
    return {words, words, 1, index_bits, low_bits(index_bits), size};
  }
  static Sorted paired(const uint64_t* keys, const uint64_t* indices, int stride, Count size) {
    return {keys, indices, stride, 0, ~uint64_t{0}, size};
  }

  JG_INLINE uint64_t key(int64_t place) const { return keys[place * stride] >> shift; }
  JG_INLINE int64_t index(int64_t place) const { return indices[place * stride] & index_mask; }
  JG_INLINE bool starts_run(int64_t place) const {
    return place == 0 || key(place) != key(place - 1);
  }
};

}  // namespace jg
