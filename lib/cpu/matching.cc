// Greedy matching on the CPU: the edges are put in order in parallel, and taken in turn.

#include "ops/matching.h"

#include <numeric>

namespace jg {
namespace {

// The matching so far, with a bit a node that stays in cache where the partners would not.
class Matching {
 public:
  Matching(Executor& ex, int64_t nodes, uint32_t* partners)
      : partners_(partners), taken_(ex.scratch<uint64_t>(nodes / 64 + 1)) {
    std::iota(partners, partners + nodes, 0);
    std::fill_n(taken_, nodes / 64 + 1, 0);
  }

  bool both_free(uint32_t a, uint32_t b) const {
    return !((taken_[a / 64] >> a % 64 | taken_[b / 64] >> b % 64) & 1);
  }
  void join(uint32_t a, uint32_t b) const {
    partners_[a] = b, partners_[b] = a;
    taken_[a / 64] |= uint64_t{1} << a % 64;
    taken_[b / 64] |= uint64_t{1} << b % 64;
  }

 private:
  uint32_t* partners_;
  uint64_t* taken_;
};

template <class Id>
void match_by_preference(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  const Sorted sorted = sort_by_preference(ex, order);
  const int64_t n = sorted.size.get();
  uint32_t* ends = ex.scratch<uint32_t>(2 * n);
  ex.for_each(
      n,
      [=](int64_t p) {
        ends[2 * p] = static_cast<uint32_t>(order.edges.senders[sorted.index(p)]);
        ends[2 * p + 1] = static_cast<uint32_t>(order.edges.receivers[sorted.index(p)]);
      },
      4);
  for (int64_t p = 0; p < 2 * n; p += 2) {
    if (matching.both_free(ends[p], ends[p + 1])) matching.join(ends[p], ends[p + 1]);
  }
}

// An edge, seen from the end whose turn comes first.
struct Offer {
  uint32_t owner, other, weight;
};

// No full sort is needed here. Edges are bucketed by turn; when a bucket comes up, most of its
// edges have already lost an end, and of the rest each owner needs only its best.
template <class Id>
void match_in_turns(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  const Random turns = order.turns(), ties = order.ties();
  const int64_t nodes = order.edges.sender_ids.size;
  const int bucket_bits = std::clamp(bits_for(order.edges.size / 2048), 1, 10);
  uint32_t* turn_of = ex.scratch<uint32_t>(nodes);
  ex.for_each(nodes, [=](int64_t v) { turn_of[v] = turns.permute(static_cast<uint32_t>(v)); });
  const auto buckets =
      ex.partition<Offer>(order.edges.size, 1 << bucket_bits, [=](int64_t e, Offer& offer) {
        uint32_t a, b;
        if (!order.read(e, a, b, offer.weight)) return int64_t{-1};
        const uint32_t turn_a = turn_of[a], turn_b = turn_of[b];
        const uint32_t swap = (a ^ b) & -uint32_t{turn_b < turn_a};
        offer.owner = a ^ swap, offer.other = b ^ swap;
        return int64_t{std::min(turn_a, turn_b) >> (32 - bucket_bits)};
      });

  for (int64_t bucket = 0; bucket < buckets.count; ++bucket) {
    const auto scope = ex.scope();
    const Offer* offers = buckets.records + buckets.starts[bucket];
    const int64_t size = buckets.starts[bucket + 1] - buckets.starts[bucket];
    uint64_t* live = ex.scratch<uint64_t>(size + 1);
    int64_t n = 0;
    for (int64_t i = 0; i < size; ++i) {
      live[n] = i;
      n += matching.both_free(offers[i].owner, offers[i].other);
    }
    for (int64_t i = 0; i < n; ++i) live[i] |= uint64_t{turn_of[offers[live[i]].owner]} << 32;
    radix_sort(live, ex.scratch<uint64_t>(n), n, 32, 64 - bucket_bits);
    for (int64_t i = 0; i < n;) {
      const uint32_t owner = offers[static_cast<uint32_t>(live[i])].owner;
      uint64_t best = kNoKey;
      uint32_t chosen = owner;
      for (const uint64_t turn = live[i] >> 32; i < n && live[i] >> 32 == turn; ++i) {
        const Offer offer = offers[static_cast<uint32_t>(live[i])];
        const uint64_t preference = order.preference(ties, owner, offer.other, offer.weight) |
                                    -uint64_t{!matching.both_free(owner, offer.other)};
        chosen = preference < best ? offer.other : chosen;
        best = std::min(best, preference);
      }
      if (chosen != owner) matching.join(owner, chosen);
    }
  }
}

}  // namespace

template <class Id>
void match_greedily(Executor& ex, const EdgeOrder<Id>& order, uint32_t* partners) {
  const auto scope = ex.scope();
  const Matching matching(ex, order.edges.sender_ids.size, partners);
  order.random ? match_in_turns(ex, order, matching) : match_by_preference(ex, order, matching);
}

template void match_greedily(Executor&, const EdgeOrder<int32_t>&, uint32_t*);
template void match_greedily(Executor&, const EdgeOrder<int64_t>&, uint32_t*);

}  // namespace jg
