// Greedy matching on the GPU, by the Suitor algorithm (Manne and Halappanavar, 2014). Each node
// proposes along its edges in order, and keeps the earliest proposal that it receives. A thread
// that displaces a suitor carries on for it, so one launch reaches the serial answer, in O(edges).

#include "ops/matching.h"

#include "ops/loops.h"

namespace jg {
namespace {

// Writes the two ends of each edge, in the order that they are taken, and returns the number of
// ends.
template <class Id>
const int64_t* list_ends(Executor& ex, EdgeOrder<Id> order, uint32_t* ends) {
  int64_t* size = ex.scratch<int64_t>(1);
  const auto scope = ex.scope();
  const Sorted by_preference =
      ex.sort(order.edges.size, order.rank_bits(), [=] JG_HD(int64_t e) { return order.rank(e); });
  Sorted by_turn = by_preference;
  if (order.random) {
    by_turn = ex.sort(by_preference.size, 32, [=] JG_HD(int64_t p) -> uint64_t {
      const int64_t e = by_preference.index(p);
      return std::min(order.turns().permute(static_cast<uint32_t>(order.edges.senders[e])),
                      order.turns().permute(static_cast<uint32_t>(order.edges.receivers[e])));
    });
  }
  once(ex, [=] JG_HD() { *size = 2 * by_turn.size.get(); });
  ex.for_each(by_turn.size, [=] JG_HD(int64_t p) {
    const int64_t e = by_preference.index(order.random ? by_turn.index(p) : p);
    ends[2 * p] = static_cast<uint32_t>(order.edges.senders[e]);
    ends[2 * p + 1] = static_cast<uint32_t>(order.edges.receivers[e]);
  });
  return size;
}

}  // namespace

template <class Id>
void match_greedily(Executor& ex, const EdgeOrder<Id>& order, uint32_t* partners) {
  const auto scope = ex.scope();
  const int64_t nodes = order.edges.sender_ids.size;
  uint32_t* ends = ex.scratch<uint32_t>(2 * order.edges.size);
  const Count num_ends(2 * order.edges.size, list_ends(ex, order, ends));
  const Sorted lists =
      ex.sort(num_ends, bits_for(nodes), [=] JG_HD(int64_t end) -> uint64_t { return ends[end]; });

  // A proposal is (the edge's rank, its place in the proposer's list).
  uint64_t* proposals = ex.scratch<uint64_t>(nodes);
  fill(ex, proposals, nodes, kNoKey);
  ex.for_each(nodes, [=] JG_HD(int64_t v) {
    const int64_t n = lists.size.get();
    uint64_t suitor = v;
    int64_t place = first_where(0, n, [&](int64_t p) { return lists.key(p) >= suitor; });
    for (; place < n && lists.key(place) == suitor; ++place) {
      const uint64_t end = lists.index(place), proposal = end / 2 << 32 | place;
      uint64_t* held = proposals + ends[end ^ 1];
      if (atomic_load(held) < proposal) continue;
      const uint64_t displaced = atomic_min(held, proposal);
      if (displaced == kNoKey) break;
      if (displaced < proposal) continue;
      place = static_cast<uint32_t>(displaced);
      suitor = lists.key(place);
    }
  });
  ex.for_each(nodes, [=] JG_HD(int64_t v) {
    const bool alone = proposals[v] == kNoKey;
    partners[v] = static_cast<uint32_t>(alone ? v : lists.key(static_cast<uint32_t>(proposals[v])));
  });
}

template void match_greedily(Executor&, const EdgeOrder<int32_t>&, uint32_t*);
template void match_greedily(Executor&, const EdgeOrder<int64_t>&, uint32_t*);

}  // namespace jg
