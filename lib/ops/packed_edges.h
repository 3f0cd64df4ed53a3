// The edges that a structural op returns, packed to the front.
#pragma once

#include "core/graph.h"
#include "ops/call.h"
#include "ops/loops.h"

namespace jg {

template <class Id>
struct PackedEdges {
  Id* senders;
  Id* receivers;
  Ids edge_ids;
  Capacity capacity;
  int64_t* used;

  JG_INLINE void write(int64_t place, Edge edge, int64_t edge_id) const {
    if (place >= capacity.size) return;
    senders[place] = static_cast<Id>(edge.sender);
    receivers[place] = static_cast<Id>(edge.receiver);
    edge_ids.set(place, edge_id);
  }
  // As the `finish` of a scan.
  JG_INLINE void operator()(int64_t total) const { *used = capacity.fit(total, kNeededEdges); }
};

// An op on an Adjacency treats rows as receivers, and Python swaps the two where they are not.
template <class Id>
PackedEdges<Id> packed_edges(Executor& ex, Item& item) {
  const Span<Id> senders = item.out<Id>("senders");
  const int64_t size = senders.size;
  return {senders.data, item.out<Id>("receivers").data, item.out_ids("edge_ids"),
          item.capacity("max_edges", size), ex.scratch<int64_t>(1)};
}

template <class Id>
void pad_behind(Executor& ex, PackedEdges<Id> edges, Edge padding, int64_t no_edge_id) {
  for_each_unused(ex, Count(edges.capacity.size, edges.used), edges.capacity.size,
                  [=] JG_DEVICE(int64_t place) { edges.write(place, padding, no_edge_id); });
}

}  // namespace jg
