// Random walks: uniform, weighted, with restarts, and node2vec's.
//
// Every load misses the cache, so a CPU thread takes many walks in turn, each one load further.
// Edge ids are looked up by a second kernel, which XLA drops if only the nodes are used.

#include "ops/edge_weights.h"
#include "ops/loops.h"
#include "ops/node2vec.h"
#include "ops/operands.h"

namespace jg {
namespace {

constexpr int64_t kNone = -1;
constexpr int kMostLanes = 64;

// One float of either width, the two words of a double, or nothing.
struct Parameter {
  Ids words;
  Fault fault;

  JG_INLINE double within(int64_t item, double low, double high, double otherwise) const {
    if (!words.given) return otherwise;
    double value = Numbers{words}[0];
    if (words.size == 2) memcpy(&value, words.data, sizeof value);
    if (low <= value && value <= high) return value;
    fault.of(item).report_real(value);
    return otherwise;
  }
};

struct Rules {
  double restart;
  Biases biases;
  bool biased;
};

const Rules* read_rules(Executor& ex, Item& item, int64_t items) {
  constexpr const char* kPositive = "{argument} is {real}; it must be positive and finite";
  const Parameter p{item.in_ids("p"), item.fault({kPositive, "p"})};
  const Parameter q{item.in_ids("q"), item.fault({kPositive, "q"})};
  const Parameter restart{item.in_ids("restart"),
                          item.fault({"restart is {real}; it must be in [0, 1]", ""})};
  Rules* rules = ex.scratch<Rules>(1);
  ex.for_each(items, [=] JG_DEVICE(int64_t i) {
    // The limits keep a bias times a weight from vanishing.
    const auto read = [=](Parameter x) {
      return std::clamp(x.within(i, 0x1p-1074, 0x1.fffffffffffffp1023, 1), 1e-100, 1e100);
    };
    const double a = read(p), b = read(q), least = std::min(std::min(a, b), 1.0);
    const Rules own{restart.within(i, 0, 1, 0), {least / a, least, least / b}, a != 1 || b != 1};
    if (i == 0) *rules = own;
  });
  return rules;
}

struct Walker {
  Random stream, random;  // Of the walk, and of this step.
  int64_t item, walk, steps;
  int64_t node, previous;
  Row row, previous_row;
  int64_t position;  // Of the edge that is proposed.
  double chance;     // That decides on it.
  int64_t refusals;
};

// The walks of one or more items of a batch, from `first_item` on, over one graph.
template <class Id>
struct Walks {
  EdgeWeights<Id> weights;
  bool sorted;
  int64_t first_item;
  Batched<const uint32_t> keys;
  BatchedIds starts;
  IdSpace start_ids;
  int64_t length;
  Id* nodes;
  Ids positions;
  Id* counts;

  JG_INLINE const uint32_t* shares() const { return weights.thresholds.shares; }
  JG_INLINE Id* path(int64_t walk) const { return nodes + walk * (length + 1); }

  JG_INLINE void finish(int64_t walk, int64_t visited) const {
    const Rows<Id>& rows = weights.rows;
    counts[walk] = static_cast<Id>(visited);
    for (int64_t i = visited; i <= length; ++i) {
      path(walk)[i] = static_cast<Id>(rows.num_rows);
      if (i) positions.set(walk * length + i - 1, kNone);
    }
  }

  // This and the steps below return false once the walk has ended.
  JG_INLINE bool start(Walker& w, int64_t walk) const {
    const int64_t item = walk / starts.first.size, nth = walk % starts.first.size;
    const int64_t node = starts[first_item + item][nth];
    const IdSpace space{start_ids.size, start_ids.fault.of(item)};
    if (!space.real(node)) return finish(walk, 0), false;
    const Random stream = Random::from_key(keys[first_item + item]).fork(nth);
    w = {stream, {}, item, walk, 0, node, kNone, {0, 0}, {0, 0}, kNone, 0, 0};
    path(walk)[0] = static_cast<Id>(node);
    prefetch_row(path(walk), length + 1);
    prefetch_row(static_cast<const char*>(positions.address(walk * length)), 4 * length);
    return true;
  }

