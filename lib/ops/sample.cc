// Neighbor sampling (Hamilton, Ying and Leskovec, 2017). Each hop draws edges for the nodes that
// the hop before it found, and numbers the new neighbors. A call never costs O(graph).
//
// A graph is a list of relations between types of node. A plain one has one of each, and a
// bipartite one has two types. The buffers of the i-th relation or type have the suffix `_i`.

#include "ops/edge_weights.h"
#include "ops/operands.h"
#include "ops/pickers.h"
#include "ops/sampled_edges.h"
#include "ops/sampled_nodes.h"

namespace jg {
namespace {

std::string suffix(int64_t i) { return i ? std::string(1, '_').append(std::to_string(i)) : ""; }

// How messages name the part of an argument that belongs to the i-th relation or type.
std::string_view argument(const Call& call, const char* name, int64_t i) {
  return call.flag("typed") ? call.text(std::string(name) + "_name" + suffix(i)) : name;
}

template <class Id>
struct Relation {
  SampledNodes<Id>*seeds, *neighbors;
  SelectivePicker<Id> picker;
  SampledEdges<Id> edges;
  Hop hop;
};

IdSet read_excluded(Executor& ex, Item& item, int64_t r, int64_t edge_slots) {
  const Ids ids = item.in_ids("exclude" + suffix(r));
  if (!ids.size) return {};
  const IdSpace space = item.id_space(argument(item.call, "exclude", r), edge_slots);
  // Nearly every search misses, and in a sparse table it does so at the first slot.
  const int64_t most = std::min(ids.size, edge_slots) + 1;
  const int bits = bits_for(std::max(2 * most, std::min<int64_t>(16 * most, 1 << 16)));
  const IdSet set{ex.scratch<int64_t>(int64_t{1} << bits), bits};
  fill(ex, set.slots, int64_t{1} << bits, IdSet::kEmpty);
  ex.for_each(
      ids.size,
      [=] JG_DEVICE(int64_t i) {
        if (space.real(ids[i])) set.insert(ids[i]);
      },
      8);
  return set;
}

template <class Id>
SampledNodes<Id> read_type(Executor& ex, Item& item, int64_t t) {
  const Call& call = item.call;
  const std::string tag = suffix(t);
  const Ids seeds = item.in_ids("seeds" + tag);
  SampledNodes<Id> nodes{item.out<Id>("node_ids" + tag), item.out<Id>("owners" + tag),
                         call.integers("type_sizes")[t], call.integer("num_owners"), seeds.size};
  const int32_t* used = nullptr;
  if (call.integer("hop")) {
    used = call.flag("typed") ? item.in<int32_t>("needed").data + t
                              : item.in<int32_t>("status").data + kNeededNodes;
  }
  nodes.place_seeds(ex, seeds, item.id_space(argument(call, "seeds", t), nodes.num_ids),
                    item.in_ids("owners" + tag), used, item.out<bool>("seed_mask" + tag));
  return nodes;
}

// Reports a real seed whose time is not a number.
template <class Id>
void check_times(Executor& ex, Item& item, Numbers times, const SampledNodes<Id>& nodes) {
  if (!times.given() || times.integral || item.call.integer("hop")) return;
  const Fault bad = item.fault({"times holds {real}; give each seed a time", ""});
  const Id* owners = nodes.owners.data;
  ex.for_each(nodes.num_seeds, [=] JG_DEVICE(int64_t i) {
    if (!in_range(owners[i], times.words.size)) return;
    if (times[owners[i]] != times[owners[i]]) bad.report_real(times[owners[i]]);
  });
}

template <class Id>
Relation<Id> read_relation(Executor& ex, Item& item, int64_t r, Numbers times,
                           std::vector<SampledNodes<Id>>& types) {
  const Call& call = item.call;
  const std::string tag = suffix(r);
  SampledNodes<Id>* seeds = &types[call.integers("row_types")[r]];
  const Rows<Id> rows = read_rows<Id>(item, tag);
  EdgeWeights<Id> weights = read_weights(item, rows, tag, argument(call, "weights", r));
  weights.excluded = read_excluded(ex, item, r, rows.num_edge_ids);
  const Numbers edge_times{item.in_ids("edge_times" + tag), call.integers("integral")[r] != 0};
  const Past<Id> past{edge_times, times, seeds->owners.data};
  const bool sorted = call.integers("sorted")[r];
  const bool recent = call.text("strategy") == "recent" && edge_times.given();

  const Span<Id> neighbors = item.out<Id>("neighbors" + tag);
  const Capacity room = item.capacity(argument(call, "max_edges", r), neighbors.size);
  int32_t* needed = call.flag("typed") ? item.out<int32_t>("needed").data + types.size() + r
                                       : room.fault.status + kNeededEdges;
  Id* seed_slots = item.out<Id>("seed_slots" + tag).data;
  const SampledEdges<Id> edges{neighbors.data, seed_slots, item.out_ids("edge_ids" + tag), room,
                               needed};
  const SelectivePicker<Id> picker{weights, past, sorted, recent, call.flag("replace")};
  const Hop start{&seeds->origin->tally, seeds->frontier, nullptr};
  return {seeds, &types[call.integers("neighbor_types")[r]], picker, edges, start};
}

template <class Id>
void take_hop(Executor& ex, Relation<Id>& relation, bool sort) {
  SelectivePicker<Id>& picker = relation.picker;
  const SampledNodes<Id>& seeds = *relation.seeds;
  const auto follow = [&](Id* neighbors, int64_t n) {
    relation.neighbors->begin_early(neighbors, n);
  };
  const auto draw = [&](const auto& chosen) {
    return draw_edges(ex, picker.weights.rows, seeds.ids.data, seeds.frontier, chosen,
                      relation.edges, relation.hop.tally, follow);
  };
  relation.hop = picker.is_uniform() ? draw(picker.uniform()) : draw(picker);
  relation.neighbors->add(ex, relation.edges, relation.hop.edges, seeds.owners.data);
  if (!sort) return;
  sort_edges(ex, relation.edges, relation.hop, seeds.frontier.size, picker.most,
             picker.weights.rows.num_edge_ids);
}

// `tight` says that some neighbors might have found no room.
template <class Id>
void finish_edges(Executor& ex, const Relation<Id>& relation, bool tight, Ids indptr) {
  const SampledEdges<Id> edges = relation.edges;
  const int64_t node_slots = relation.neighbors->ids.size;
  const int64_t* written = &relation.hop.tally->written;
  const Survivors* left =
      tight ? drop_unlisted(ex, edges, written, relation.neighbors->known, node_slots) : nullptr;
  if (left) written = &left->edges;
  pad_edges(ex, edges, written, node_slots, relation.seeds->ids.size,
            relation.picker.weights.rows.num_edge_ids, indptr, relation.hop.starts,
            &relation.seeds->origin->seeds);
  if (!left || !indptr.given) return;
  const auto seed = [=] JG_DEVICE(int64_t e) -> int64_t { return edges.seeds[e]; };
  find_row_offsets(ex, Count(edges.capacity.size, written), seed,
                   Count(indptr.size, &left->stale_offsets), indptr);
}

template <class Id>
void sample(Executor& ex, Item& item) {
  const Call& call = item.call;
  const Span<const int64_t> fanouts = call.integers("fanouts");  // By hop, then by relation.
  const Span<const int64_t> neighbor_types = call.integers("neighbor_types");
  const int64_t num_types = call.integers("type_sizes").size, num_relations = neighbor_types.size;
  const int64_t hops = fanouts.size / num_relations, first_hop = call.integer("hop");
  const Numbers times{item.in_ids("times"), call.flag("integral_times")};

  std::vector<SampledNodes<Id>> types;
  std::vector<Relation<Id>> relations;
  std::vector<int64_t> arriving(num_types, -1);
  for (int64_t t = 0; t < num_types; ++t) {
    types.push_back(read_type<Id>(ex, item, t));
    check_times(ex, item, times, types[t]);
  }
  for (int64_t r = 0; r < num_relations; ++r) {
    relations.push_back(read_relation(ex, item, r, times, types));
    int64_t& edges = arriving[neighbor_types[r]];
    edges = std::max<int64_t>(edges, 0) + relations[r].edges.capacity.size;
  }
  for (int64_t t = 0; t < num_types; ++t) {
    if (arriving[t] >= 0) types[t].expect(ex, arriving[t]);
  }

  constexpr int64_t kFirstSharedStream = int64_t{1} << 40;
  const Span<const uint32_t> key = item.in<uint32_t>("key");
  const Random* streams = fork_key(ex, key, first_hop * num_relations, fanouts.size);
  const Random* shared =
      call.text("strategy") == "labor"
          ? fork_key(ex, key, kFirstSharedStream + first_hop * num_types, hops * num_types)
          : nullptr;
  for (int64_t h = 0; h < hops; ++h) {
    for (int64_t t = 0; h && t < num_types; ++t) types[t].next_hop(ex);
    for (int64_t r = 0; r < num_relations; ++r) {
      SelectivePicker<Id>& picker = relations[r].picker;
      picker.most = fanouts[h * num_relations + r];
      picker.stream = streams + h * num_relations + r;
      picker.shared = shared ? shared + h * num_types + neighbor_types[r] : nullptr;
      if (h && (picker.most == 0 || relations[r].seeds->frontier.size.bound == 0)) continue;
      take_hop(ex, relations[r], call.flag("sort"));
    }
  }

  for (int64_t r = 0; r < num_relations; ++r) {
    const bool tight = call.integers("tight")[neighbor_types[r]];
    finish_edges(ex, relations[r], tight, item.out_ids("indptr" + suffix(r)));
  }
  // A bipartite graph's neighbors are its last type, so the status is left with their need.
  for (int64_t t = 0; t < num_types; ++t) {
    const Capacity room = item.capacity(argument(call, "max_nodes", t), types[t].ids.size);
    int32_t* needed = call.flag("typed") ? item.out<int32_t>("needed").data + t
                                         : room.fault.status + kNeededNodes;
    types[t].pad(ex, room, needed, item.out<bool>("node_mask" + suffix(t)));
  }
}

const Kernel kernel("sample", "indices", sample<int32_t>, sample<int64_t>);

}  // namespace
}  // namespace jg
