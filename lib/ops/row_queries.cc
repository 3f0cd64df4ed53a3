// Questions about single rows of an Adjacency.

#include "ops/operands.h"
#include "ops/row_list.h"

namespace jg {
namespace {

// The first position in the row that holds `neighbor`, or -1. It takes no branch on the data.
template <class Id>
JG_INLINE int64_t search(const Id* indices, Row row, int64_t neighbor) {
  if (row.degree == 0) return -1;
  int64_t at = row.begin;
  for (int64_t left = row.degree; left > 1; left -= left / 2) {
    at += left / 2 & -int64_t{indices[at + left / 2 - 1] < neighbor};
  }
  return at | -int64_t{indices[at] != neighbor};
}

// The lowest id of the edges between given ends: a search in a sorted row, a sweep in any other.
template <class Id>
void find_edges(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Ids owners = item.in_ids("owners"), neighbors = item.in_ids("neighbors");
  const Ids edge_ids = item.out_ids("edge_ids");
  const Span<bool> found = item.out<bool>("found");
  const bool sorted = item.call.flag("sorted");
  const Row* own_rows =
      look_up_rows(ex, rows, owners.size, [=] JG_DEVICE(int64_t i) { return owners[i]; });
  ex.for_each_range(
      owners.size,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        constexpr int kAhead = 12;
        for (int64_t i = begin; i < end; ++i) {
          if (i + kAhead < end) {
            const Row next = own_rows[i + kAhead];
            for (int part = 0; part <= 3; ++part) {
              prefetch(rows.indices.data + next.begin + next.degree * part / 3);
            }
          }
          const Row row = in_range(neighbors[i], rows.num_neighbors) ? own_rows[i] : Row{0, 0};
          int64_t lowest = rows.num_edge_ids;
          if (sorted) {
            const int64_t position = search(rows.indices.data, row, neighbors[i]);
            if (found.given) {
              found[i] = position >= 0;
              continue;
            }
            if (position >= 0) lowest = rows.edge_id(position);
          } else {
            for (int64_t p = row.begin; p < row.end(); ++p) {
              if (rows.neighbor(p) == neighbors[i]) lowest = std::min(lowest, rows.edge_id(p));
            }
          }
          found.given ? void(found[i] = lowest < rows.num_edge_ids) : edge_ids.set(i, lowest);
        }
      },
      20);
}

// Of the given rows, or of all.
template <class Id>
void row_degrees(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Ids ids = item.in_ids("ids"), degrees = item.out_ids("degrees");
  const IdSpace space = item.id_space("ids", rows.num_rows);
  ex.for_each(
      degrees.size,
      [=] JG_DEVICE(int64_t i) {
        constexpr int kAhead = 32;
        if (i + kAhead < ids.size) prefetch(rows.indptr.address(ids[i + kAhead] & low_bits(48)));
        const int64_t node = ids.given ? ids[i] : i;
        degrees.set(i, space.real(node) ? rows.row(node).degree : 0);
      },
      2);
}

const Kernel degrees("row_degrees", "indices", row_degrees<int32_t>, row_degrees<int64_t>);
const Kernel edges("find_edges", "indices", find_edges<int32_t>, find_edges<int64_t>);

}  // namespace
}  // namespace jg
