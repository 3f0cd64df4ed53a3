// Greedy matching on the CPU: the edges are put in order in parallel, and taken in turn.

#include "ops/matching.h"

#include <numeric>

#include "cpu/offer_lists.h"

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

struct Pair {
  uint32_t a, b, weight;
};

// The edges of `read(e, pair)` that `keep` accepts. Most of the memory is never touched.
template <class Read, class Keep>
Span<Pair> list_pairs(Executor& ex, int64_t size, Read read, Keep keep) {
  Span<Pair> kept{ex.scratch<Pair>(size)};
  ex.compact(
      size,
      [=](int64_t e) -> bool {
        Pair pair;
        return read(e, pair) && keep(pair);
      },
      [=](int64_t e, int64_t place) { read(e, kept[place]); },
      [&](int64_t total) { kept.size = total; });
  return kept;
}

// Takes about the `wanted` best of some edges, and returns those whose ends are both still free.
template <class Id, class Read>
Span<Pair> take_best(Executor& ex, const EdgeOrder<Id>& order, const Matching matching,
                     int64_t size, Read read, int64_t wanted) {
  const int bits = order.weights ? 63 : 32;
  const auto rank = [ties = order.ties(), mask = low_bits(bits)](Pair pair) {
    return EdgeOrder<Id>::preference(ties, pair.a, pair.b, pair.weight) & mask;
  };
  uint64_t cutoff = kNoKey;
  if (2 * wanted < size) {
    constexpr int kSamples = 512;
    uint64_t samples[kSamples], *nth = samples + wanted * kSamples / size;
    Pair pair;
    for (int i = 0; i < kSamples; ++i)
      samples[i] = read(mix64(i) % size, pair) ? rank(pair) : kNoKey;
    std::nth_element(samples, nth, samples + kSamples);
    cutoff = *nth;
  }
  {
    const auto scope = ex.scope();
    const Span<Pair> best = list_pairs(ex, size, read, [=](Pair pair) {
      // The hash is needed only where the weights tie.
      const uint64_t high = rank(pair) >> 32;
      return high == cutoff >> 32 ? rank(pair) <= cutoff : high < cutoff >> 32;
    });
    const Sorted sorted = ex.sort(best.size, bits, [=](int64_t i) { return rank(best[i]); });
    Pair* queue = ex.scratch<Pair>(best.size);
    ex.for_each(best.size, [=](int64_t p) { queue[p] = best[sorted.index(p)]; }, 4);
    for (const Pair* pair = queue; pair < queue + best.size; ++pair) {
      if (matching.is_free(pair->a) & matching.is_free(pair->b)) matching.join(pair->a, pair->b);
    }
  }
  return list_pairs(ex, cutoff == kNoKey ? 0 : size, read,
                    [=](Pair pair) { return matching.is_free(pair.a) & matching.is_free(pair.b); });
}

// Takes the edges in rounds. Most edges lose an end before their round comes, and are never sorted.
template <class Id>
void match_by_preference(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  const int64_t wanted = order.edges.sender_ids.size * 2 / 3 + 4096;
  const auto given = [=](int64_t e, Pair& pair) {
    return order.read(e, pair.a, pair.b, pair.weight);
  };
  Span<Pair> left = take_best(ex, order, matching, order.edges.size, given, wanted);
  while (left.size) {
    const auto listed = [=](int64_t e, Pair& pair) { return pair = left[e], true; };
    left = take_best(ex, order, matching, left.size, listed, left.size / 4 + 4096);
  }
}

// The free neighbor that a node prefers, or the node itself.
template <class Id>
uint32_t choose(const EdgeOrder<Id>& order, const Matching& matching, uint32_t owner,
                const Offer* begin, const Offer* end) {
  // The highest and the lowest id at the top weight. Only if they differ is the hash needed.
  uint64_t highest = 0, lowest = 0;
  for (const Offer* offer = begin; offer < end; ++offer) {
    const uint64_t word = offer->word;
    const uint64_t if_free = -uint64_t{matching.is_free(offer->other())};
    highest = std::max(highest, word & if_free);
    lowest = std::max(lowest, (word ^ UINT32_MAX) & if_free);
  }
  if (highest == 0) return owner;
  uint32_t chosen = static_cast<uint32_t>(highest);
  if ((lowest ^ UINT32_MAX) == highest) return chosen;
  uint64_t best = kNoKey;
  for (const Offer* offer = begin; offer < end; ++offer) {
    const uint64_t preference =
        order.preference(order.ties(), owner, offer->other(), offer->weight()) |
        -uint64_t{!matching.is_free(offer->other())};
    chosen = preference < best ? offer->other() : chosen;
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
                const uint32_t* queue, int64_t first, Wish* wishes) {
  constexpr int kAhead = 24;
  const int64_t nodes = std::min<int64_t>(kBatch, order.edges.sender_ids.size - first);
  int size = 0;
  for (int64_t at = first; at < first + nodes; at += 64) {
    prefetch_row(queue + at + kBatch, 64);
    uint64_t free = 0;
    for (int64_t i = std::min(at + 64, first + nodes); i-- > at;) {
      free = 2 * free + matching.is_free(queue[i]);
    }
    for_each_bit(free, [&](int i) {
      const uint32_t v = queue[at + i];
      wishes[size++] = {v, v, lists.starts[v], lists.starts[v + 1]};
    });
  }
  for (int i = -kAhead; i < size; ++i) {
    if (i + kAhead < size) {
      const uint32_t begin = wishes[i + kAhead].begin, last = wishes[i + kAhead].end;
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

void queue_nodes(Executor& ex, Random turns, int64_t nodes, uint32_t* queue) {
  const auto scope = ex.scope();
  const Sorted sorted = ex.sort(
      nodes, 32, [=](int64_t v) -> uint64_t { return turns.permute(static_cast<uint32_t>(v)); });
  ex.for_each(nodes, [=](int64_t i) { queue[i] = static_cast<uint32_t>(sorted.index(i)); });
}

// Only the nodes need sorting: at its turn, a node wants just the best of its edges. A round of
// nodes chooses in parallel. A choice that is still free at its turn is still the best, so only the
// few others are made again.
template <class Id>
void match_in_turns(Executor& ex, const EdgeOrder<Id>& order, const Matching matching) {
  const int64_t nodes = order.edges.sender_ids.size, edges = order.edges.size;
  const OfferLists lists{ex.scratch<uint32_t>(nodes + 2), ex.scratch<Offer>(edges)};
  uint32_t* queue = ex.scratch<uint32_t>(nodes);
  // Lists this small stay in one core's cache, and moving them to others costs what it saves.
  const bool alone = (edges + nodes) * ex.threads() <= 1 << 20;
  if (alone) {
    ex.for_each_task(2, 8 * nodes, [&](Executor& own, int64_t task) {
      task ? queue_nodes(own, order.turns(), nodes, queue) : list_offers_alone(own, order, lists);
    });
  } else {
    list_offers(ex, order, lists);
    queue_nodes(ex, order.turns(), nodes, queue);
  }
  const int64_t batches = alone ? 1 : std::clamp<int64_t>(nodes / (20 * kBatch), 1, 128);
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
