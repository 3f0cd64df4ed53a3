// The ways to pick a seed's edges. draw_edges.h says what a picker has.
#pragma once

#include "core/edge_values.h"
#include "core/race.h"
#include "core/subset.h"
#include "core/weighted.h"
#include "ops/draw_edges.h"

namespace jg {

// Its cost does not depend on a row's length.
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
  JG_INLINE void pick(int64_t slot, Row row, int64_t room, int64_t* out) const {
    const Random random = stream->fork(slot);
    if (!replace) return choose_subset(random, row.begin, row.degree, room, out);
    for (int64_t j = 0; j < room; ++j) out[j] = row.begin + random.below(j, row.degree);
  }
};

// Cuts a row that is in order of time down to the edges before its seed's time.
template <class Id>
struct Past {
  Numbers edge_times;  // By position.
  Numbers times;       // By owner.
  const Id* owners;    // By slot.

  JG_INLINE Row operator()(int64_t slot, Row row) const {
    if (!edge_times.given()) return row;
    const int64_t owner = owners[slot];
    if (!row.degree || !in_range(owner, times.words.size)) return {0, 0};
    const bool integral = edge_times.integral && times.integral;
    const auto earlier = [&](int64_t p) {
      return integral ? edge_times.words[p] < times.words[owner] : edge_times[p] < times[owner];
    };
    int64_t p = row.begin;
    for (int64_t n = row.degree; n > 1; n -= n / 2) p += earlier(p + n / 2) * (n / 2);
    return {row.begin, p + earlier(p) - row.begin};
  }
};

// The random bits of each edge in a race. In layer-neighbor sampling (LABOR; Balin and Çatalyürek,
// 2023) they belong to the neighbor, so seeds tend to agree on whom they draw. An edge that may
// repeat a neighbor keeps bits of its own: those of one row are then independent, and its draws
// have the usual distribution.
template <class Id>
struct RaceBits {
  static constexpr int kFilterWords = 32;

  Random own, shared;
  int64_t begin;
  const Id* neighbors;  // Null if no bits are shared.
  uint64_t* seen;       // A cleared Bloom filter, or null for a sorted row.

  JG_INLINE uint64_t operator()(int64_t p) const {
    if (!neighbors) return own.bits(p - begin);
    const Id neighbor = neighbors[p];
    bool repeat = p > begin && neighbors[p - 1] == neighbor;
    if (seen) {
      const uint32_t hash = mix32(static_cast<uint32_t>(neighbor));
      const uint64_t marks = uint64_t{1} << (hash >> 26) | uint64_t{1} << (hash >> 20 & 63);
      repeat = (seen[hash % kFilterWords] & marks) == marks;
      seen[hash % kFilterWords] |= marks;
    }
    return repeat ? own.bits(p - begin) : shared.bits(neighbor);
  }
};

// Picks with any mix of weights, excluded edges, times and shared draws. Shared draws, and weights
// that have no table, cost O(degree) a seed. Times and the table cost O(log degree).
template <class Id>
struct SelectivePicker {
  static constexpr int kLongestShortRow = 256, kFew = LowestWords::kLongestList;

  EdgeWeights<Id> weights;
  Past<Id> past;
  bool sorted, recent, replace;
  const Random* stream = nullptr;
  const Random* shared = nullptr;  // Null unless seeds share their draws.
  int64_t most = 0;

  // Counting would read the weights a second time, so a few edges are drawn in its place and kept
  // here, `most` for each seed from `*first_slot` on.
  int64_t* early = nullptr;
  const int64_t* first_slot = nullptr;

  bool is_uniform() const { return weights.all_one() && !past.edge_times.given() && !shared; }
  int64_t cost(Stage stage) const {
    const bool draws_now = (stage == Stage::kCount) == (early != nullptr);
    return weights.all_one() && !shared ? 4 : draws_now && has_odds() ? 400 : 40;
  }

  JG_INLINE Row narrow(int64_t slot, Row row) const { return past(slot, row); }

