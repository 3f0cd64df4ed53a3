// Random walks: uniform, weighted, with restarts, and node2vec's (Grover and Leskovec, 2016).
//
// A step proposes an edge, and node2vec accepts it with a chance in proportion to its bias. After
// too many refusals the step weighs its whole row instead, so no p or q can stall it. Every load
// misses the cache, so a CPU thread takes many walks in turn, each one load further.

#include "core/weighted.h"
#include "ops/edge_weights.h"
#include "ops/loops.h"
#include "ops/operands.h"

namespace jg {
namespace {

constexpr int64_t kNone = -1;

// One float of either width, or the two words of a double.
struct Parameter {
  Ids words;
  Fault fault;

  JG_INLINE double within(double low, double high, double otherwise) const {
    double value = Numbers{words}[0];
    if (words.size == 2) memcpy(&value, words.data, sizeof value);
    if (low <= value && value <= high) return value;
    fault.report_real(value);
    return otherwise;
  }
};

struct Rules {
  Random stream;
  double restart;
  double back, near, far;  // The chances of accepting each kind of edge. The largest is 1.
  bool biased;
};

const Rules* read_rules(Executor& ex, Item& item) {
  constexpr const char* kPositive = "{argument} is {real}; it must be positive and finite";
  const Parameter p{item.in_ids("p"), item.fault({kPositive, "p"})};
  const Parameter q{item.in_ids("q"), item.fault({kPositive, "q"})};
  const Parameter restart{item.in_ids("restart"),
                          item.fault({"restart is {real}; it must be in [0, 1]", ""})};
  const Span<const uint32_t> key = item.in<uint32_t>("key");
  Rules* rules = ex.scratch<Rules>(1);
  once(ex, [=] JG_HD() {
    // The limits keep a bias times a weight from vanishing.
    const auto read = [](Parameter x) {
      return std::clamp(x.within(0x1p-1074, 0x1.fffffffffffffp1023, 1), 1e-100, 1e100);
    };
    const double a = read(p), b = read(q), least = std::min(std::min(a, b), 1.0);
    *rules = {Random::from_key(key), restart.within(0, 1, 0), least / a, least, least / b,
              a != 1 || b != 1};
  });
  return rules;
}

struct Walker {
  Random stream, random;  // Of the walk, and of this step.
  int64_t walk, steps;
  int64_t node, previous;
  Row row, previous_row;
  int64_t position;  // Of the edge that is proposed, or that was last taken.
  int64_t refusals;
};

template <class Id>
struct Walks {
  EdgeWeights<Id> weights;
  const uint32_t* thresholds;  // Null without weights.
  bool sorted;
  Ids starts;
  IdSpace start_ids;
  int64_t length;
  Id* nodes;
  Ids edge_ids;
  Id* counts;

  JG_INLINE Id* path(int64_t walk) const { return nodes + walk * (length + 1); }

  JG_INLINE void finish(int64_t walk, int64_t visited) const {
    const Rows<Id>& rows = weights.rows;
    counts[walk] = static_cast<Id>(visited);
    for (int64_t i = visited; i <= length; ++i) {
      path(walk)[i] = static_cast<Id>(rows.num_rows);
      if (i) edge_ids.set(walk * length + i - 1, rows.num_edge_ids);
    }
  }

  // This and the steps below return false once the walk has ended.
  JG_INLINE bool start(const Rules& rules, Walker& w, int64_t walk) const {
    const int64_t node = starts[walk];
    if (!start_ids.real(node)) return finish(walk, 0), false;
    w = {rules.stream.fork(walk), {}, walk, 0, node, kNone, {0, 0}, {0, 0}, kNone, 0};
    path(walk)[0] = static_cast<Id>(node);
    prefetch(weights.rows.indptr.address(node));
    return true;
  }

  // Records the edge that led here, and reads the row to leave by.
  JG_INLINE bool arrive(const Rules& rules, Walker& w) const {
    const Rows<Id>& rows = weights.rows;
    if (w.steps) edge_ids.set(w.walk * length + w.steps - 1, rows.edge_id(w.position));
    w.previous_row = w.row;
    while (w.steps < length && (w.row = rows.row(w.node)).degree) {
      w.random = w.stream.fork(w.steps);
      if (rules.restart == 0 || w.random.unit(0) >= rules.restart) return true;
      if (thresholds && !thresholds[w.row.end() - 1]) break;
      edge_ids.set(w.walk * length + w.steps, rows.num_edge_ids);
      w.node = path(w.walk)[++w.steps] = path(w.walk)[0];
      w.previous = kNone;
    }
    return finish(w.walk, w.steps + 1), false;
  }

  // With weights this is only where the search will begin.
  JG_INLINE void propose(Walker& w) const {
    w.position = w.row.begin + w.random.below(2 * w.refusals + 1, w.row.degree);
    if (thresholds) prefetch(thresholds + w.position);
    prefetch(weights.rows.indices.data + w.position);
  }

