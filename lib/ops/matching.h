// Greedy matching over a strict order of edges.
#pragma once

#include "core/edge_order.h"
#include "executor.h"

namespace jg {

// Each back end's step: sets `partners[v]` to the node that taking the edges one by one, in
// order, matches v with, or to v.
template <class Id>
void match_greedily(Executor& ex, const EdgeOrder<Id>& order, uint32_t* partners);

// The edges that can be matched, by preference alone.
template <class Id>
Sorted sort_by_preference(Executor& ex, const EdgeOrder<Id>& order) {
  const uint64_t used = order.weights ? low_bits(order.kPreferenceBits) : low_bits(32);
  return ex.sort(order.edges.size, bit_width(used), [=] JG_HD(int64_t e) {
    uint32_t a, b, weight;
    if (!order.read(e, a, b, weight)) return kNoKey;
    return EdgeOrder<Id>::preference(order.ties(), a, b, weight) & used;
  });
}

}  // namespace jg
