// A sample's nodes of one type: the seeds, and then new nodes in order of first appearance.
#pragma once

#include <memory>

#include "ops/draw_edges.h"
#include "relabeler.h"

namespace jg {

// What exists before the first hop.
struct Origin {
  int64_t zero, seeds;
  EdgeTally tally;
};

// In a disjoint sample a node is listed once for each owner that reaches it, so what gets a label
// is the pair of the two.
template <class Id>
struct SampledNodes {
  Span<Id> ids;
  Span<Id> owners;  // Given only in a disjoint sample.
  int64_t num_ids, num_owners, num_seeds;

  const Origin* origin = nullptr;
  const int64_t* known = nullptr;  // How many slots are needed so far.
  Window frontier{nullptr, 0};     // The slots that this hop expands.
  const int64_t* hop_begin = nullptr;
  int64_t hop_bound = 0;

  std::unique_ptr<Relabeler<Id>> by_id = nullptr;
  std::unique_ptr<Relabeler<int64_t>> by_pair = nullptr;
  int64_t* pairs = nullptr;

  // Copies the seeds, with bad ones as padding. When they are the nodes of an earlier block,
  // `*used` says how many slots they take, and the rest are free again.
  void place_seeds(Executor& ex, Ids seeds, IdSpace space, Ids seed_owners, const int32_t* used,
                   Span<bool> mask) {
    const Span<Id> ids = this->ids, owners = this->owners;
    const int64_t nobody = num_owners;
    Origin* start = ex.scratch<Origin>(1);
    ex.for_each(seeds.size + 1, [=] JG_DEVICE(int64_t i) {
      if (i < seeds.size) {
        mask[i] = space.real(seeds[i]);
        ids[i] = static_cast<Id>(mask[i] ? seeds[i] : space.size);
        if (owners.given) owners[i] = static_cast<Id>(mask[i] ? seed_owners[i] : nobody);
      } else {
        *start = {0, used ? std::clamp<int64_t>(*used, 0, i) : i, {}};
      }
    });
    origin = start;
    known = hop_begin = &start->seeds;
    frontier = {&start->zero, Count(num_seeds, known)};
  }

  // Makes ready for at most `edges` neighbors in all.
  void expect(Executor& ex, int64_t edges) {
    if (!owners.given) {
      by_id = std::make_unique<Relabeler<Id>>(ex, num_ids, num_seeds + edges);
      return by_id->pin(ids.data, frontier.size);
    }
    const PairKey key(num_owners, num_ids);
    if (key.bits > 62) throw BadArgument("there are too many seeds and nodes; use fewer seeds");
    by_pair =
        std::make_unique<Relabeler<int64_t>>(ex, num_owners << key.second_bits, num_seeds + edges);
    int64_t* listed = pairs = ex.scratch<int64_t>(ids.size);
    const Span<Id> ids = this->ids, owners = this->owners;
    const int64_t padding = num_ids;
    ex.for_each(frontier.size, [=] JG_DEVICE(int64_t i) {
      listed[i] = ids[i] == padding ? -1 : static_cast<int64_t>(key.pack(owners[i], ids[i]));
    });
    by_pair->pin(listed, frontier.size);
  }

  void begin_early(Id* neighbors, int64_t n) {
    if (by_id) by_id->begin_early(neighbors, n, ids, known);
  }

  // Replaces the neighbors of the edges in `added` by their slots, and lists the new ones.
  void add(Executor& ex, const SampledEdges<Id>& edges, Window added, const Id* seed_owners) {
    hop_bound += added.size.bound;
    if (!owners.given) {
      known = by_id->extend(edges.neighbors, added, ids, known);
      return;
    }
    const PairKey key(num_owners, num_ids);
    const Span<Id> ids = this->ids, owners = this->owners;
    const int64_t padding = num_ids;
    int64_t* labels = ex.scratch<int64_t>(added.size.bound);
    ex.for_each(added.size, [=] JG_DEVICE(int64_t i) {
      const int64_t e = *added.begin + i, neighbor = edges.neighbors[e];
      const int64_t pair = key.pack(seed_owners[edges.seeds[e]], neighbor);
      labels[i] = neighbor == padding ? -1 : pair;
    });
    const int64_t *before = known, *listed = pairs, room = ids.size;
    const int64_t* after = by_pair->extend(labels, {&origin->zero, added.size},
                                           Span<int64_t>{pairs, room, true}, before);
    ex.for_each(added.size, [=] JG_DEVICE(int64_t i) {
      edges.neighbors[*added.begin + i] = static_cast<Id>(labels[i]);
      const int64_t slot = *before + i;
      if (slot >= std::min(*after, ids.size)) return;
      ids[slot] = static_cast<Id>(key.second(listed[slot]));
      owners[slot] = static_cast<Id>(key.first(listed[slot]));
    });
    known = after;
  }

  // The nodes that this hop found become the frontier.
  void next_hop(Executor& ex) {
    int64_t* found = ex.scratch<int64_t>(1);
    const int64_t *begin = hop_begin, *end = known, room = ids.size;
    once(ex, [=] JG_DEVICE() { *found = std::max<int64_t>(std::min(*end, room) - *begin, 0); });
    frontier = {begin, Count(std::min(hop_bound, room), found)};
    hop_begin = end;
    hop_bound = 0;
  }

  void pad(Executor& ex, Capacity room, int32_t* needed, Span<bool> mask) const {
    const Span<Id> ids = this->ids, owners = this->owners;
    const int64_t* used = known;
    const Id padding = static_cast<Id>(num_ids), nobody = static_cast<Id>(num_owners);
    ex.for_each_range(ids.size + 1, [=] JG_DEVICE(int64_t begin, int64_t end) {
      if (end > ids.size) room.fit(*used, needed), --end;
      for (int64_t v = std::max(begin, *used); v < end; ++v) ids[v] = padding;
      for (int64_t v = std::max(begin, *used); owners.given && v < end; ++v) owners[v] = nobody;
      for (int64_t v = begin; v < end; ++v) mask[v] = ids[v] != padding;
    });
  }
};

}  // namespace jg
