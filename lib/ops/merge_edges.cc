// Merges parallel edges, by one sort on (sender, receiver). With labels it contracts clusters
// first; with an edge map of twice the length it takes each edge's reverse as well.

#include "ops/loops.h"
#include "ops/operands.h"

namespace jg {
namespace {

// The edges of a graph, and then perhaps their reverses, between clusters.
template <class Id>
struct Contraction {
  EdgeList<Id> edges;
  Ids labels;
  IdSpace clusters;
  bool keep_loops;

  JG_INLINE bool read(int64_t e, Edge& edge) const {
    if (!edges.read(e < edges.size ? e : e - edges.size, edge)) return false;
    if (e >= edges.size) edge = {edge.receiver, edge.sender};
    if (!labels.given) return true;
    edge = {labels[edge.sender], labels[edge.receiver]};
    if (clusters.real(edge.sender) + clusters.real(edge.receiver) < 2) return false;
    return keep_loops || edge.sender != edge.receiver;
  }
};

template <class Id, class Source>
Sorted sort_by_ends(Executor& ex, Source source, PairKey key, Span<Id> edge_map, Id dropped) {
  return ex.sort(edge_map.size, key.bits, [=] JG_DEVICE(int64_t e) {
    Edge edge;
    if (source.read(e, edge)) return key.pack(edge.sender, edge.receiver);
    edge_map[e] = dropped;
    return kNoKey;
  });
}

// Maps each edge to its run of equal ones, and notes where each run that fits begins and ends.
template <class Id, class Words>
void find_runs(Executor& ex, Words sorted, Id* edge_map, Capacity capacity, Id* starts,
               int64_t* kept) {
  const int64_t padding = capacity.size;
  const int64_t ahead = sorted.size.bound < 1 << 17 ? 0 : sorted.size.bound - 32;
  ex.scan(
      sorted.size, [=] JG_DEVICE(int64_t p) -> int64_t { return sorted.starts_run(p); },
      [=] JG_DEVICE(int64_t p, int64_t before, int64_t is_first) {
        const int64_t run = before + is_first - 1;
        if (p < ahead) prefetch(edge_map + sorted.index(p + 32));
        edge_map[sorted.index(p)] = static_cast<Id>(std::min(run, padding));
        if (is_first && run <= padding) starts[run] = static_cast<Id>(p);
      },
      [=] JG_DEVICE(int64_t runs) {
        *kept = capacity.fit(runs, kNeededEdges);
        if (runs <= padding) starts[runs] = static_cast<Id>(sorted.size.get());
      });
}

template <class Id, class Words>
void describe_runs(Executor& ex, Words sorted, Count runs, const Id* starts, PairKey key,
                   Id* senders, Id* receivers, Id* counts) {
  ex.for_each(runs, [=] JG_DEVICE(int64_t run) {
    const Id start = starts[run], end = starts[run + 1];
    const uint64_t pair = sorted.key(start);
    senders[run] = static_cast<Id>(key.first(pair));
    receivers[run] = static_cast<Id>(key.second(pair));
    counts[run] = end - start;
  });
}

template <class Id>
void merge_edges(Executor& ex, Item& item) {
  const EdgeList<Id> edges = read_edges<Id>(item);
  const int64_t sender_slots = item.call.integer("new_sender_slots");
  const int64_t receiver_slots = item.call.integer("new_receiver_slots");
  const Contraction<Id> contraction{edges, item.in_ids("labels"),
                                    item.id_space("clusters.labels", sender_slots),
                                    item.call.flag("loop")};
  const Span<Id> senders = item.out<Id>("senders"), receivers = item.out<Id>("receivers");
  const Span<Id> counts = item.out<Id>("counts"), edge_map = item.out<Id>("edge_map");
  const Capacity capacity = item.capacity("max_edges", senders.size);
  const PairKey key = pair_key(sender_slots, receiver_slots);
  const Id padding = static_cast<Id>(capacity.size);

  const Sorted sorted = contraction.labels.given || edge_map.size > edges.size
                            ? sort_by_ends(ex, contraction, key, edge_map, padding)
                            : sort_by_ends(ex, edges, key, edge_map, padding);

  Id* starts = ex.scratch<Id>(capacity.size + 1);
  int64_t* kept = ex.scratch<int64_t>(1);
  sorted.visit([&](auto words) {
    find_runs(ex, words, edge_map.data, capacity, starts, kept);
    describe_runs(ex, words, Count(capacity.size, kept), starts, key, senders.data, receivers.data,
                  counts.data);
  });
  for_each_unused(ex, Count(capacity.size, kept), capacity.size, [=] JG_DEVICE(int64_t run) {
    senders[run] = static_cast<Id>(sender_slots);
    receivers[run] = static_cast<Id>(receiver_slots);
    counts[run] = 0;
  });
}

const Kernel kernel("merge_edges", "senders", merge_edges<int32_t>, merge_edges<int64_t>);

}  // namespace
}  // namespace jg