  // Reads the row to leave by.
  JG_INLINE bool arrive(const Rules& rules, Walker& w) const {
    const Rows<Id>& rows = weights.rows;
    w.previous_row = w.row;
    while (w.steps < length && (w.row = rows.row(w.node, w.item)).degree) {
      w.random = w.stream.fork(w.steps);
      if (rules.restart == 0 || w.random.unit(0) >= rules.restart) return true;
      if (shares() && !shares()[w.row.end() - 1]) break;
      positions.set(w.walk * length + w.steps, kNone);
      w.node = path(w.walk)[++w.steps] = path(w.walk)[0];
      w.previous = kNone;
    }
    return finish(w.walk, w.steps + 1), false;
  }

  // With weights this is only where the search will begin.
  JG_INLINE void propose(const Rules& rules, Walker& w) const {
    w.position = w.row.begin + w.random.below(2 * w.refusals + 1, w.row.degree);
    if (rules.biased) w.chance = w.random.unit(2 * w.refusals + 2);
  }

  // These prefetches miss the TLB too, so they overlap only in a loop of their own.
  JG_INLINE void expect_proposals(const Walker* walkers, int begin, int end) const {
    for (int i = begin; i < end; ++i) prefetch(weights.rows.indices.data + walkers[i].position);
    for (int i = begin; shares() && i < end; ++i) prefetch(shares() + walkers[i].position);
  }

  JG_INLINE void expect_searches(const Rules& rules, const Walker* walkers, int n) const {
    int searching[overlapped(kMostLanes)], count = 0;
    for (int i = 0; i < n; ++i) {
      searching[count] = i;
      count += rules.biases.needs_search(walkers[i].chance);
    }
    const Id* indices = weights.rows.indices.data;
    for (int j = 0; j < count; ++j) {
      const Walker& w = walkers[searching[j]];
      if (w.position == w.row.end()) continue;
      const Row part = likely_part(weights.rows, w.previous_row, indices[w.position]);
      prefetch(indices + part.begin);
      prefetch(indices + part.begin + part.degree / 2);
      prefetch(indices + part.end() - 1);
    }
  }

  // Leaves the position at the row's end if no edge has weight.
  JG_INLINE void search_thresholds(Walker& w) const {
    const int64_t drawn = w.random.below(2 * w.refusals + 1, Thresholds::kWholeShare),
                  guess = w.position;
    const auto above = [&](int64_t p) { return shares()[p] > drawn; };
    if (above(guess)) {
      const auto passed = [&](int64_t back) { return !above(guess - 1 - back); };
      w.position -= first_nearby_where(0, guess - w.row.begin, passed);
    } else {
      w.position = first_nearby_where(guess + 1, w.row.end(), above);
    }
    prefetch(weights.rows.indices.data + w.position);
  }

  JG_INLINE BiasedStep<Id> biased_step(const Rules& rules, const Walker& w) const {
    return {weights, rules.biases, sorted, w.item, w.previous, w.row, w.previous_row};
  }

  JG_INLINE bool decide(const Rules& rules, Walker& w) const {
    const Rows<Id>& rows = weights.rows;
    if (w.position == w.row.end()) return finish(w.walk, w.steps + 1), false;
    int64_t node = rows.neighbor(w.position, w.item);
    if (rules.biased && w.previous != kNone && !biased_step(rules, w).accepts(w.chance, node)) {
      if (++w.refusals < 8 || w.refusals < biased_step(rules, w).most_refusals()) return true;
      w.position = biased_step(rules, w).weigh(w.random.aside(), w.position);
      node = rows.neighbor(w.position, w.item);
    }
    if (node == rows.num_neighbors) return finish(w.walk, w.steps + 1), false;
    positions.set(w.walk * length + w.steps, w.position);
    path(w.walk)[++w.steps] = static_cast<Id>(node);
    w.previous = w.node;
    w.node = node;
    w.refusals = 0;
    return true;
  }

