// Copies a list's edges side by side, in order, without its padding and those that are dropped.
#pragma once

#include "core/graph.h"
#include "executor.h"

namespace jg {

// Where the edges go, and what is added to their ends.
struct EdgeOffsets {
  int64_t place = 0, sender = 0, receiver = 0;
};

// The results must have room for every edge.
template <class Id>
struct EdgePacking {
  EdgeList<Id> edges;
  const uint8_t* dropped;  // Or null.
  Id *senders, *receivers;
  Id* edge_ids;  // Or null.
  Capacity capacity;
  int64_t* used;  // Takes the place behind the last edge.
  const int64_t *first_place = nullptr, *first_sender = nullptr, *first_receiver = nullptr;

  JG_INLINE EdgeOffsets offsets() const {
    return first_place ? EdgeOffsets{*first_place, *first_sender, *first_receiver} : EdgeOffsets{};
  }
  JG_INLINE bool keeps(int64_t e) const {
    Edge edge;
    return edges.read(e, edge) && !(dropped && dropped[e]);
  }
  JG_INLINE void write(int64_t e, int64_t place, EdgeOffsets offsets) const {
    senders[offsets.place + place] = static_cast<Id>(offsets.sender + edges.senders[e]);
    receivers[offsets.place + place] = static_cast<Id>(offsets.receiver + edges.receivers[e]);
    if (edge_ids) edge_ids[offsets.place + place] = static_cast<Id>(e);
  }
  // As the `finish` of a scan.
  JG_INLINE void operator()(int64_t kept) const {
    *used = capacity.fit(offsets().place + kept, kNeededEdges);
  }
};

// Each back end's step.
template <class Id>
void pack_edges(Executor& ex, const EdgePacking<Id>& job);

}  // namespace jg