  // Leaves the position at the row's end if no edge has weight.
  JG_INLINE void search_thresholds(Walker& w) const {
    const int64_t drawn = w.random.below(2 * w.refusals + 1, kWholeShare), guess = w.position;
    const auto above = [&](int64_t p) { return thresholds[p] > drawn; };
    if (above(guess)) {
      const auto passed = [&](int64_t back) { return !above(guess - 1 - back); };
      w.position -= first_nearby_where(0, guess - w.row.begin, passed);
    } else {
      w.position = first_nearby_where(guess + 1, w.row.end(), above);
    }
    prefetch(weights.rows.indices.data + w.position);
  }

  JG_INLINE double bias(const Rules& rules, const Walker& w, int64_t node) const {
    if (node == w.previous) return rules.back;
    if (rules.near == rules.far) return rules.far;
    return row_holds(weights.rows, w.previous_row, node, sorted) ? rules.near : rules.far;
  }

  JG_INLINE bool accepts(const Rules& rules, const Walker& w, int64_t node) const {
    const double drawn = w.random.unit(2 * w.refusals + 2);
    if (node != w.previous) {
      // Most draws settle it with no search of the previous row.
      if (drawn >= std::max(rules.near, rules.far)) return false;
      if (drawn < std::min(rules.near, rules.far)) return true;
    }
    return drawn < bias(rules, w, node);
  }

  JG_INLINE void draw_from_whole_row(const Rules& rules, Walker& w) const {
    const auto weight = [&](int64_t p) {
      return (thresholds ? weights(p) : 1) * bias(rules, w, weights.rows.neighbor(p));
    };
    draw_with_replacement(w.random.aside(), w.row, weight, 1, &w.position);
  }

  JG_INLINE bool decide(const Rules& rules, Walker& w) const {
    const Rows<Id>& rows = weights.rows;
    if (w.position == w.row.end()) return finish(w.walk, w.steps + 1), false;
    int64_t node = rows.neighbor(w.position);
    if (rules.biased && w.previous != kNone && !accepts(rules, w, node)) {
      // By now the refusals have cost about as much as the whole row will.
      if (++w.refusals < 8 + w.row.degree / 2) return true;
      draw_from_whole_row(rules, w);
      node = rows.neighbor(w.position);
    }
    if (node == rows.num_neighbors) return finish(w.walk, w.steps + 1), false;
    path(w.walk)[++w.steps] = static_cast<Id>(node);
    w.previous = w.node;
    w.node = node;
    w.refusals = 0;
    prefetch(rows.indptr.address(node));
    if (rows.edge_ids.given) prefetch(rows.edge_ids.address(w.position));
    return true;
  }

  JG_INLINE void run(const Rules rules, int64_t next, int64_t end) const {
    constexpr int kLanes = lanes(64);
    Walker walkers[kLanes];
    for (int busy = 0; busy || next < end;) {
      while (busy < kLanes && next < end) busy += start(rules, walkers[busy], next++);
      for (int i = 0; i < busy; ++i) {
        Walker& w = walkers[kLanes > 1 ? i : 0];  // A constant index keeps it in registers.
        if (w.refusals || arrive(rules, w)) {
          propose(w);
        } else if (--busy > i) {
          w = walkers[busy], --i;
        }
      }
      for (int i = 0; thresholds && i < busy; ++i) search_thresholds(walkers[kLanes > 1 ? i : 0]);
      for (int i = 0; i < busy; ++i) {
        Walker& w = walkers[kLanes > 1 ? i : 0];
        if (!decide(rules, w) && --busy > i) w = walkers[busy], --i;
      }
    }
  }
};

template <class Id>
void random_walk(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Span<const uint32_t> thresholds = item.in<uint32_t>("thresholds");
  const uint32_t* table = thresholds.size ? thresholds.data : nullptr;
  const Ids starts = item.in_ids("starts");
  Id *nodes = item.out<Id>("nodes").data, *counts = item.out<Id>("count").data;
  const Walks<Id> walks{read_weights(item, rows),
                        table,
                        item.call.flag("sorted"),
                        starts,
                        item.id_space("starts", rows.num_rows),
                        item.call.integer("length"),
                        nodes,
                        item.out_ids("edge_ids"),
                        counts};
  const Rules* rules = read_rules(ex, item);
  // The cost is understated, so that each range has enough walks to overlap.
  ex.for_each_range(
      starts.size, [=] JG_HD(int64_t begin, int64_t end) { walks.run(*rules, begin, end); },
      std::min<int64_t>(4 + 4 * walks.length, 200 + walks.length / 4));
}

const Kernel kernel("random_walk", "indices", random_walk<int32_t>, random_walk<int64_t>);

}  // namespace
}  // namespace jg
