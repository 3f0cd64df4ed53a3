// Builds the CSR index of an edge list, checks one that a user supplies, drops edges from it, and
// turns it back.

#include "ops/loops.h"
#include "ops/operands.h"
#include "ops/row_entries.h"

namespace jg {
namespace {

// Writes "indptr", or else each entry's row in "rows".
template <class Id>
void build_adjacency(Executor& ex, Item& item) {
  const EdgeList<Id> given = read_edges<Id>(item);
  const EdgeList<Id> edges = item.call.flag("incoming") ? given.reversed() : given;
  const Ids indptr = item.out_ids("indptr");
  const Span<Id> indices = item.out<Id>("indices"), edge_ids = item.out<Id>("edge_ids");
  const int64_t num_rows = edges.sender_ids.size, neighbors = edges.receiver_ids.size;
  const PairKey key = pair_key(num_rows, neighbors);

  const Sorted sorted = ex.sort(edges.size, key.bits, EdgeKeys<Id>{edges, key});
  ex.for_each(sorted.size, [=] JG_DEVICE(int64_t p) {
    indices[p] = static_cast<Id>(key.second(sorted.key(p)));
    edge_ids[p] = static_cast<Id>(sorted.index(p));
  });
  for_each_unused(ex, sorted.size, edges.size, [=] JG_DEVICE(int64_t p) {
    indices[p] = static_cast<Id>(neighbors);
    edge_ids[p] = static_cast<Id>(edges.size);
  });
  const auto row_of = [=] JG_DEVICE(int64_t p) { return key.first(sorted.key(p)); };
  if (indptr.given) return find_row_offsets(ex, sorted.size, row_of, indptr.size, indptr);
  const Span<Id> rows = item.out<Id>("rows");
  ex.for_each(rows.size, [=] JG_DEVICE(int64_t p) {
    rows[p] = static_cast<Id>(p < sorted.size.get() ? row_of(p) : num_rows);
  });
}

template <class Id>
void check_adjacency(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const bool sorted = item.call.flag("sorted");
  const Fault unsorted =
      item.fault({"row {value} is not in order of (neighbor, edge id); pass sorted=False", ""});
  for_each_entry(ex, rows, count_entries(ex, rows), [=] JG_DEVICE(int64_t row, int64_t p) {
    const int64_t neighbor = rows.neighbor(p), edge_id = rows.edge_id(p);
    if (!sorted || p == rows.indptr[row]) return;
    const int64_t before = rows.indices[p - 1];
    if (before > neighbor || (before == neighbor && rows.edge_id(p - 1) > edge_id)) {
      unsorted.report(row);
    }
  });
}

template <class Id>
void adjacency_edges(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Span<Id> owners = item.out<Id>("rows"), neighbors = item.out<Id>("neighbors");
  const Fault repeated =
      item.fault({"edge_ids holds {value} twice; a Graph needs a distinct id for each edge", ""});
  const Count entries = count_entries(ex, rows);
  const auto clear = [=] JG_DEVICE(int64_t e) {
    owners[e] = static_cast<Id>(rows.num_rows), neighbors[e] = static_cast<Id>(rows.num_neighbors);
  };
  const auto place = [=] JG_DEVICE(int64_t row, int64_t p) {
    const int64_t neighbor = rows.neighbor(p), e = rows.edge_id(p);
    if (neighbor == rows.num_neighbors || e == owners.size) return;
    atomic_store(&owners[e], static_cast<Id>(row)),
        atomic_store(&neighbors[e], static_cast<Id>(neighbor));
  };
  ex.for_each(owners.size, clear);
  for_each_entry(ex, rows, entries, place);
  if (!rows.edge_ids.given) return;

  // If fewer slots are filled than there are entries, it starts again and lets each id's first win.
  int64_t* all_or_none = ex.scratch<int64_t>(2);
  ex.scan(
      owners.size, [=] JG_DEVICE(int64_t e) -> int64_t { return owners[e] != rows.num_rows; },
      [] JG_DEVICE(int64_t, int64_t, int64_t) {},
      [=] JG_DEVICE(int64_t filled) {
        const bool again = filled != entries.get();
        all_or_none[0] = again ? owners.size : 0, all_or_none[1] = again ? entries.get() : 0;
      });
  const Count slots = ex.tighten(Count(owners.size, all_or_none)),
              again(entries.bound, all_or_none + 1);
  uint64_t* first = ex.scratch<uint64_t>(slots.bound);
  ex.for_each(slots, [=] JG_DEVICE(int64_t e) { clear(e), first[e] = kNoKey; });
  ex.for_each(again, [=] JG_DEVICE(int64_t p) {
    const int64_t e = rows.edge_id(p);
    if (e < owners.size && atomic_min(first + e, p) != kNoKey) repeated.report(e);
  });
  for_each_entry(ex, rows, again, [=] JG_DEVICE(int64_t row, int64_t p) {
    const int64_t e = rows.edge_id(p);
    if (e < owners.size && first[e] == static_cast<uint64_t>(p)) place(row, p);
  });
}

template <class Id>
void filter_adjacency(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Span<const bool> dropped = item.in<bool>("dropped");
  const Ids indptr = item.out_ids("indptr"), edge_ids = item.out_ids("edge_ids");
  const Span<Id> indices = item.out<Id>("indices");
  const Count entries = count_entries(ex, rows);
  int64_t* places = ex.scratch<int64_t>(indices.size + 1);
  int64_t* kept = ex.scratch<int64_t>(1);
  ex.scan(
      entries,
      [=] JG_DEVICE(int64_t p) -> int64_t {
        const int64_t e = rows.edge_id(p);
        return rows.neighbor(p) < rows.num_neighbors && e < dropped.size && !dropped[e];
      },
      [=] JG_DEVICE(int64_t p, int64_t place, int64_t keep) {
        places[p] = place;
        if (keep) indices[place] = rows.indices[p], edge_ids.set(place, rows.edge_id(p));
      },
      [=] JG_DEVICE(int64_t total) { *kept = places[entries.get()] = total; }, 2);
  ex.for_each(indptr.size, [=] JG_DEVICE(int64_t r) {
    indptr.set(r, places[std::clamp<int64_t>(rows.indptr[r], 0, entries.get())]);
  });
  for_each_unused(ex, Count(indices.size, kept), indices.size, [=] JG_DEVICE(int64_t p) {
    indices[p] = static_cast<Id>(rows.num_neighbors);
    edge_ids.set(p, rows.num_edge_ids);
  });
}

const Kernel filter("filter_adjacency", "indices", filter_adjacency<int32_t>,
                    filter_adjacency<int64_t>);
const Kernel build("build_adjacency", "senders", build_adjacency<int32_t>,
                   build_adjacency<int64_t>);
const Kernel check("check_adjacency", "indices", check_adjacency<int32_t>,
                   check_adjacency<int64_t>);
const Kernel edges("adjacency_edges", "indices", adjacency_edges<int32_t>,
                   adjacency_edges<int64_t>);

}  // namespace
}  // namespace jg
