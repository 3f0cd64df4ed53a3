// The graph ops' steps in vector/, each on the edges [begin, end) and defined once for each width.
// Call them through with_vector_width.
#pragma once

#include "core/edge_order.h"
#include "ops/packed_edges.h"

namespace jg {

// Sets `owners[e]` to the end whose turn comes first, or to the padding id for an edge that cannot
// be matched.
template <int kBytes, class Id>
void find_owners(const EdgeOrder<Id>& order, int64_t begin, int64_t end, uint32_t* owners);

template <int kBytes, class Id>
int64_t count_kept(const EdgeCopy<Id>& job, int64_t begin, int64_t end);

// Writes the `kept` edges from `place` on, and nothing behind them.
template <int kBytes, class Id>
void copy_kept(const EdgeCopy<Id>& job, int64_t begin, int64_t end, int64_t place, int64_t kept);

}  // namespace jg
