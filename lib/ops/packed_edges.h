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
    if (edge_ids.given) edge_ids.set(place, edge_id);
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

// Where a list's edges go, and what is added to their ends.
struct EdgeOffsets {
  int64_t place = 0, sender = 0, receiver = 0;
};

// A copy of a list without its padding and its dropped edges. `out` has room for all of them.
template <class Id>
struct EdgeCopy {
  EdgeList<Id> edges;
  const uint8_t* dropped;  // Or null.
  PackedEdges<Id> out;
  const int64_t *first_place = nullptr, *first_sender = nullptr, *first_receiver = nullptr;

  JG_INLINE EdgeOffsets offsets() const {
    return first_place ? EdgeOffsets{*first_place, *first_sender, *first_receiver} : EdgeOffsets{};
  }
  JG_INLINE bool keeps(int64_t e) const {
    Edge edge;
    return edges.read(e, edge) && !(dropped && dropped[e]);
  }
  JG_INLINE void write(int64_t e, int64_t place, EdgeOffsets by) const {
    out.write(by.place + place, {by.sender + edges.senders[e], by.receiver + edges.receivers[e]},
              e);
  }
  // As the `finish` of a scan.
  JG_INLINE void operator()(int64_t kept) const { out(offsets().place + kept); }
};

// Each back end's step.
template <class Id>
void pack_edges(Executor& ex, const EdgeCopy<Id>& job);

}  // namespace jg
