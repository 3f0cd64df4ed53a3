// One hop of neighbor sampling: count each seed's edges, scan, pick positions, and fetch them.
//
// A picker says which edges a seed gets. It has
//   int64_t most                                the most that a seed can get, or -1 for no bound
//   int64_t count(slot, row)                    how many the seed in `slot` gets
//   bool takes_all(row, count)                  whether those are its whole row, in order
//   void pick(slot, row, room, out)             otherwise, `room` positions: the count, unless cut
// One that looks into rows to decide also has
//   Row narrow(slot, row)                       the part of the row that the others are given
//   void prepare(ex, frontier, rows)            loops of its own, between narrowing and counting
//   void expect(row, stage)                     prefetches for a row whose turn is coming
//   void expect_next(row, stage)                and again, through what that fetched
//   int64_t cost(stage)                         nanoseconds for a seed
#pragma once

#include <functional>

#include "core/graph.h"
#include "ops/loops.h"

namespace jg {

// The edges of a sample, in slots of its node list once they are relabelled.
template <class Id>
struct SampledEdges {
  Id* neighbors;
  Id* seeds;
  Ids edge_ids;
  Capacity capacity;
  int32_t* needed;  // The status word that takes the true number of edges.
};

struct EdgeTally {
  int64_t needed, written, added;
};

struct Hop {
  const EdgeTally* tally;
  Window edges;
  const int64_t* starts;  // Where each seed's edges begin in the window, and where the last end.
};

template <class Id>
using Follow = std::type_identity_t<std::function<void(Id*, int64_t)>>;

enum class Stage { kNarrow, kCount, kPick };

template <class Picker>
constexpr bool kLooksIntoRows = requires { &Picker::narrow; };

// Finds the rows of the `n` seeds from slot `first` on, and counts their edges if that is quick.
template <class Id, class Picker>
JG_INLINE void find_rows(const Rows<Id>& rows, const Id* nodes, const Picker& picker, int64_t first,
                         int64_t n, Row* seed_rows, int64_t* counts) {
  rows.look_up(n, [=](int64_t i) { return nodes[first + i]; }, seed_rows);
  if constexpr (kLooksIntoRows<Picker>) {
    for (int64_t i = 0; i < n; ++i) {
      if (i + 8 < n) picker.expect(seed_rows[i + 8], Stage::kNarrow);
      seed_rows[i] = picker.narrow(first + i, seed_rows[i]);
    }
  } else {
    for (int64_t i = 0; i < n; ++i) counts[i] = picker.count(first + i, seed_rows[i]);
  }
}

template <class Picker>
JG_INLINE void look_ahead(const Picker& picker, const Row* rows, int64_t left, Stage stage) {
  if constexpr (kLooksIntoRows<Picker>) {
    if (left > 4) picker.expect(rows[4], stage);
    if (left > 1) picker.expect_next(rows[1], stage);
  }
}

template <class Picker>
void count_in_rows(Executor& ex, const Picker& picker, Window frontier, const Row* rows,
                   int64_t* counts) {
  ex.for_each_range(
      frontier.size,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          look_ahead(picker, rows + i, end - i, Stage::kCount);
          counts[i] = picker.count(*frontier.begin + i, rows[i]);
        }
      },
      picker.cost(Stage::kCount));
}

