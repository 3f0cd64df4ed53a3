// Drops given edges from a list, or renumbers its nodes and drops the edges that lose an end. The
// rest keep their order.

#include "ops/operands.h"
#include "ops/packed_edges.h"

namespace jg {
namespace {

template <class Id>
void filter_edges(Executor& ex, Item& item) {
  const EdgeList<Id> edges = read_edges<Id>(item);
  const Span<const uint8_t> dropped = item.in<uint8_t>("dropped");
  // The new id of each node, or the new padding for one that goes.
  const Span<const Id> new_sender = item.in<Id>("new_sender");
  const Span<const Id> new_receiver = item.in<Id>("new_receiver");
  const Edge padding{item.call.integer("new_sender_slots"),
                     item.call.integer("new_receiver_slots")};
  const PackedEdges<Id> out = packed_edges<Id>(ex, item);
  const auto renumbered = [=] JG_HD(int64_t e) {
    Edge edge;
    if (!edges.read(e, edge)) return padding;
    return new_sender.given ? Edge{new_sender[edge.sender], new_receiver[edge.receiver]} : edge;
  };
  const auto write = [=] JG_HD(int64_t e, int64_t place) { out.write(place, renumbered(e), e); };
  const auto has_both_ends = [=] JG_HD(int64_t e) -> bool {
    const Edge edge = renumbered(e);
    return (edge.sender != padding.sender) & (edge.receiver != padding.receiver);
  };
  const auto stays = [=] JG_HD(int64_t e) -> bool { return edges.filled(e) & (dropped[e] == 0); };
  if (dropped.given) {
    ex.compact(edges.size, stays, write, out);
  } else {
    ex.compact(edges.size, has_both_ends, write, out);
  }
  pad_behind(ex, out, padding, edges.size);
}

const Kernel kernel("filter_edges", "senders", filter_edges<int32_t>, filter_edges<int64_t>);

}  // namespace
}  // namespace jg
