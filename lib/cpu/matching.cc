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

// About the preference that `wanted` edges come up to, going by a sample.
template <class Id>
uint64_t estimate_cutoff(const EdgeOrder<Id>& order, int64_t wanted) {
  constexpr int kSamples = 512;
  const int64_t edges = order.edges.size;
  if (2 * wanted >= edges) return kNoKey - 1;
  uint64_t samples[kSamples];
  for (int i = 0; i < kSamples; ++i) samples[i] = order.rank(mix64(i) % edges);
  uint64_t* cutoff = samples + wanted * kSamples / edges;
  std::nth_element(samples, cutoff, samples + kSamples);
  return std::min(*cutoff, kNoKey - 1);
}

// Takes the edges in rounds of growing size. Most edges lose an end before their round comes, and
// are never sorted.
template <class Id>
void match_by_preference(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  struct Ends {
    uint32_t a, b;
  };
  for (int64_t wanted = order.edges.sender_ids.size + 4096;; wanted *= 4) {
    const auto scope = ex.scope();
    const uint64_t cutoff = estimate_cutoff(order, wanted);
    uint32_t* listed = ex.scratch<uint32_t>(order.edges.size);
    int64_t n = 0;
    ex.compact(
        order.edges.size,
        [=](int64_t e) -> bool {
          uint32_t a, b, weight;
          if (!order.read(e, a, b, weight)) return false;
          return matching.is_free(a) & matching.is_free(b) & (order.rank(a, b, weight) <= cutoff);
        },
        [=](int64_t e, int64_t place) { listed[place] = static_cast<uint32_t>(e); },
        [&](int64_t total) { n = total; });
    const Sorted sorted =
        ex.sort(n, order.rank_bits(), [=](int64_t i) { return order.rank(listed[i]); });
    Ends* ends = ex.scratch<Ends>(n);
    ex.for_each(
        n,
        [=](int64_t p) {
          const uint32_t e = listed[sorted.index(p)];
          ends[p] = {uint32_t(order.edges.senders[e]), uint32_t(order.edges.receivers[e])};
        },
        4);
    for (int64_t p = 0; p < n; ++p) {
      const auto [a, b] = ends[p];
      if (matching.is_free(a) & matching.is_free(b)) matching.join(a, b);
    }
    if (cutoff == kNoKey - 1) return;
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

// A node that is free before its round, with what it would choose then.
struct Wish {
  uint32_t owner, chosen, begin, end;
};

constexpr int kBatch = 256;

// Lists the wishes of a batch of the queue, and returns their number.
template <class Id>
int list_wishes(const EdgeOrder<Id> order, const Matching matching, const OfferLists lists,
                const Sorted queue, int64_t first, Wish* wishes) {
  constexpr int kAhead = 24;
  const int64_t nodes = std::min<int64_t>(kBatch, queue.size.get() - first);
  int size = 0;
  Wish all[kBatch];
  for (int64_t i = 0; i < nodes; ++i) {
    const auto v = static_cast<uint32_t>(queue.index(first + i));
    all[i] = {v, v, lists.starts[v], lists.starts[v + 1]};
  }
  for (int64_t i = 0; i < nodes; ++i) {
    const Wish next = wishes[size] = all[i];
    size += matching.is_free(next.owner) & (next.begin < next.end);
  }
  for (int i = -kAhead; i < size; ++i) {
    if (i + kAhead < size) {
      const uint32_t begin = wishes[i + kAhead].begin, last = wishes[i + kAhead].end - 1;
      for (uint32_t line = 0; line < 3; ++line) {
        prefetch(lists.offers + std::min(begin + 8 * line, last));
      }
    }
    if (i < 0) continue;
    const auto [v, _, begin, end] = wishes[i];
    wishes[i].chosen = choose(order, matching, v, lists.offers + begin, lists.offers + end);
  }
  return size;
}

// Only the nodes need sorting: at its turn, a node wants just the best of its edges. A round of
// nodes chooses in parallel. A choice that is still free at its turn is still the best, so only the
// few others are made again.
template <class Id>
void match_in_turns(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  const OfferLists lists = list_offers(ex, order);
  const int64_t nodes = order.edges.sender_ids.size;
  const Sorted queue = ex.sort(nodes, 32, [turns = order.turns()](int64_t v) -> uint64_t {
    return turns.permute(static_cast<uint32_t>(v));
  });
  const int64_t batches = std::clamp<int64_t>(nodes / (20 * kBatch), 1, 128);
  Wish* wishes = ex.scratch<Wish>(batches * kBatch);
  int* sizes = ex.scratch<int>(batches);
  for (int64_t first = 0; first < nodes; first += batches * kBatch) {
    ex.for_each(
        batches,
        [=](int64_t b) {
          sizes[b] =
              list_wishes(order, matching, lists, queue, first + b * kBatch, wishes + b * kBatch);
        },
        12 * kBatch);
    for (int64_t b = 0; b < batches; ++b) {
      for (int i = 0; i < sizes[b]; ++i) {
        auto [v, chosen, begin, end] = wishes[b * kBatch + i];
        if (!matching.is_free(v)) continue;
        if (!matching.is_free(chosen)) {
          chosen = choose(order, matching, v, lists.offers + begin, lists.offers + end);
        }
        // With no free neighbor left, nobody can ask for a node again, so it may join itself.
        matching.join(v, chosen);
      }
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
