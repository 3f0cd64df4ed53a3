// Drops edges from a list, and renumbers the ends of the rest, which keep their order.

#include "ops/operands.h"
#include "ops/packed_edges.h"

namespace jg {
namespace {

template <class Id>
void filter_edges(Executor& ex, Item& item) {
  const EdgeList<Id> edges = read_edges<Id>(item);
  const Span<const bool> dropped = item.in<bool>("dropped");
  // The new id of each node, or the new padding for one that goes.
  const Span<const Id> new_sender = item.in<Id>("new_sender");
  const Span<const Id> new_receiver = item.in<Id>("new_receiver");
  const Edge padding{item.call.integer("new_sender_slots"),
                     item.call.integer("new_receiver_slots")};
  const PackedEdges<Id> out = packed_edges<Id>(ex, item);
  const auto renumbered = [=] JG_HD(Edge edge) {
    return new_sender.given ? Edge{new_sender[edge.sender], new_receiver[edge.receiver]} : edge;
  };
  ex.compact(
      edges.size,
      [=] JG_HD(int64_t e) -> bool {
        Edge edge;
        if (!edges.read(e, edge)) return false;
        edge = renumbered(edge);
        const bool stays = !(dropped.given && dropped[e]);
        return stays & (edge.sender != padding.sender) & (edge.receiver != padding.receiver);
      },
      [=] JG_HD(int64_t e, int64_t place) {
        out.write(place, renumbered(Edge{edges.senders[e], edges.receivers[e]}), e);
      },
      out);
  pad_behind(ex, out, padding, edges.size);
}

const Kernel kernel("filter_edges", "senders", filter_edges<int32_t>, filter_edges<int64_t>);

}  // namespace
}  // namespace jg
