// The strict order in which greedy matching takes edges: by turn, then by preference, lowest
// first. Edges that tie on both never share exactly one node, so ties cannot change the result.
#pragma once

#include "core/graph.h"
#include "core/random.h"
#include "core/sorted.h"

namespace jg {

constexpr uint32_t kInfinityBits = 0x7F800000u;  // Any word above this is a bad weight.

template <class Id>
struct EdgeOrder {
  EdgeList<Id> edges;
  const uint32_t* weights;  // Words that order as the weights do, or null.
  Fault bad_weight;
  const Random* random;  // Null without a key.

  // Drops the sign, so that minus zero is zero.
  JG_INLINE uint32_t weight(int64_t e) const { return weights ? weights[e] & 0x7FFFFFFFu : 0; }

  // False for an edge that cannot be matched: padding, a loop, or one with a bad id or weight.
  JG_INLINE bool read(int64_t e, uint32_t& a, uint32_t& b, uint32_t& weight) const {
    Edge edge;
    if (!edges.read(e, edge)) return false;
    a = static_cast<uint32_t>(edge.sender);
    b = static_cast<uint32_t>(edge.receiver);
    weight = this->weight(e);
    if (weights && weights[e] > kInfinityBits && weight != 0) [[unlikely]] {
      bad_weight.report_real(bit_cast<float>(weights[e]));
      return false;
    }
    return a != b;
  }

  // With a key, nodes take turns in random order, and an edge comes up with its earlier end.
  JG_INLINE Random turns() const { return random[0]; }
  JG_INLINE Random ties() const { return random ? random[1] : Random{kGolden}; }

  // Heaviest first. Breaking ties by a hash, not by id, keeps chains of dependent edges short.
  JG_INLINE static uint64_t preference(Random ties, uint32_t a, uint32_t b, uint32_t weight) {
    return uint64_t{0x7FFFFFFFu - weight} << 32 | mix32(ties.permute(a) + ties.permute(b));
  }
};

}  // namespace jg
