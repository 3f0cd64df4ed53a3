// A loop over all the entries of an adjacency.
#pragma once

#include "core/graph.h"
#include "ops/loops.h"

namespace jg {

// The entries that belong to rows: none, if indptr is bad, which it reports.
template <class Id>
Count count_entries(Executor& ex, const Rows<Id>& rows) {
  int64_t* used = ex.scratch<int64_t>(1);
  once(ex, [=] JG_DEVICE() {
    if (rows.indptr[0] != 0) rows.bad_indptr.report_damage(rows.indptr[0]);
    *used = rows.indptr[0] != 0 ? 0 : rows.indptr[rows.num_rows];
  });
  ex.for_each(rows.num_rows, [=] JG_DEVICE(int64_t r) {
    const Row row = rows.row(r);
    if (row.begin != rows.indptr[r] || row.end() != rows.indptr[r + 1]) atomic_store(used, 0);
  });
  return {rows.indices.size, used};
}

// Calls `f(row, position)` for the first `entries`, at most those of `count_entries`.
template <class Id, class F>
void for_each_entry(Executor& ex, const Rows<Id>& rows, Count entries, F f) {
  for_each_in_segments(ex, rows.indptr, rows.num_rows, entries,
                       [=] JG_DEVICE(int64_t row, int64_t, int64_t position) { f(row, position); });
}

}  // namespace jg
