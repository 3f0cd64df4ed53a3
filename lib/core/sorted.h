// What an executor's sort returns.
#pragma once

#include "core/portable.h"

namespace jg {

// The key of an item that a sort should leave out. Real keys have at most 63 bits.
constexpr uint64_t kNoKey = ~uint64_t{0};

// Items in order of (key, index), with the index below the key in one word.
struct PackedSorted {
  const uint64_t* words;
  int shift;
  uint64_t index_mask;
  Count size;

  JG_INLINE uint64_t key(int64_t place) const { return words[place] >> shift; }
  JG_INLINE int64_t index(int64_t place) const { return words[place] & index_mask; }
};

// The same, or with a word each where they do not fit in one.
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

  // Calls `f` with the simplest view that will do, for a loop that is short of registers.
  template <class F>
  void visit(F f) const {
    keys == indices ? f(PackedSorted{keys, shift, index_mask, size}) : f(*this);
  }
};

}  // namespace jg