// Draws edges for the `frontier` slots of `nodes`, and appends them behind `before`, with their
// neighbors' original ids. `follow(neighbors, n)` may be told early that the first n are there.
template <class Id, class Picker>
Hop draw_edges(Executor& ex, const Rows<Id>& rows, const Id* nodes, Window frontier, Picker picker,
               const SampledEdges<Id>& out, const EdgeTally* before, const Follow<Id>& follow) {
  const int64_t seeds = frontier.size.bound, room = out.capacity.size;
  const bool bounded = picker.most >= 0 && (seeds == 0 || picker.most <= room / seeds);
  const int64_t bound = bounded ? seeds * picker.most : room;
  EdgeTally* after = ex.scratch<EdgeTally>(1);
  int64_t* starts = ex.scratch<int64_t>(seeds + 1);
  const Hop hop{after, {&before->written, Count(bound, &after->added)}, starts};

  const auto scope = ex.scope();
  Row* seed_rows = ex.scratch<Row>(seeds);
  int64_t* counts = ex.scratch<int64_t>(seeds);
  int64_t* positions = ex.scratch<int64_t>(bound);
  const auto find = [=] JG_DEVICE(int64_t begin, int64_t end) {
    find_rows(rows, nodes, picker, *frontier.begin + begin, end - begin, seed_rows + begin,
              counts + begin);
  };
  // On a GPU, the scan can do that, and save a launch.
  constexpr bool kScanFinds = Executor::kRangesAreItems && !kLooksIntoRows<Picker>;
  if constexpr (!kScanFinds)
    ex.for_each_range(frontier.size, find, kLooksIntoRows<Picker> ? 30 : 4);
  // The fetching is spread over threads edge by edge where rows may be long, and where a thread
  // would wait for one edge after another.
  const bool spread = picker.most < 0 || picker.most > 1024 || Executor::kRangesAreItems;
  int64_t cost = spread ? 200 : 10 + 6 * picker.most;
  if constexpr (kLooksIntoRows<Picker>) {
    picker.prepare(ex, frontier, seed_rows);
    count_in_rows(ex, picker, frontier, seed_rows, counts);
    cost += picker.cost(Stage::kPick);
  }
  ex.scan(
      frontier.size,
      [=] JG_DEVICE(int64_t i) {
        if (kScanFinds) find(i, i + 1);
        return counts[i];
      },
      [=] JG_DEVICE(int64_t i, int64_t sum, int64_t) {
        starts[i] = std::min(sum, room - before->written);
      },
      [=] JG_DEVICE(int64_t total) {
        after->needed = before->needed + total;
        after->written = out.capacity.fit(after->needed, out.needed);
        starts[frontier.size.get()] = after->added = after->written - before->written;
      });

  const auto fetch = [=] JG_DEVICE(int64_t position, int64_t e) {
    out.neighbors[e] = static_cast<Id>(rows.neighbor(position));
    out.edge_ids.set(e, rows.edge_id(position));
  };
  ex.for_each_range(
      frontier.size,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        // A batch of seeds is picked while the batch before it arrives from memory.
        constexpr int kBatch = 16;
        const int64_t base = before->written;
        int64_t fetched = starts[begin];
        for (int64_t i = begin; i < end; ++i) {
          const int64_t slot = *frontier.begin + i, first = starts[i], n = starts[i + 1] - first;
          const Row row = seed_rows[i];
          look_ahead(picker, seed_rows + i, end - i, Stage::kPick);
          const bool whole = picker.takes_all(row, counts[i]);
          if (!whole) picker.pick(slot, row, n, positions + first);
          if (spread) continue;
          for (int64_t j = 0; j < n; ++j) {
            const int64_t position = whole ? row.begin + j : positions[first + j];
            rows.prefetch_entry(positions[first + j] = position);
            out.seeds[base + first + j] = static_cast<Id>(slot);
          }
          const bool flush = i + 1 == end;
          if (!flush && (i - begin) % kBatch != kBatch - 1) continue;
          for (const int64_t ready = starts[flush ? i + 1 : i + 1 - kBatch]; fetched < ready;
               ++fetched) {
            fetch(positions[fetched], base + fetched);
          }
        }
      },
      cost,
      [&](int64_t done) {
        if (!spread) follow(out.neighbors + before->written, starts[done]);
      });
  if (!spread) return hop;
  ex.for_each_range(
      hop.edges.size,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        const int64_t base = before->written, first_slot = *frontier.begin;
        visit_segments(starts, frontier.size.get(), begin, end,
                       [&](int64_t i, int64_t j, int64_t e) {
                         const bool whole = picker.takes_all(seed_rows[i], counts[i]);
                         fetch(whole ? seed_rows[i].begin + j : positions[e], base + e);
                         out.seeds[base + e] = static_cast<Id>(first_slot + i);
                       });
      },
      2, [&](int64_t done) { follow(out.neighbors + before->written, done); });
  return hop;
}

}  // namespace jg
