// One thread's choice of the first entries in some order, however many there are.
#pragma once

#include "core/heap.h"

namespace jg {

// `Row` is the storage: `get(i)` and `set(i, entry)`. The root is the last entry in the order.
template <class Row, class Order>
struct Heap {
  Row row;
  int64_t room, size = 0;

  template <class Entry>
  JG_INLINE void offer(const Entry& entry) {
    if (size == room) {
      if (!Order()(entry, row.get(0))) return;
      return heap_sink(
          0, entry, size, [&](int64_t i) { return row.get(i); },
          [&](int64_t i, const Entry& moved) { row.set(i, moved); }, Order());
    }
    int64_t at = size++;
    for (; at > 0; at = (at - 1) / 2) {
      const Entry parent = row.get((at - 1) / 2);
      if (!Order()(parent, entry)) break;
      row.set(at, parent);
    }
    row.set(at, entry);
  }
};

}  // namespace jg
