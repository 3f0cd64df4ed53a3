// The edges of given nodes, and the nodes within some steps of them.

#include "ops/operands.h"
#include "ops/packed_edges.h"
#include "ops/row_list.h"

namespace jg {
namespace {

template <class Id>
void incident_edges(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Ids ids = item.in_ids("ids");
  const IdSpace space = item.id_space("ids", rows.num_rows);
  const PackedEdges<Id> out = packed_edges<Id>(ex, item);
  const auto node_of = [=] JG_DEVICE(int64_t i) { return space.real(ids[i]) ? ids[i] : -1; };
  const RowList list = list_rows(ex, look_up_rows(ex, rows, ids.size, node_of), ids.size);
  once(ex, [=] JG_DEVICE() { out(*list.pieces); });
  for_each_piece<true>(
      ex, rows, list, out.capacity.size, 4, [=] JG_DEVICE(int64_t i, int64_t j, int64_t e) {
        const int64_t position = list.rows[i].begin + j, neighbor = rows.neighbor(position);
        const bool real = neighbor < rows.num_neighbors;
        out.write(e, Edge{neighbor, real ? ids[i] : rows.num_rows},
                  real ? rows.edge_id(position) : rows.num_edge_ids);
      });
  pad_behind(ex, out, {rows.num_neighbors, rows.num_rows}, rows.num_edge_ids);
}

struct QueueEnds {
  int64_t head, tail, frontier;
};

// A breadth-first search. The order of its queue depends on the threads, but not what it reaches.
template <class Id>
void reachable_nodes(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Ids ids = item.in_ids("ids");
  const IdSpace space = item.id_space("ids", rows.num_rows);
  const Span<Id> listed = item.out<Id>("indices");
  Id* count = item.out<Id>("count").data;
  const Capacity capacity = item.capacity("max_nodes", listed.size);
  const int64_t radius = std::min(item.call.integer("radius"), rows.num_rows);

  const int64_t words = divide_up(std::max(rows.num_rows, rows.num_neighbors), 32);
  uint32_t* reached = ex.scratch<uint32_t>(2 * words);
  uint32_t* queued = reached + words;
  fill(ex, reached, 2 * words, 0);
  Id* queue = ex.scratch<Id>(rows.num_rows);
  QueueEnds* ends = ex.scratch<QueueEnds>(1);
  once(ex, [=] JG_DEVICE() { *ends = {}; });
  const auto enqueue = [=] JG_DEVICE(int64_t node, bool alone) {
    if (claim_bit(queued, node, alone)) queue[atomic_add(&ends->tail, 1)] = static_cast<Id>(node);
  };
  ex.for_each(ids.size, [=] JG_DEVICE(int64_t i) {
    if (space.real(ids[i])) enqueue(ids[i], false);
  });

  for (int64_t step = 1; step <= radius; ++step) {
    const auto scope = ex.scope();
    once(ex, [=] JG_DEVICE() {
      ends->head += ends->frontier;
      ends->frontier = ends->tail - ends->head;
    });
    const Count frontier(step == 1 ? ids.size : rows.num_rows, &ends->frontier);
    if (ex.tighten(frontier).bound == 0) break;
    const auto node_of = [=] JG_DEVICE(int64_t i) -> int64_t { return queue[ends->head + i]; };
    const RowList list = list_rows(ex, look_up_rows(ex, rows, frontier, node_of), frontier);
    const bool last = step == radius;
    const bool alone =
        fill_alone(ex, Count(rows.indices.size, list.pieces), words * sizeof(*reached));
    for_each_piece(ex, rows, list, rows.indices.size, alone ? 0 : 6,
                   [=] JG_DEVICE(int64_t i, int64_t j, int64_t) {
                     const int64_t node = rows.neighbor(list.rows[i].begin + j);
                     if (node == rows.num_neighbors) return;
                     // Whether a node is new is unpredictable, and the last step need not ask.
                     if (last) return void(claim_bit(reached, node, alone));
                     if (claim_bit(reached, node, alone)) enqueue(node, alone);
                   });
  }

  int64_t* used = ex.scratch<int64_t>(1);
  ex.scan(
      words, [=] JG_DEVICE(int64_t w) -> int64_t { return count_bits(reached[w]); },
      [=] JG_DEVICE(int64_t w, int64_t place, int64_t) {
        for_each_bit(reached[w], [&](int bit) {
          if (place < listed.size) listed[place++] = static_cast<Id>(32 * w + bit);
        });
      },
      [=] JG_DEVICE(int64_t total) {
        *count = static_cast<Id>(total);
        *used = capacity.fit(total, kNeededNodes);
      },
      4);
  for_each_unused(ex, Count(listed.size, used), listed.size,
                  [=] JG_DEVICE(int64_t i) { listed[i] = static_cast<Id>(rows.num_neighbors); });
}

const Kernel edges("incident_edges", "indices", incident_edges<int32_t>, incident_edges<int64_t>);
const Kernel nodes("reachable_nodes", "indices", reachable_nodes<int32_t>,
                   reachable_nodes<int64_t>);

}  // namespace
}  // namespace jg
