#pragma once

#include "core/edge_order.h"

namespace jg {

constexpr uint32_t kNoOwner = UINT32_MAX;

// For the edges [begin, end), sets `owners[e]` to the end whose turn comes first, or to kNoOwner
// for an edge that cannot be matched. Defined once a vector width.
template <int kBytes, class Id>
void find_owners(const EdgeOrder<Id>& order, int64_t begin, int64_t end, uint32_t* owners);

}  // namespace jg
