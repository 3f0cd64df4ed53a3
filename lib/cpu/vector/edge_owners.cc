// Checking and hashing both ends of every edge is half the work of a matching, unless vectorized.

#include "cpu/edge_steps.h"

#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

template <class Id>
void owners_of(const EdgeOrder<Id> order, int64_t begin, int64_t end, uint32_t* __restrict owners) {
  using Unsigned = std::make_unsigned_t<Id>;
  const Random turns = order.turns();
  const auto nodes = static_cast<Unsigned>(order.edges.sender_ids.size);
  uint32_t suspect = 0;
  for (int64_t e = begin; e < end; ++e) {
    const Unsigned sender = order.edges.senders[e], receiver = order.edges.receivers[e];
    const auto a = static_cast<uint32_t>(sender), b = static_cast<uint32_t>(receiver);
    const Unsigned higher = greater(sender, receiver);
    const uint32_t owner = turns.permute(a) < turns.permute(b) ? a : b;
    owners[e] = (higher < nodes) & (a != b) ? owner : static_cast<uint32_t>(nodes);
    suspect |= higher > nodes;
  }
  for (int64_t e = begin; order.weights && e < end; ++e)
    suspect |= order.weights[e] > kInfinityBits;
  for (int64_t e = begin; suspect && e < end; ++e) {
    uint32_t a, b, weight;
    if (!order.read(e, a, b, weight)) owners[e] = static_cast<uint32_t>(nodes);
  }
}

JG_VECTOR_END

template <int kBytes, class Id>
void find_owners(const EdgeOrder<Id>& order, int64_t begin, int64_t end, uint32_t* owners) {
  owners_of(order, begin, end, owners);
}

template void find_owners<JG_VECTOR_BYTES>(const EdgeOrder<int32_t>&, int64_t, int64_t, uint32_t*);
template void find_owners<JG_VECTOR_BYTES>(const EdgeOrder<int64_t>&, int64_t, int64_t, uint32_t*);

}  // namespace jg
