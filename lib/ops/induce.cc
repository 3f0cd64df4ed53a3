// The subgraph on given nodes, from their rows alone.

#include "ops/node_slots.h"
#include "ops/operands.h"
#include "ops/packed_edges.h"
#include "ops/row_list.h"

namespace jg {
namespace {

// Turns a list of ids into the nodes of a subgraph, slot for slot. A repeat, or a node that the
// graph does not have, becomes padding. Returns the table from a node to its slot.
template <class Id>
NodeSlots<Id> choose_nodes(Executor& ex, Item& item, int side) {
  const Ids given = item.in_ids("node_ids", side);
  const Span<const bool> present = item.in<bool>("node_mask", side);
  const Span<Id> nodes = item.out<Id>("node_ids", side);
  const Span<bool> mask = item.out<bool>("node_mask", side);
  const IdSpace space = item.id_space("node_ids", present.size);
  const Id padding = static_cast<Id>(present.size);
  ex.for_each(
      nodes.size,
      [=] JG_DEVICE(int64_t i) {
        nodes[i] = space.real(given[i]) && present[given[i]] ? static_cast<Id>(given[i]) : padding;
      },
      2);
  const NodeSlots<Id> table = index_nodes(ex, nodes, present.size);
  ex.for_each(
      nodes.size,
      [=] JG_DEVICE(int64_t i) {
        mask[i] = (table.exact() && *table.distinct == nodes.size) ||
                  (nodes[i] != padding && static_cast<int64_t>(table.find(nodes[i])) == i);
        if (!mask[i]) nodes[i] = padding;
      },
      2);
  return table;
}

// For an edge list, which is filtered afterwards, each node's slot is written out.
template <class Id>
void place_nodes(Executor& ex, Item& item) {
  const NodeSlots<Id> table = choose_nodes<Id>(ex, item, 0);
  const Span<Id> places = item.out<Id>("places");
  const uint64_t slots = item.in_ids("node_ids").size;
  ex.for_each(places.size, [=] JG_DEVICE(int64_t v) {
    places[v] = static_cast<Id>(std::min<uint64_t>(table.find(v), slots));
  });
}

struct Piece {
  int64_t begin;
  uint64_t kept;  // A bit for each entry.
  int64_t slot;
};

// The first side is that of the neighbors, and the last that of the rows.
template <class Id>
void induce_rows(Executor& ex, Item& item) {
  constexpr int kPieceBits = 6;
  const Rows<Id> rows = read_rows<Id>(item);
  const int row_side = item.in_ids("node_ids", 1).given;
  const NodeSlots<Id> table = choose_nodes<Id>(ex, item, 0);
  if (row_side) choose_nodes<Id>(ex, item, 1);
  const Span<Id> owners = item.out<Id>("node_ids", row_side);
  const PackedEdges<Id> out = packed_edges<Id>(ex, item);

  const auto node_of = [=] JG_DEVICE(int64_t i) -> int64_t { return owners[i]; };
  const RowList list =
      list_rows(ex, look_up_rows(ex, rows, owners.size, node_of), owners.size, kPieceBits);
  const int64_t most = owners.size + (rows.indices.size >> kPieceBits);
  Piece* pieces = ex.scratch<Piece>(most);
  for_each_piece(ex, rows, list, most, 30, [=] JG_DEVICE(int64_t i, int64_t j, int64_t piece) {
    const int64_t begin = list.rows[i].begin + (j << kPieceBits);
    uint64_t kept = 0;
    for (int64_t k = std::min<int64_t>(list.rows[i].end() - begin, 1 << kPieceBits); k-- > 0;) {
      kept = 2 * kept + table.may_hold(rows.neighbor(begin + k));
    }
    for_each_bit(table.exact() ? 0 : kept, [&](int k) {
      const int64_t node = rows.neighbor(begin + k);
      if (node == rows.num_neighbors || table.find(node) == table.kNone) {
        kept ^= uint64_t{1} << k;
      }
    });
    pieces[piece] = {begin, kept, i};
  });
  // How many edges a piece keeps is unpredictable, so their loads get a loop where they overlap.
  int64_t* positions = ex.scratch<int64_t>(out.capacity.size);
  ex.scan(
      Count(most, list.pieces),
      [=] JG_DEVICE(int64_t p) -> int64_t { return count_bits(pieces[p].kept); },
      [=] JG_DEVICE(int64_t p, int64_t place, int64_t) {
        for_each_bit(pieces[p].kept, [&](int k) {
          if (place >= out.capacity.size) return;
          positions[place] = pieces[p].begin + k;
          out.receivers[place++] = static_cast<Id>(pieces[p].slot);
        });
      },
      out, 4);
  ex.for_each_range(
      Count(out.capacity.size, out.used),
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        constexpr int kAhead = 16;
        for (int64_t e = begin; e < end; ++e) {
          if (e + kAhead < end) rows.prefetch_entry(positions[e + kAhead]);
          out.senders[e] = rows.indices[positions[e]];
          out.edge_ids.set(e, rows.edge_id(positions[e]));
        }
        for (int64_t e = begin; e < end; ++e)
          out.senders[e] = static_cast<Id>(table.find(out.senders[e]));
      },
      6);
  const Edge padding{item.in_ids("node_ids").size, owners.size};
  pad_behind(ex, out, padding, rows.num_edge_ids);
}

const Kernel place("place_nodes", "places", place_nodes<int32_t>, place_nodes<int64_t>);
const Kernel induce("induce_rows", "indices", induce_rows<int32_t>, induce_rows<int64_t>);

}  // namespace
}  // namespace jg
