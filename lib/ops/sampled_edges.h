// What is done to a sample's edges once they are relabelled: ordering, packing and padding.
#pragma once

#include "core/heap.h"
#include "ops/draw_edges.h"

namespace jg {

// Orders each seed's edges by (neighbor, edge id).
template <class Id>
void sort_rows(Executor& ex, const SampledEdges<Id>& edges, const Hop& hop, Count seeds) {
  ex.for_each(
      seeds,
      [=] JG_HD(int64_t i) {
        const int64_t base = *hop.edges.begin + hop.starts[i];
        const auto read = [&](int64_t j) {
          return Edge{edges.neighbors[base + j], edges.edge_ids[base + j]};
        };
        const auto write = [&](int64_t j, Edge entry) {
          edges.neighbors[base + j] = static_cast<Id>(entry.sender);
          edges.edge_ids.set(base + j, entry.receiver);
        };
        const auto less = [](Edge a, Edge b) {
          return (a.sender < b.sender) | ((a.sender == b.sender) & (a.receiver < b.receiver));
        };
        sort_by(hop.starts[i + 1] - hop.starts[i], read, write, less);
      },
      200);
}

// Removes the edges whose neighbor found no room, if `*needed_nodes` says that there are any.
// Returns how many edges are left.
template <class Id>
const int64_t* drop_unlisted(Executor& ex, const SampledEdges<Id>& edges, const int64_t* written,
                             const int64_t* needed_nodes, int64_t max_nodes) {
  const int64_t room = edges.capacity.size;
  int64_t* left = ex.scratch<int64_t>(2);
  int64_t* suspect = left + 1;
  once(ex, [=] JG_HD() { *suspect = *needed_nodes > max_nodes ? *written : 0; });
  const auto scope = ex.scope();
  Id* ends = ex.scratch<Id>(2 * room);
  int64_t* ids = ex.scratch<int64_t>(room);
  ex.for_each(Count(room, suspect), [=] JG_HD(int64_t e) {
    ends[2 * e] = edges.neighbors[e];
    ends[2 * e + 1] = edges.seeds[e];
    ids[e] = edges.edge_ids[e];
  });
  ex.scan(
      Count(room, suspect), [=] JG_HD(int64_t e) -> int64_t { return ends[2 * e] < max_nodes; },
      [=] JG_HD(int64_t e, int64_t place, int64_t kept) {
        if (!kept) return;
        edges.neighbors[place] = ends[2 * e];
        edges.seeds[place] = ends[2 * e + 1];
        edges.edge_ids.set(place, ids[e]);
      },
      [=] JG_HD(int64_t kept) { *left = *suspect ? kept : *written; });
  return left;
}

template <class Id>
void pad_edges(Executor& ex, const SampledEdges<Id>& edges, const int64_t* used,
               int64_t neighbor_slots, int64_t seed_slots, int64_t edge_slots) {
  const int64_t room = edges.capacity.size;
  ex.for_each_range(room, [=] JG_HD(int64_t begin, int64_t end) {
    begin = std::max(begin, *used);
    for (int64_t e = begin; e < end; ++e) edges.neighbors[e] = static_cast<Id>(neighbor_slots);
    for (int64_t e = begin; e < end; ++e) edges.seeds[e] = static_cast<Id>(seed_slots);
    for (int64_t e = begin; e < end; ++e) edges.edge_ids.set(e, edge_slots);
  });
}

}  // namespace jg
