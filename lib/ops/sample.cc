// Neighbor sampling (Hamilton, Ying and Leskovec, 2017). Each hop draws edges for the nodes that
// the hop before it found, and numbers the new neighbors. A call costs O(sample), not O(graph).

#include "core/subset.h"
#include "ops/operands.h"
#include "ops/sampled_edges.h"
#include "relabeler.h"

namespace jg {
namespace {

struct UniformPicker {
  const Random* stream;
  int64_t most;
  bool replace;

  JG_INLINE int64_t count(int64_t, Row row) const {
    if (most < 0) return row.degree;
    return replace && row.degree ? most : std::min(most, row.degree);
  }
  JG_INLINE bool takes_all(Row row, int64_t count) const {
    return most < 0 || (!replace && count == row.degree);
  }
  JG_INLINE void pick(int64_t slot, Row row, int64_t count, int64_t room, int64_t* out) const {
    const Random random = stream->fork(slot);
    if (!replace) return choose_subset(random, row.begin, row.degree, count, room, out);
    for (int64_t j = 0; j < room; ++j) out[j] = row.begin + random.below(j, row.degree);
  }
};

// What exists before the first hop.
struct Origin {
  int64_t zero, seeds, known;
  EdgeTally tally;
};

// Copies the seeds to `nodes` with bad ones as padding. When they are the nodes of an earlier
// block, its status says how many slots they use, and the rest are free again.
template <class Id>
const Origin* place_seeds(Executor& ex, Item& item, int64_t num_rows, Id* nodes, bool listed) {
  const Ids seeds = item.in_ids("seeds");
  const IdSpace ids = item.id_space("seeds", num_rows);
  const Span<bool> mask = item.out<bool>("seed_mask");
  const int32_t* earlier = item.call.integer("hop") ? item.in<int32_t>("status").data : nullptr;
  Origin* origin = ex.scratch<Origin>(1);
  ex.for_each(seeds.size + 1, [=] JG_HD(int64_t i) {
    if (i < seeds.size) {
      mask[i] = ids.real(seeds[i]);
      nodes[i] = static_cast<Id>(mask[i] ? seeds[i] : num_rows);
    } else {
      const int64_t used = earlier ? std::clamp<int64_t>(earlier[kNeededNodes], 0, i) : i;
      *origin = {0, used, listed ? used : 0, {}};
    }
  });
  return origin;
}

template <class Id>
void sample(Executor& ex, Item& item) {
  const Call& call = item.call;
  const Rows<Id> rows = read_rows<Id>(item);
  const Span<const int64_t> fanouts = call.integers("fanouts");
  const bool bipartite = call.flag("bipartite");
  const int64_t num_seeds = item.in_ids("seeds").size;
  const Span<Id> nodes = item.out<Id>("node_ids");
  Id* seeds = bipartite ? ex.scratch<Id>(num_seeds) : nodes.data;
  const Origin* origin = place_seeds(ex, item, rows.num_rows, seeds, !bipartite);

  const Span<Id> neighbors = item.out<Id>("neighbors");
  const Capacity edge_room = item.capacity("max_edges", neighbors.size);
  const Capacity node_room = item.capacity("max_nodes", nodes.size);
  const SampledEdges<Id> edges{neighbors.data, item.out<Id>("owners").data,
                               item.out_ids("edge_ids"), edge_room,
                               edge_room.fault.status + kNeededEdges};

  const Random* streams = fork_key(ex, item.in<uint32_t>("key"), call.integer("hop"), fanouts.size);
  Relabeler<Id> relabeler(ex, rows.num_neighbors, num_seeds + neighbors.size);
  Window frontier{&origin->zero, Count(num_seeds, &origin->seeds)};
  if (!bipartite) relabeler.pin(seeds, frontier.size);
  const int64_t* known = &origin->known;
  Hop hop{&origin->tally, frontier, nullptr};
  for (int64_t h = 0; h < fanouts.size; ++h) {
    const UniformPicker picker{streams + h, fanouts[h], call.flag("replace")};
    hop = draw_edges(ex, rows, seeds, frontier, picker, edges, hop.tally);
    const int64_t* total = relabeler.extend(edges.neighbors, hop.edges, nodes, known);
    if (call.flag("sort")) sort_rows(ex, edges, hop, frontier.size);
    if (h + 1 < fanouts.size) {
      int64_t* found = ex.scratch<int64_t>(1);
      once(ex,
           [=] JG_HD() { *found = std::max<int64_t>(std::min(*total, nodes.size) - *known, 0); });
      frontier = {known, Count(std::min(hop.edges.size.bound, nodes.size), found)};
    }
    known = total;
  }

  const int64_t* written = &hop.tally->written;
  const bool tight = call.flag("tight");
  if (tight) written = drop_unlisted(ex, edges, written, known, nodes.size);
  pad_edges(ex, edges, written, nodes.size, bipartite ? num_seeds : nodes.size, rows.num_edge_ids);

  const Ids indptr = item.out_ids("indptr");
  if (indptr.given && tight) {
    const auto owner = [=] JG_HD(int64_t e) -> int64_t { return edges.seeds[e]; };
    find_row_offsets(ex, Count(neighbors.size, written), owner, indptr.size, indptr);
  } else if (indptr.given) {
    const int64_t* starts = hop.starts;
    ex.for_each(indptr.size,
                [=] JG_HD(int64_t i) { indptr.set(i, starts[std::min(i, origin->seeds)]); });
  }

  const Span<bool> node_mask = item.out<bool>("node_mask");
  const Id padding = static_cast<Id>(rows.num_neighbors);
  ex.for_each_range(nodes.size + 1, [=] JG_HD(int64_t begin, int64_t end) {
    if (end > nodes.size) node_room.fit(*known, kNeededNodes), --end;
    for (int64_t v = std::max(begin, *known); v < end; ++v) nodes[v] = padding;
    for (int64_t v = begin; v < end; ++v) node_mask[v] = nodes[v] != padding;
  });
}

const Kernel kernel("sample", "indices", sample<int32_t>, sample<int64_t>);

}  // namespace
}  // namespace jg
