// A loop over the elements of a whole batch that finds each item once.
#pragma once

#include "executor.h"

namespace jg {

// Calls `f(item, begin, end)` on ranges that cover the `size` elements of every item.
template <class F>
void for_each_range_of_items(Executor& ex, int64_t items, int64_t size, F f, int64_t cost) {
  ex.for_each_range(
      items * size,
      [=] JG_DEVICE(int64_t i, int64_t end) {
        if (i >= end) return;
        for (int64_t item = i / size, first = item * size; first < end; ++item, first += size) {
          f(item, std::max(i, first) - first, std::min(end, first + size) - first);
        }
      },
      cost);
}

}  // namespace jg
