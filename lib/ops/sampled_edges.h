// What is done to a sample's edges once they are relabelled: ordering, packing and padding.
#pragma once

#include "ops/draw_edges.h"
#include "ops/row_sort.h"

namespace jg {

// Orders each seed's edges by (neighbor, edge id).
template <class Id>
void sort_edges(Executor& ex, const SampledEdges<Id>& edges, const Hop& hop, Count seeds,
                int64_t fanout, int64_t edge_slots) {
  const int64_t bound = hop.edges.size.bound;
  Id* slots = edges.neighbors;
  const Ids neighbors{slots, bound, true, sizeof(Id) == 8}, edge_ids = edges.edge_ids;
  const Ids starts{const_cast<int64_t*>(hop.starts), seeds.bound + 1, true, true};
  sort_rows(ex, {starts, hop.edges.begin, seeds}, bound, fanout < 0 ? bound : fanout,
            {neighbors, edge_ids, {neighbors, true}, edge_slots});
}

// What is left of a sample's edges, and how many entries of its indptr that has made stale.
struct Survivors {
  int64_t edges, stale_offsets, suspects;
};

// Removes the edges whose neighbor found no room, if `*needed_nodes` says that there are any.
template <class Id>
const Survivors* drop_unlisted(Executor& ex, const SampledEdges<Id>& edges, const int64_t* written,
                               const int64_t* needed_nodes, int64_t max_nodes) {
  const int64_t room = edges.capacity.size;
  Survivors* left = ex.scratch<Survivors>(1);
  int64_t* suspect = &left->suspects;
  once(ex, [=] JG_DEVICE() { *suspect = *needed_nodes > max_nodes ? *written : 0; });
  const auto scope = ex.scope();
  const Count size = ex.tighten(Count(room, suspect));
  Id* ends = ex.scratch<Id>(2 * size.bound);
  int64_t* ids = ex.scratch<int64_t>(size.bound);
  ex.for_each(size, [=] JG_DEVICE(int64_t e) {
    ends[2 * e] = edges.neighbors[e];
    ends[2 * e + 1] = edges.seeds[e];
    ids[e] = edges.edge_ids[e];
  });
  ex.scan(
      size, [=] JG_DEVICE(int64_t e) -> int64_t { return ends[2 * e] < max_nodes; },
      [=] JG_DEVICE(int64_t e, int64_t place, int64_t kept) {
        if (!kept) return;
        edges.neighbors[place] = ends[2 * e];
        edges.seeds[place] = ends[2 * e + 1];
        edges.edge_ids.set(place, ids[e]);
      },
      [=] JG_DEVICE(int64_t kept) {
        left->edges = *suspect ? kept : *written;
        left->stale_offsets = *suspect ? INT64_MAX : 0;
      });
  return left;
}

// Also writes `indptr`, if it is given, from the `starts` of `*seeds` rows.
template <class Id>
void pad_edges(Executor& ex, const SampledEdges<Id>& edges, const int64_t* used,
               int64_t neighbor_slots, int64_t seed_slots, int64_t edge_slots, Ids indptr,
               const int64_t* starts, const int64_t* seeds) {
  const int64_t room = edges.capacity.size;
  ex.for_each_range(std::max(room, indptr.size), [=] JG_DEVICE(int64_t begin, int64_t end) {
    const int64_t rows = *seeds;
    for (int64_t i = begin; i < std::min(end, indptr.size); ++i) {
      indptr.set(i, starts[std::min(i, rows)]);
    }
    if (!edges.capacity.fault.status[kOk]) {  // A corrupt neighbor has left half an edge.
      for (int64_t e = begin; e < std::min(end, *used); ++e) {
        if (edges.neighbors[e] != neighbor_slots) continue;
        edges.seeds[e] = static_cast<Id>(seed_slots);
        edges.edge_ids.set(e, edge_slots);
      }
    }
    begin = std::max(begin, *used);
    end = std::min(end, room);
    for (int64_t e = begin; e < end; ++e) edges.neighbors[e] = static_cast<Id>(neighbor_slots);
    for (int64_t e = begin; e < end; ++e) edges.seeds[e] = static_cast<Id>(seed_slots);
    for (int64_t e = begin; e < end; ++e) edges.edge_ids.set(e, edge_slots);
  });
}

}  // namespace jg
