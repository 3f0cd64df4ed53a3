// Drops given edges from a list, or renumbers its nodes and drops the edges that lose an end. The
// rest keep their order.

#include "ops/operands.h"
#include "ops/packed_edges.h"

namespace jg {
namespace {

// The tables hold the new id of each node, or the new padding for one that goes.
template <class Id>
void renumber_edges(Executor& ex, EdgeList<Id> edges, const Id* new_sender, const Id* new_receiver,
                    Edge padding, PackedEdges<Id> out) {
  const auto renumbered = [=] JG_DEVICE(int64_t e) {
    Edge edge;
    return edges.read(e, edge) ? Edge{new_sender[edge.sender], new_receiver[edge.receiver]}
                               : padding;
  };
  ex.compact(
      edges.size,
      [=] JG_DEVICE(int64_t e) -> bool {
        const Edge edge = renumbered(e);
        return (edge.sender != padding.sender) & (edge.receiver != padding.receiver);
      },
      [=] JG_DEVICE(int64_t e, int64_t place) { out.write(place, renumbered(e), e); }, out);
}

template <class Id>
void filter_edges(Executor& ex, Item& item) {
  const EdgeList<Id> edges = read_edges<Id>(item);
  const Edge padding{item.call.integer("new_sender_slots"),
                     item.call.integer("new_receiver_slots")};
  const PackedEdges<Id> out = packed_edges<Id>(ex, item);
  if (const Span<const uint8_t> dropped = item.in<uint8_t>("dropped"); dropped.given) {
    pack_edges<Id>(ex, {edges, dropped.data, out});
  } else {
    renumber_edges(ex, edges, item.in<Id>("new_sender").data, item.in<Id>("new_receiver").data,
                   padding, out);
  }
  pad_behind(ex, out, padding, edges.size);
}

const Kernel kernel("filter_edges", "senders", filter_edges<int32_t>, filter_edges<int64_t>);

}  // namespace
}  // namespace jg
