// Greedy matching on the CPU: the edges are put in order in parallel, and taken in turn.

#include "ops/matching.h"

#include <numeric>

#include "cpu/edge_owners.h"
#include "cpu/settings.h"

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

  bool is_free(uint32_t v) const { return !(taken_[v / 64] >> v % 64 & 1); }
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
    if (matching.is_free(ends[p]) & matching.is_free(ends[p + 1]))
      matching.join(ends[p], ends[p + 1]);
  }
}

// An edge, seen from the end whose turn comes first.
struct Offer {
  uint32_t other, weight;
};

struct OfferLists {
  const uint32_t* starts;
  const Offer* offers;
};

// A counting sort by owner, in two levels so that each level's cursors stay in cache.
template <class Id>
OfferLists list_offers(Executor& ex, const EdgeOrder<Id>& order) {
  struct OwnedOffer {
    uint32_t owner;
    Offer offer;
  };
  const int64_t nodes = order.edges.sender_ids.size, edges = order.edges.size;
  const int low = std::max(bits_for(nodes) - std::min(bits_for(edges / 16384), 10), 0);
  uint32_t* starts = ex.scratch<uint32_t>(nodes + 1);
  Offer* offers = ex.scratch<Offer>(edges);
  const auto scope = ex.scope();
  uint32_t* owners = reinterpret_cast<uint32_t*>(offers);  // Done with before offers are written.
  ex.for_each_range(edges, [&](int64_t begin, int64_t end) {
    with_vector_width([&](auto bytes) { find_owners<bytes>(order, begin, end, owners); });
  });
  const auto buckets = ex.partition<OwnedOffer>(
      edges, divide_up(nodes, int64_t{1} << low), [=](int64_t e, OwnedOffer& owned) {
        const auto ends = static_cast<uint32_t>(order.edges.senders[e] ^ order.edges.receivers[e]);
        owned = {owners[e], {ends ^ owners[e], order.weight(e)}};
        return static_cast<int32_t>(owners[e]) >> low;
      });
  starts[0] = 0;
  uint32_t* cursors = starts + 1;  // Each ends up at the start of the next list.
  ex.for_each(
      buckets.count,
      [=](int64_t bucket) {
        const int64_t first = bucket << low, last = std::min((bucket + 1) << low, nodes);
        const int64_t begin = buckets.starts[bucket], end = buckets.starts[bucket + 1];
        std::fill(cursors + first, cursors + last, 0);
        for (int64_t i = begin; i < end; ++i) {
          ++cursors[buckets.records[i].owner];
          prefetch(offers + i);
        }
        std::exclusive_scan(cursors + first, cursors + last, cursors + first, uint32_t(begin));
        scatter(
            buckets.records + begin, end - begin,
            [=](const OwnedOffer& owned) { return cursors[owned.owner]++; },
            [=](uint32_t place, const OwnedOffer& owned) { offers[place] = owned.offer; });
      },
      2 * edges / std::max<int64_t>(buckets.count, 1));
  return {starts, offers};
}

// The free neighbor that a node prefers, or the node itself.
template <class Id>
uint32_t choose(const EdgeOrder<Id>& order, const Matching& matching, uint32_t owner,
                const Offer* begin, const Offer* end) {
  // The highest and the lowest id at the top weight. Only if they differ is the hash needed.
  uint64_t highest = 0, lowest = 0;
  for (const Offer* offer = begin; offer < end; ++offer) {
    const uint64_t word = uint64_t{offer->weight + 1} << 32 | offer->other;
    const uint64_t if_free = -uint64_t{matching.is_free(offer->other)};
    highest = std::max(highest, word & if_free);
    lowest = std::max(lowest, (word ^ UINT32_MAX) & if_free);
  }
  if (highest == 0) return owner;
  uint32_t chosen = static_cast<uint32_t>(highest);
  if ((lowest ^ UINT32_MAX) == highest) return chosen;
  uint64_t best = kNoKey;
  for (const Offer* offer = begin; offer < end; ++offer) {
    const uint64_t preference = order.preference(order.ties(), owner, offer->other, offer->weight) |
                                -uint64_t{!matching.is_free(offer->other)};
    chosen = preference < best ? offer->other : chosen;
    best = std::min(best, preference);
  }
  return chosen;
}

// Only the nodes need sorting: at its turn, a node wants just the best of its edges.
template <class Id>
void match_in_turns(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  const auto [starts, offers] = list_offers(ex, order);
  const int64_t nodes = order.edges.sender_ids.size;
  const Sorted queue = ex.sort(nodes, 32, [turns = order.turns()](int64_t v) -> uint64_t {
    return turns.permute(static_cast<uint32_t>(v));
  });
  // Batch by batch, matched nodes are dropped with no branch, and the lists of the rest prefetched.
  constexpr int kBatch = 512, kAhead = 12;
  struct Waiting {
    uint32_t owner, begin, end;
  } batch[kBatch];
  for (int64_t first = 0; first < nodes; first += kBatch) {
    int size = 0;
    for (int64_t p = first; p < std::min(first + kBatch, nodes); ++p) {
      const auto v = static_cast<uint32_t>(queue.index(p));
      batch[p - first] = {v, starts[v], starts[v + 1]};
    }
    for (int64_t i = 0; i < std::min<int64_t>(kBatch, nodes - first); ++i) {
      const Waiting next = batch[size] = batch[i];
      size += matching.is_free(next.owner) & (next.begin < next.end);
    }
    for (int i = -kAhead; i < size; ++i) {
      if (i + kAhead < size) {
        const uint32_t begin = batch[i + kAhead].begin, last = batch[i + kAhead].end - 1;
        for (uint32_t line = 0; line < 3; ++line)
          prefetch(offers + std::min(begin + 8 * line, last));
      }
      if (i < 0 || !matching.is_free(batch[i].owner)) continue;
      // With no free neighbor left, nobody can ask for a node again, so it may join itself.
      const auto [v, begin, end] = batch[i];
      matching.join(v, choose(order, matching, v, offers + begin, offers + end));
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
