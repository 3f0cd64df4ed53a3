// The rows of a list of nodes, laid end to end, so that threads can share them evenly.
#pragma once

#include "core/graph.h"
#include "ops/loops.h"

namespace jg {

// Looks up the row of each `node_of(i)`, or an empty one where that is not a row.
template <class Id, class NodeOf>
const Row* look_up_rows(Executor& ex, const Rows<Id>& rows, Count size, NodeOf node_of) {
  Row* found = ex.scratch<Row>(size.bound);
  ex.for_each_range(
      size,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        rows.look_up(end - begin, [&](int64_t i) { return node_of(begin + i); }, found + begin);
      },
      4);
  return found;
}

// Rows cut into pieces of up to 2^piece_bits entries.
struct RowList {
  const Row* rows;
  Count size;
  const int64_t* starts;  // Each row's first piece.
  const int64_t* pieces;
};

inline RowList list_rows(Executor& ex, const Row* rows, Count size, int piece_bits = 0) {
  const PrefixSums pieces = sum_up(ex, size, [=] JG_DEVICE(int64_t i) {
    return (rows[i].degree + (1 << piece_bits) - 1) >> piece_bits;
  });
  return {rows, size, pieces.before, pieces.total};
}

// Calls `f(i, piece of that row, piece of the list)` for each of the first `most` pieces.
// `kWithIds` says whether it will read edge ids.
template <bool kWithIds = false, class Id, class F>
void for_each_piece(Executor& ex, const Rows<Id>& rows, RowList list, int64_t most, int64_t cost,
                    F f) {
  constexpr int kAhead = 12;
  for_each_in_segments(
      ex, list.starts, list.size, Count(most, list.pieces),
      [=] JG_DEVICE(int64_t i, int64_t j, int64_t piece) {
        if (j == 0 && i + kAhead < list.size.get()) {
          const Row next = list.rows[i + kAhead];
          for (const int64_t position : {next.begin, next.end()}) {
            kWithIds ? rows.prefetch_entry(position) : prefetch(rows.indices.data + position);
          }
        }
        f(i, j, piece);
      },
      cost);
}

}  // namespace jg
