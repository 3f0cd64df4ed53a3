// Operands under vmap. Each batch axis of an operand is full or of length 1, so that an unmapped
// operand is shared and never copied.
#pragma once

#include "core/portable.h"

namespace jg {

// Maps an item of the whole batch to an item of one operand.
struct BatchMap {
  // Adjacent full axes merge into a run, so it takes nine alternating vmaps to need a fifth.
  static constexpr int kMaxRuns = 4;
  int runs = 0;
  int64_t step[kMaxRuns] = {}, length[kMaxRuns] = {};  // Innermost first.

  JG_INLINE int64_t operator()(int64_t item) const {
    int64_t own = 0, stride = 1;
    for (int r = 0; r < kMaxRuns; ++r) {
      if (r >= runs) break;
      const int64_t steps = quotient(item, step[r]);
      own += (steps < length[r] ? steps : steps % length[r]) * stride;
      stride *= length[r];
    }
    return own;
  }
};

template <class T>
struct Batched {
  Span<T> first;
  BatchMap map;

  JG_INLINE Span<T> operator[](int64_t item) const {
    return {first.data + map(item) * first.size, first.size, first.given};
  }
};

struct BatchedIds {
  Ids first;
  BatchMap map;

  JG_INLINE Ids operator[](int64_t item) const {
    void* data = const_cast<void*>(first.address(map(item) * first.size));
    return {data, first.size, first.given, first.wide};
  }
};

}  // namespace jg
