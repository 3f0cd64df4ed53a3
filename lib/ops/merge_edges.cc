// Merges parallel edges, by one sort on (sender, receiver). With labels it contracts clusters
// first; with an edge map of twice the length it takes each edge's reverse as well.

#include "ops/loops.h"
#include "ops/operands.h"

namespace jg {
namespace {

// The sort keys of a graph's edges, and then perhaps of their reverses, between clusters.
template <class Id>
struct Contraction {
  EdgeList<Id> edges;
  PairKey key;
  Ids labels;
  IdSpace clusters;
  bool keep_loops;

  JG_INLINE uint64_t operator()(int64_t e) const {
    Edge edge;
    if (!edges.read(e < edges.size ? e : e - edges.size, edge)) return kNoKey;
    if (e >= edges.size) edge = {edge.receiver, edge.sender};
    if (labels.given) {
      edge = {labels[edge.sender], labels[edge.receiver]};
      if (clusters.real(edge.sender) + clusters.real(edge.receiver) < 2) return kNoKey;
      if (!keep_loops && edge.sender == edge.receiver) return kNoKey;
    }
    return key.pack(edge.sender, edge.receiver);
  }
};

// Also gives an edge that is left out its place in the edge map.
template <class Id, class Keys>
struct Unmapping : Keys {
  Id* edge_map;
  Id dropped;

  JG_INLINE uint64_t operator()(int64_t e) const {
    const uint64_t key = Keys::operator()(e);
    if (key == kNoKey) edge_map[e] = dropped;
    return key;
  }
};

// Makes an edge of each run of equal keys that fits, and maps the run's edges to it.
template <class Id>
struct Runs {
  static constexpr int kChunk = Executor::kRangesAreItems ? 1 : 64;

  Id *senders, *receivers, *counts, *edge_map;
  int64_t room;
  PairKey key;

  template <class Words>
  JG_INLINE static int64_t count_starts(Words sorted, int64_t begin) {
    const int64_t end = std::min(begin + kChunk, sorted.size.get());
    int64_t starts = begin == 0 && end > 0;
    for (int64_t p = std::max<int64_t>(begin, 1); p < end; ++p)
      starts += sorted.key(p) != sorted.key(p - 1);
    return starts;
  }

  // `before` runs begin ahead of the chunk. Returns how many begin in it.
  template <class Words>
  JG_INLINE int64_t write(Words sorted, int64_t begin, int64_t before) const {
    const int64_t n = sorted.size.get(), end = std::min(begin + kChunk, n);
    if (begin >= n) return 0;
    const bool fits = before + kChunk <= room, looks_ahead = n >= 1 << 17 && end + kChunk <= n;
    // Whether an edge starts a run is unpredictable, so each is listed until one is kept.
    uint64_t pairs[kChunk];
    Id places[kChunk + 1];
    uint64_t last = begin ? sorted.key(begin - 1) : kNoKey;
    int64_t starts = 0;
    for (int64_t i = 0; i < (kChunk == 1 ? 1 : end - begin); ++i) {
      if (looks_ahead) prefetch(edge_map + sorted.index(end + i));
      const uint64_t pair = pairs[starts] = sorted.key(begin + i);
      places[starts] = static_cast<Id>(begin + i);
      starts += pair != last;
      last = pair;
      edge_map[sorted.index(begin + i)] =
          static_cast<Id>(fits ? before + starts - 1 : std::min(before + starts - 1, room));
    }
    if (starts == 0) return 0;
    places[starts] = static_cast<Id>(
        first_nearby_where(end, n, [&](int64_t p) { return sorted.key(p) != last; }));
    for (int64_t j = 0, fit = std::min(starts, room - before); j < fit; ++j) {
      senders[before + j] = static_cast<Id>(key.first(pairs[j]));
      receivers[before + j] = static_cast<Id>(key.second(pairs[j]));
      counts[before + j] = places[j + 1] - places[j];
    }
    return starts;
  }
};

// Returns how many runs fit.
template <class Id, class Words>
const int64_t* merge_runs(Executor& ex, Words sorted, Runs<Id> runs, Capacity capacity) {
  constexpr int kChunk = Runs<Id>::kChunk;
  int64_t* kept = ex.scratch<int64_t>(1);
  ex.scan(
      divide_up(ex.tighten(sorted.size).bound, kChunk),
      [=] JG_DEVICE(int64_t chunk) { return runs.count_starts(sorted, chunk * kChunk); },
      [=] JG_DEVICE(int64_t chunk, int64_t before, int64_t) {
        return runs.write(sorted, chunk * kChunk, before);
      },
      [=] JG_DEVICE(int64_t total) { *kept = capacity.fit(total, kNeededEdges); }, kChunk);
  return kept;
}

template <class Id>
void merge_edges(Executor& ex, Item& item) {
  const EdgeList<Id> edges = read_edges<Id>(item);
  const int64_t sender_slots = item.call.integer("new_sender_slots");
  const int64_t receiver_slots = item.call.integer("new_receiver_slots");
  const Ids labels = item.in_ids("labels");
  const IdSpace clusters = item.id_space("clusters.labels", sender_slots);
  const Span<Id> senders = item.out<Id>("senders"), receivers = item.out<Id>("receivers");
  const Span<Id> counts = item.out<Id>("counts"), edge_map = item.out<Id>("edge_map");
  const Capacity capacity = item.capacity("max_edges", senders.size);
  const PairKey key = pair_key(sender_slots, receiver_slots);

  const auto sort = [&]<class Keys>(Keys keys) {
    const Id dropped = static_cast<Id>(capacity.size);
    return ex.sort(edge_map.size, key.bits, Unmapping<Id, Keys>{keys, edge_map.data, dropped});
  };
  const Sorted sorted =
      labels.given || edge_map.size > edges.size
          ? sort(Contraction<Id>{edges, key, labels, clusters, item.call.flag("loop")})
          : sort(EdgeKeys<Id>{edges, key});

  const Runs<Id> runs{senders.data, receivers.data, counts.data, edge_map.data, capacity.size, key};
  const int64_t* kept = nullptr;
  sorted.visit([&](auto words) { kept = merge_runs(ex, words, runs, capacity); });
  for_each_unused(ex, Count(capacity.size, kept), capacity.size, [=] JG_DEVICE(int64_t run) {
    senders[run] = static_cast<Id>(sender_slots);
    receivers[run] = static_cast<Id>(receiver_slots);
    counts[run] = 0;
  });
}

const Kernel kernel("merge_edges", "senders", merge_edges<int32_t>, merge_edges<int64_t>);

}  // namespace
}  // namespace jg
