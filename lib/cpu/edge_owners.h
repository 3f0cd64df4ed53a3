#pragma once

#include "core/edge_order.h"

namespace jg {

// For the edges [begin, end), sets `owners[e]` to the end whose turn comes first, or to the padding
// id for an edge that cannot be matched. Defined once a vector width.
template <int kBytes, class Id>
void find_owners(const EdgeOrder<Id>& order, int64_t begin, int64_t end, uint32_t* owners);

}  // namespace jg