  JG_INLINE void run(const Rules rules, int64_t next, int64_t end) const {
    constexpr int kLanes = overlapped(kMostLanes), kBurst = overlapped(16);
    Walker walkers[kLanes];
    for (int busy = 0; busy || next < end;) {
      while (busy < kLanes && next < end) busy += start(walkers[busy], next++);
      for (int i = 0; kLanes > 1 && i < busy; ++i)
        prefetch(weights.rows.indptr.address(walkers[i].node));
      for (int first = 0; first < busy; first += kBurst) {  // A longer burst loses prefetches.
        for (int i = first; i < std::min(first + kBurst, busy); ++i) {
          Walker& w = walkers[kLanes > 1 ? i : 0];  // A constant index keeps it in registers.
          if (w.refusals || arrive(rules, w)) {
            propose(rules, w);
          } else if (--busy > i) {
            w = walkers[busy], --i;
          }
        }
        if (kLanes > 1) expect_proposals(walkers, first, std::min(first + kBurst, busy));
      }
      for (int i = 0; shares() && i < busy; ++i) search_thresholds(walkers[kLanes > 1 ? i : 0]);
      if (kLanes > 1 && rules.biased && sorted) expect_searches(rules, walkers, busy);
      for (int i = 0; i < busy; ++i) {
        Walker& w = walkers[kLanes > 1 ? i : 0];
        if (!decide(rules, w) && --busy > i) w = walkers[busy], --i;
      }
    }
  }
};

template <class Id>
void walk_items(Executor& ex, Call& call, int64_t first, int64_t items) {
  Item item(call, first);
  const Rows<Id> rows = read_rows<Id>(item);
  Id *nodes = item.out<Id>("nodes").data, *counts = item.out<Id>("count").data;
  const Walks<Id> walks{read_weights(item, rows),
                        call.flag("sorted"),
                        first,
                        call.in<uint32_t>("key"),
                        call.in_ids("starts"),
                        item.id_space("starts", rows.num_rows),
                        call.integer("length"),
                        nodes,
                        item.out_ids("positions"),
                        counts};
  const Rules* rules = read_rules(ex, item, items);
  // The cost is understated, so that each range has enough walks to overlap.
  ex.for_each_range(
      items * walks.starts.first.size,
      [=] JG_DEVICE(int64_t begin, int64_t end) { walks.run(*rules, begin, end); },
      std::min<int64_t>(4 + 4 * walks.length, 200 + walks.length / 4));
}

template <class Id>
void look_up_items(Executor& ex, Call& call, int64_t first, int64_t items) {
  Item item(call, first);
  const Rows<Id> rows = read_rows<Id>(item);
  const BatchedIds positions = call.in_ids("positions");
  const Ids edge_ids = item.out_ids("edge_ids");
  const int64_t steps = positions.first.size;
  ex.for_each_range(
      items * steps,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        for (int64_t at = begin; at < end;) {
          const int64_t own_item = at / steps, base = own_item * steps;
          const Ids own = positions[first + own_item];
          const int64_t stop = std::min(std::min(end, base + steps), at + 64);
          for (int64_t i = at; rows.edge_ids.given && i < stop; ++i) {
            prefetch(rows.edge_ids.address(own[i - base]));
          }
          for (; at < stop; ++at) {
            const int64_t p = own[at - base];
            const bool real = in_range(p, rows.indices.size);
            edge_ids.set(at, real ? rows.edge_id(p, own_item) : rows.num_edge_ids);
          }
        }
      },
      6);
}

// A batch that differs only in its walks is one loop, however few of them each item has.
template <void run(Executor&, Call&, int64_t, int64_t)>
void by_graph(Executor& ex, Call& call) {
  bool one_graph = true;
  for (const Buffer& input : call.inputs()) {
    const std::string_view name = input.name;
    if (name == "key" || name == "starts" || name == "positions" || name == "status") continue;
    one_graph &= call.in_ids(name).map.runs == 0;
  }
  if (one_graph) return run(ex, call, 0, call.items());
  const int64_t steps = call.dim("positions", 0) * (call.dim("positions", 1) + 1);
  ex.for_each_task(call.items(), 500 + 4 * steps,
                   [&](Executor& own, int64_t item) { run(own, call, item, 1); });
}

const Kernel walk("random_walk", "indices", by_graph<walk_items<int32_t>>,
                  by_graph<walk_items<int64_t>>);
const Kernel look_up("walked_edges", "indices", by_graph<look_up_items<int32_t>>,
                     by_graph<look_up_items<int64_t>>);

}  // namespace
}  // namespace jg