  JG_INLINE void expect(Row row, Stage stage) const {
    const Rows<Id>& rows = weights.rows;
    if (stage == Stage::kNarrow) {
      for (int quarter = 1; past.edge_times.given() && quarter < 4; ++quarter) {
        prefetch(past.edge_times.words.address(row.begin + row.degree * quarter / 4));
      }
    } else if (stage == Stage::kCount || !early) {
      // A fixed number of fetches, some of them the same, costs less than a mispredicted loop.
      const bool reads_ids = rows.edge_ids.given && (!weights.all_one() && !uses_table());
      for (int line = 0; line < 4; ++line) {
        const int64_t p = row.begin + std::min<int64_t>(16 * line, row.degree);
        if (reads_ids) prefetch(rows.edge_ids.address(p));
        if (uses_table()) prefetch(weights.thresholds.shares + p);
        if (shared) prefetch(rows.indices.data + p);
      }
    }
  }

  JG_INLINE void expect_next(Row row, Stage stage) const {
    if (stage == Stage::kPick && early) return;
    const bool whole = stage == Stage::kPick || early || most < 0;
    if (!uses_table() || (!replace && row.degree <= most)) {
      weights.expect(row.begin, whole ? row.degree : std::min(row.degree, replace ? 1 : most));
    }
  }

  void prepare(Executor& ex, Window frontier, const Row* rows) {
    if (!in_range(most - 1, kFew) || (weights.all_one() && !shared)) return;
    early = ex.scratch<int64_t>(frontier.size.bound * most);
    first_slot = frontier.begin;
    if (races_in_legs({0, weights.rows.indices.size})) run_legs(ex, frontier, rows);
  }

  JG_INLINE int64_t count(int64_t slot, Row row) const {
    if (early) return draw(slot, row, most, kept(slot));
    if (weights.all_one()) return uniform().count(slot, row);
    const int64_t enough = most < 0 ? row.degree : replace ? std::min<int64_t>(most, 1) : most;
    int64_t found = 0;
    for (int64_t p = row.begin; p < row.end() && found < enough; ++p) found += weights(p) > 0;
    return uniform().count(slot, {0, found});
  }

  JG_INLINE bool takes_all(Row row, int64_t count) const {
    return !recent && (most < 0 || !replace) && count == row.degree;
  }

  JG_INLINE void pick(int64_t slot, Row row, int64_t room, int64_t* out) const {
    if (early) {
      for (int64_t j = 0; j < room; ++j) out[j] = kept(slot)[j];
    } else if (room) {
      draw(slot, row, room, out);
    }
  }

  JG_INLINE UniformPicker uniform() const { return {stream, most, replace}; }
  JG_INLINE bool has_odds() const { return weights.values.given || shared; }
  JG_INLINE bool uses_table() const { return weights.thresholds.shares && !shared; }
  JG_INLINE int64_t* kept(int64_t slot) const { return early + (slot - *first_slot) * most; }

  // Writes up to `room` positions, and returns how many.
  JG_INLINE int64_t draw(int64_t slot, Row row, int64_t room, int64_t* out) const {
    if (recent || most < 0 || row.degree <= (replace ? 0 : most)) {
      return take_in_order(row, room, out);
    }
    if (races_in_legs(row)) return end_race(row, {reinterpret_cast<uint64_t*>(out), room});
    if (!has_odds() && (room == most || weights.all_one())) {
      // A uniform draw that happens to avoid the excluded edges is uniform over the others.
      uniform().pick(slot, row, room, out);
      bool allowed = true;
      for (int64_t j = 0; !weights.all_one() && j < room; ++j) allowed &= weights(out[j]) > 0;
      if (allowed) return room;
    }
    const Random random = stream->fork(slot).aside();
    DistinctDraws draws{row, out};
    if (weights.values.given && !shared && (replace || most <= kFew)) {
      guess(random.aside(), room, draws);
      if (draws.found == room) return room;
    }
    if (replace) {
      const int64_t found = draws.found;
      return found + draw_with_replacement(random, row, weights, room - found, out + found);
    }

    uint64_t seen[RaceBits<Id>::kFilterWords];
    const bool filtered = shared && !sorted && row.degree <= kLongestShortRow;
    for (int i = 0; filtered && i < RaceBits<Id>::kFilterWords; ++i) seen[i] = 0;
    int64_t finishers[kFew];
    const LowestWords leaders{reinterpret_cast<uint64_t*>(draws.found ? finishers : out), room};
    leaders.clear();
    race(slot, row, 0, row.degree, filtered ? seen : nullptr, leaders);
    const int64_t finished = end_race(row, leaders);
    if (!draws.found) return finished;
    for (int64_t i = 0; i < finished && draws.found < room; ++i) draws.add(finishers[i]);
    return draws.found;
  }

