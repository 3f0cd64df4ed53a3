// Greedy matching over a strict order of edges.
#pragma once

#include "core/edge_order.h"
#include "executor.h"

namespace jg {

// Each back end's step: sets `partners[v]` to the node that taking the edges one by one, in
// order, matches v with, or to v.
template <class Id>
void match_greedily(Executor& ex, const EdgeOrder<Id>& order, uint32_t* partners);

}  // namespace jg
