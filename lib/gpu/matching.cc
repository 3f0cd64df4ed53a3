// Greedy matching on the GPU, by the Suitor algorithm (Manne and Halappanavar, 2014). Each node
// proposes along its earliest edge that would be accepted, and keeps the earliest proposal that it
// receives. A warp that displaces a suitor carries on for it, so one launch gives the serial
// answer.

#include "ops/matching.h"

#include "gpu/cursors.h"
#include "gpu/warps.h"
#include "ops/loops.h"

namespace jg {
namespace {

using namespace gpu;

struct alignas(8) Link {
  uint32_t node, weight;
};

// The edges at each node, in any order.
struct Links {
  const uint32_t* ends;
  const Link* all;
};

template <class Id>
Links list_links(Executor& ex, EdgeOrder<Id> order, int64_t nodes) {
  uint32_t* cursors = ex.scratch<uint32_t>(nodes);
  Link* links = ex.scratch<Link>(2 * order.edges.size);
  fill(ex, cursors, nodes, 0);
  ex.for_each(order.edges.size, [=] JG_DEVICE(int64_t e) {
    uint32_t a, b, weight;
    if (order.read(e, a, b, weight)) atomic_add(cursors + a, 1), atomic_add(cursors + b, 1);
  });
  counts_to_cursors(ex, cursors, nodes);
  ex.for_each(order.edges.size, [=] JG_DEVICE(int64_t e) {
    uint32_t a, b, weight;
    if (!order.read(e, a, b, weight)) return;
    const uint32_t at_a = atomic_add(cursors + a, 1), at_b = atomic_add(cursors + b, 1);
    links[at_a] = {b, weight}, links[at_b] = {a, weight};
  });
  return {cursors, links};
}

// The edges at one node, in a word that fits an atomic. First come those to nodes with an earlier
// turn, by that turn, and then the others by preference. The word tells the other end.
template <class Id>
struct LocalOrder {
  static constexpr uint64_t kByPreference = uint64_t{1} << 32;
  bool keyed;
  Random turns, ties;

  JG_INLINE explicit LocalOrder(const EdgeOrder<Id>& order)
      : keyed(order.random), turns(keyed ? order.turns() : Random{}), ties(order.ties()) {}

  JG_INLINE uint64_t rank(uint32_t at, Link link) const {
    if (keyed && turns.permute(link.node) < turns.permute(at)) return turns.permute(link.node);
    return kByPreference + EdgeOrder<Id>::preference(ties, at, link.node, link.weight);
  }
  JG_INLINE uint32_t other_end(uint32_t at, uint64_t rank) const {
    const auto low = static_cast<uint32_t>(rank);
    return rank < kByPreference ? turns.unpermute(low)
                                : ties.unpermute(unmix32(low) - ties.permute(at));
  }
};

template <class Id>
struct Propose {
  EdgeOrder<Id> order;
  Links links;
  uint64_t* held;  // The rank of each node's best proposal.

  JG_DEVICE_INLINE void operator()(int64_t first) const {
    constexpr int kAtOnce = 4;
    const LocalOrder<Id> local(order);
    for (auto suitor = static_cast<uint32_t>(first);;) {
      const int64_t begin = suitor ? links.ends[suitor - 1] : 0, end = links.ends[suitor];
      uint64_t best = kNoKey, proposal = 0;
      uint32_t wooed = 0;
      for (int64_t at = begin + lane_index(); at < end; at += kAtOnce * kWarp) {
        Link some[kAtOnce];
#pragma unroll
        for (int j = 0; j < kAtOnce; ++j) {
          if (at + j * kWarp < end) some[j] = links.all[at + j * kWarp];
        }
#pragma unroll
        for (int j = 0; j < kAtOnce; ++j) {
          if (at + j * kWarp >= end) break;
          const uint64_t rank = local.rank(suitor, some[j]);
          if (rank >= best) continue;
          const uint64_t there = local.rank(some[j].node, {suitor, some[j].weight});
          if (there >= atomic_load(held + some[j].node)) continue;
          best = rank, proposal = there, wooed = some[j].node;
        }
      }
      const uint64_t least = warp_least(best);
      if (least == kNoKey) return;
      const int lane = lowest_lane(ballot(best == least));
      proposal = shuffle(proposal, lane), wooed = shuffle(wooed, lane);
      const uint64_t displaced = shuffle(lane_index() ? 0 : atomic_min(held + wooed, proposal), 0);
      if (displaced == kNoKey) return;
      if (proposal < displaced) suitor = local.other_end(wooed, displaced);
    }
  }
};

}  // namespace

template <class Id>
void match_greedily(Executor& ex, const EdgeOrder<Id>& order, uint32_t* partners) {
  const auto scope = ex.scope();
  const int64_t nodes = order.edges.sender_ids.size;
  uint64_t* held = ex.scratch<uint64_t>(nodes);
  fill(ex, held, nodes, kNoKey);
  for_each_by_warp(ex.queue, nodes, Propose<Id>{order, list_links(ex, order, nodes), held});
  ex.for_each(nodes, [=] JG_DEVICE(int64_t i) {
    const auto v = static_cast<uint32_t>(i);
    partners[v] = held[v] == kNoKey ? v : LocalOrder<Id>(order).other_end(v, held[v]);
  });
}

template void match_greedily(Executor&, const EdgeOrder<int32_t>&, uint32_t*);
template void match_greedily(Executor&, const EdgeOrder<int64_t>&, uint32_t*);

}  // namespace jg