  // Independent draws, less those that will not do, are the fastest way unless too many will not.
  JG_INLINE void guess(Random random, int64_t room, DistinctDraws& draws) const {
    const Row row = draws.row;
    if (uses_table()) {
      for (int64_t nth = 0; nth < 4 * room && draws.found < room; ++nth) {
        const int64_t p = weights.thresholds.draw(random, nth, row);
        if (p == row.end() || (weights.excluded.slots && weights(p) == 0)) continue;
        replace ? void(draws.out[draws.found++] = p) : draws.add(p);
      }
    } else if (RunningSums sums; !replace && row.degree <= kLongestShortRow) {
      if (!sums.add_up(row, weights)) return;
      int64_t tries = 4 * room;
      sums.draw(random, weights, [&](int64_t p) {
        draws.add(p);
        return draws.found < room && --tries;
      });
    }
  }

  // An unsorted row shares bits only if it has a filter, in `seen`, to tell which edges may.
  template <class Leaders>
  JG_INLINE void race(int64_t slot, Row row, int64_t begin, int64_t end, uint64_t* seen,
                      const Leaders& leaders) const {
    const Id* neighbors = shared && (sorted || seen) ? weights.rows.indices.data : nullptr;
    const RaceBits<Id> bits{stream->fork(slot).aside(), shared ? *shared : Random{}, row.begin,
                            neighbors, seen};
    if (weights.all_one()) {
      run_race<EqualFinishTime>(row, begin, end, bits, [](int64_t) { return 1.0; }, leaders);
    } else {
      run_race<FinishTime>(row, begin, end, bits, weights, leaders);
    }
  }

  // A hub's race is split into legs for many threads, so that the others do not wait for one.
  JG_INLINE bool races_in_legs(Row row) const {
    static_assert(4 * Executor::kLeg >= kLongestShortRow);
    return row.degree > 4 * Executor::kLeg && early && has_odds() && !uses_table() && !replace;
  }

  void run_legs(Executor& ex, Window frontier, const Row* rows) const {
    constexpr int kLeg = Executor::kLeg;
    const SelectivePicker picker = *this;
    const Count seeds = frontier.size;
    const auto words = [=] JG_DEVICE(int64_t i) -> uint64_t* {
      return reinterpret_cast<uint64_t*>(picker.early + i * picker.most);
    };
    int64_t* first_legs = ex.scratch<int64_t>(seeds.bound + 1);
    int64_t* legs = ex.scratch<int64_t>(1);
    ex.scan(
        seeds,
        [=] JG_DEVICE(int64_t i) -> int64_t {
          return picker.races_in_legs(rows[i]) ? divide_up(rows[i].degree, kLeg) : 0;
        },
        [=] JG_DEVICE(int64_t i, int64_t before, int64_t own) {
          first_legs[i] = before;
          if (own) LowestWords{words(i), picker.most}.clear();
        },
        [=] JG_DEVICE(int64_t total) { *legs = first_legs[seeds.get()] = total; });
    const int64_t most_legs = seeds.bound * (weights.rows.indices.size / kLeg + 1);
    for_each_in_segments(
        ex, first_legs, seeds, Count(most_legs, legs),
        [=] JG_DEVICE(int64_t i, int64_t leg, int64_t) {
          picker.race(*frontier.begin + i, rows[i], leg * kLeg,
                      std::min((leg + 1) * kLeg, rows[i].degree), nullptr,
                      SharedLowestWords{words(i), picker.most});
        },
        6 * kLeg);
  }

  // The first edges that may be drawn, or under `recent` the last, newest first.
  JG_INLINE int64_t take_in_order(Row row, int64_t room, int64_t* out) const {
    int64_t found = 0;
    for (int64_t i = 0; i < row.degree && found < room; ++i) {
      const int64_t p = recent ? row.end() - 1 - i : row.begin + i;
      out[found] = p;
      found += weights.all_one() || weights(p) > 0;
    }
    return found;
  }
};

}  // namespace jg
