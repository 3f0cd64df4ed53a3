// Orders the entries of each row by (key, edge id), in place.
#pragma once

#include "core/edge_values.h"

namespace jg {

class Executor;

// `keys` may be `neighbors` itself.
struct KeyedEntries {
  Ids neighbors, edge_ids;
  Numbers keys;
  int64_t num_edge_ids;

  struct Entry {
    int64_t neighbor, edge_id, key;
  };

  JG_INLINE Entry read(int64_t p) const { return {neighbors[p], edge_ids[p], keys.words[p]}; }
  JG_INLINE void write(int64_t p, Entry entry) const {
    neighbors.set(p, entry.neighbor);
    edge_ids.set(p, entry.edge_id);
    keys.words.set(p, entry.key);
  }
};

// Rows that lie one behind another, from `*base` on.
struct PackedRows {
  Ids starts;
  const int64_t* base;  // Null for 0.
  Count size;

  JG_INLINE Row operator[](int64_t r) const {
    return {starts[r] + (base ? *base : 0), starts[r + 1] - starts[r]};
  }
};

// The rows hold at most `bound` entries in all, and at most `longest` each.
void sort_rows(Executor& ex, PackedRows rows, int64_t bound, int64_t longest,
               const KeyedEntries& entries);

}  // namespace jg
