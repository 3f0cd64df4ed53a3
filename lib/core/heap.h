// A binary heap with its largest entry first, in whatever memory `read` and `write` reach.
#pragma once

#include "core/portable.h"

namespace jg {

// Puts `entry` in place of the entry `at`, and restores the order below it.
template <class Entry, class Read, class Write, class Less>
JG_INLINE void heap_sink(int64_t at, Entry entry, int64_t size, Read read, Write write, Less less) {
  for (int64_t child; (child = 2 * at + 1) < size; at = child) {
    child += child + 1 < size && less(read(child), read(child + 1));
    if (!less(entry, read(child))) break;
    write(at, read(child));
  }
  write(at, entry);
}

template <class Read, class Write, class Less>
JG_INLINE void heap_sort(int64_t n, Read read, Write write, Less less) {
  for (int64_t j = n / 2 - 1; j >= 0; --j) heap_sink(j, read(j), n, read, write, less);
  for (int64_t j = n - 1; j > 0; --j) {
    const auto last = read(j);
    write(j, read(0));
    heap_sink(0, last, j, read, write, less);
  }
}

}  // namespace jg
