// Pairs nodes by a maximal greedy matching and labels the pairs, as one level of METIS (Karypis
// and Kumar, 1998) or Graclus (Dhillon, Guan and Kulis, 2007) does.

#include "ops/matching.h"

#include "ops/loops.h"
#include "ops/operands.h"

namespace jg {
namespace {

// Replaces doubles by their ranks, which fit the word that the order has for a weight.
template <class Id>
const uint32_t* rank_weights(Executor& ex, EdgeList<Id> edges, const double* weights, Fault bad) {
  uint32_t* ranks = ex.scratch<uint32_t>(edges.size);
  const auto scope = ex.scope();
  const Sorted sorted = ex.sort(edges.size, 63, [=] JG_DEVICE(int64_t e) {
    Edge edge;
    if (!edges.read(e, edge)) return kNoKey;
    if (weights[e] >= 0) return bit_cast<uint64_t>(weights[e]) & low_bits(63);
    bad.report_real(weights[e]);
    // Keeps its sign and kind, so that the order skips it too.
    ranks[e] = weights[e] < 0 ? bit_cast<uint32_t>(static_cast<float>(weights[e])) | 1 : ~0u;
    return kNoKey;
  });
  ex.scan(
      sorted.size, [=] JG_DEVICE(int64_t p) -> int64_t { return sorted.starts_run(p); },
      [=] JG_DEVICE(int64_t p, int64_t before, int64_t is_first) {
        if (p + 32 < sorted.size.get()) prefetch(ranks + sorted.index(p + 32));
        ranks[sorted.index(p)] = static_cast<uint32_t>(before + is_first);
      },
      [] JG_DEVICE(int64_t) {});
  return ranks;
}

template <class Id>
EdgeOrder<Id> read_order(Executor& ex, Item& item) {
  const EdgeList<Id> edges = read_edges<Id>(item);
  if (edges.size >= kInfinityBits || edges.sender_ids.size > INT32_MAX) {
    throw BadArgument("the graph must have fewer than 2.1 billion nodes and edges; split it");
  }
  const FaultMessage bad_weight{"weights holds {real}; weights must be zero or more", ""};
  const uint32_t* weights =
      item.call.width("weights") == 8
          ? rank_weights(ex, edges, item.in<double>("weights").data, item.fault(bad_weight))
          : item.in<uint32_t>("weights").data;
  const Random* random = fork_key(ex, item.in<uint32_t>("key"), 0, 2);
  return {edges, weights, item.fault(bad_weight), random};
}

template <class Id>
void matching(Executor& ex, Item& item) {
  const EdgeOrder<Id> order = read_order<Id>(ex, item);
  const Span<const bool> present = item.in<bool>("node_mask");
  const Span<Id> labels = item.out<Id>("labels"), members = item.out<Id>("members");
  Id* count = item.out<Id>("count").data;
  const Capacity capacity = item.capacity("max_clusters", members.size);
  const bool relabel = item.call.flag("relabel");
  const Id nodes = static_cast<Id>(labels.size), padding = static_cast<Id>(members.size);

  uint32_t* partners = ex.scratch<uint32_t>(nodes);
  match_greedily(ex, order, partners);

  fill(ex, members.data, members.size, nodes);
  Id* led = ex.scratch<Id>(nodes);
  fill(ex, led, nodes, padding);
  const auto* is_present = reinterpret_cast<const uint8_t*>(present.data);
  ex.compact(
      nodes,
      [=] JG_DEVICE(int64_t v) -> bool { return is_present[v] & (partners[v] >= uint32_t(v)); },
      [=] JG_DEVICE(int64_t v, int64_t before) {
        const int64_t label = relabel ? before : v;
        if (label < padding) led[v] = static_cast<Id>(label), members[label] = static_cast<Id>(v);
      },
      [=] JG_DEVICE(int64_t clusters) {
        *count = static_cast<Id>(clusters);
        capacity.fit(clusters, kNeededNodes);
      });
  ex.for_each(nodes,
              [=] JG_DEVICE(int64_t v) { labels[v] = led[std::min<int64_t>(v, partners[v])]; });
}

const Kernel kernel("matching", "senders", matching<int32_t>, matching<int64_t>);

}  // namespace
}  // namespace jg
