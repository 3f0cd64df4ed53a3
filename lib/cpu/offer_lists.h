// The edges of a matching in turns, each listed under the end whose turn comes first.
#pragma once

#include <numeric>

#include "core/edge_order.h"
#include "cpu/edge_steps.h"
#include "cpu/executor.h"
#include "cpu/settings.h"

namespace jg {

// One word, which orders by weight and is never zero.
struct Offer {
  uint64_t word;

  Offer(uint32_t other, uint32_t weight) : word(uint64_t{weight + 1} << 32 | other) {}
  uint32_t other() const { return static_cast<uint32_t>(word); }
  uint32_t weight() const { return static_cast<uint32_t>(word >> 32) - 1; }
};

struct OwnedOffer {
  uint32_t owner, other, weight;
};

struct OfferLists {
  uint32_t* starts;  // Two more than there are nodes.
  Offer* offers;     // As many as there are edges.
};

// An edge that cannot be matched is given to the padding id.
template <class Id>
struct OwnedEdges {
  EdgeOrder<Id> order;
  const uint32_t* owners;

  OwnedEdges(Executor& ex, const EdgeOrder<Id>& order, uint32_t* owners)
      : order(order), owners(owners) {
    ex.for_each_range(order.edges.size, [&](int64_t begin, int64_t end) {
      with_vector_width([&](auto bytes) { find_owners<bytes>(order, begin, end, owners); });
    });
  }

  OwnedOffer operator[](int64_t e) const {
    const auto ends = static_cast<uint32_t>(order.edges.senders[e] ^ order.edges.receivers[e]);
    return {owners[e], ends ^ owners[e], order.weight(e)};
  }
};

// A counting sort of the offers of the owners [first, last), to the places from `begin` on.
template <class Offers>
JG_FLATTEN void group_offers(const Offers given, int64_t size, int64_t first, int64_t last,
                             uint32_t begin, const OfferLists lists) {
  uint32_t* cursors = lists.starts + 1;  // Each ends up at the start of the next list.
  const auto place = [=](const OwnedOffer& owned) { return cursors[owned.owner]++; };
  std::fill(cursors + first, cursors + last, 0);
  Offer* coming = lists.offers + begin;
  scatter(given, size, place, [&](uint32_t, const OwnedOffer&) { prefetch(coming++); });
  std::exclusive_scan(cursors + first, cursors + last, cursors + first, begin);
  constexpr int kBatch = 256, kAhead = 16;
  for (int64_t e = 0; e < size; e += kBatch) {
    const int n = static_cast<int>(std::min<int64_t>(size - e, kBatch));
    uint32_t places[kBatch];
    for (int i = 0; i < n; ++i) places[i] = place(given[e + i]);
    for (int i = 0; i < n; ++i) {
      if (i + kAhead < n) prefetch(lists.offers + places[i + kAhead]);
      lists.offers[places[i]] = {given[e + i].other, given[e + i].weight};
    }
  }
  if (first == 0) lists.starts[0] = 0;
}

template <class Id>
void list_offers_alone(Executor& ex, const EdgeOrder<Id>& order, OfferLists lists) {
  const int64_t nodes = order.edges.sender_ids.size, edges = order.edges.size;
  const auto scope = ex.scope();
  group_offers(OwnedEdges(ex, order, ex.scratch<uint32_t>(edges)), edges, 0, nodes + 1, 0, lists);
}

// In two levels, so that each level's cursors stay in cache.
template <class Id>
void list_offers(Executor& ex, const EdgeOrder<Id>& order, OfferLists lists) {
  const int64_t nodes = order.edges.sender_ids.size, edges = order.edges.size;
  const int low = std::max(bits_for(nodes) - std::min(bits_for(edges / 16384), 10), 0);
  const auto scope = ex.scope();
  // The owners are done with before any offer is written.
  const OwnedEdges all(ex, order, reinterpret_cast<uint32_t*>(lists.offers));
  const auto buckets = partition<OwnedOffer>(
      ex, edges, divide_up(nodes, int64_t{1} << low), [=](int64_t e, OwnedOffer& owned) {
        owned = all[e];
        return owned.owner < nodes ? int64_t{owned.owner >> low} : -1;
      });
  ex.for_each(
      buckets.count,
      [=](int64_t bucket) {
        const int64_t begin = buckets.starts[bucket], end = buckets.starts[bucket + 1];
        group_offers(buckets.records + begin, end - begin, bucket << low,
                     std::min((bucket + 1) << low, nodes), static_cast<uint32_t>(begin), lists);
      },
      2 * edges / std::max<int64_t>(buckets.count, 1));
}

}  // namespace jg
