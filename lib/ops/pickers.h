// The ways to pick a seed's edges. draw_edges.h says what a picker has.
#pragma once

#include "core/edge_values.h"
#include "core/race.h"
#include "core/subset.h"
#include "core/weighted.h"
#include "ops/draw_edges.h"

namespace jg {

// Costs O(fanout) a seed.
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

// Picks with any mix of weights, excluded edges, times and shared draws. Weights and shared draws
// cost O(degree) a seed, times O(log degree), and the rest O(fanout).
template <class Id>
struct SelectivePicker {
  static constexpr int kWeightsAhead = 48;
  static constexpr int kLongestShortRow = 256, kLeg = 64;

  EdgeWeights<Id> weights;
  Past<Id> past;
  bool sorted, recent, replace;
  const Random* stream = nullptr;
  const Random* shared = nullptr;  // Null unless seeds share their draws.
  int64_t most = 0, cost = 0;

  bool is_uniform() const { return weights.all_one() && !past.edge_times.given() && !shared; }
  JG_INLINE bool reads_whole_rows() const { return weights.values.given || shared; }
  JG_INLINE UniformPicker uniform() const { return {stream, most, replace}; }

  JG_INLINE Row narrow(int64_t slot, Row row) const { return past(slot, row); }

  JG_INLINE void expect(Row row, Stage stage) const {
    const Rows<Id>& rows = weights.rows;
    if (stage == Stage::kNarrow) {
      if (!past.edge_times.given()) return;
      for (int quarter = 1; quarter < 4; ++quarter) {
        prefetch(past.edge_times.words.address(row.begin + row.degree * quarter / 4));
      }
    } else if (stage == Stage::kIdsToCount) {
      if (weights.all_one() || !rows.edge_ids.given) return;
      prefetch(rows.edge_ids.address(row.begin));
      prefetch(rows.edge_ids.address(row.begin + std::min<uint64_t>(row.degree, most)));
    } else if (stage == Stage::kIdsToPick) {
      // A fixed number of fetches, some of them the same, costs less than a mispredicted loop.
      for (int line = 0; line < 5; ++line) {
        const int64_t p = row.begin + std::min<int64_t>(16 * line, row.degree);
        if (!weights.all_one() && rows.edge_ids.given) prefetch(rows.edge_ids.address(p));
        if (shared) prefetch(rows.indices.data + p);
      }
    } else if (weights.values.given) {
      if (stage == Stage::kPick && !replace && row.degree <= most) return;
      const int64_t reach = stage == Stage::kPick || most < 0 ? kWeightsAhead : replace ? 1 : most;
      for (int64_t j = 0; j < std::min(row.degree, reach); ++j) weights.expect(row.begin + j);
    }
  }

  JG_INLINE int64_t count(int64_t slot, Row row) const {
    if (weights.all_one()) return uniform().count(slot, row);
    const int64_t enough = most < 0 ? row.degree : replace ? std::min<int64_t>(most, 1) : most;
    int64_t found = 0;
    for (int64_t p = row.begin; p < row.end() && found < enough; ++p) found += weights(p) > 0;
    return uniform().count(slot, {0, found});
  }

  JG_INLINE bool takes_all(Row row, int64_t count) const {
    return !recent && (most < 0 || !replace) && count == row.degree;
  }

  JG_INLINE bool few_distinct() const {
    return reads_whole_rows() && !replace && in_range(most - 1, LowestWords::kLongestList);
  }

  // A hub's race is split into legs for many threads, so that the others do not wait for one.
  JG_INLINE bool splits_race(Row row, int64_t count) const {
    return Executor::kSplitsRows && row.degree > kLongestShortRow && count == most && few_distinct();
  }

  void prepare(Executor& ex, Picks picks) const {
    if (!Executor::kSplitsRows || !few_distinct()) return;
    const SelectivePicker picker = *this;
    const Count seeds = picks.frontier.size;
    const auto leaders = [=] JG_HD(int64_t i) -> SharedLowestWords {
      return {reinterpret_cast<uint64_t*>(picks.positions + picks.starts[i]),
              picks.starts[i + 1] - picks.starts[i]};
    };
    int64_t* first_legs = ex.scratch<int64_t>(seeds.bound + 1);
    int64_t* legs = ex.scratch<int64_t>(1);
    ex.scan(
        seeds,
        [=] JG_HD(int64_t i) -> int64_t {
          if (!picker.splits_race(picks.rows[i], picks.counts[i]) || !leaders(i).size) return 0;
          return divide_up(picks.rows[i].degree, kLeg);
        },
        [=] JG_HD(int64_t i, int64_t before, int64_t own) {
          first_legs[i] = before;
          if (own) LowestWords{leaders(i).words, leaders(i).size}.clear();
        },
        [=] JG_HD(int64_t total) { *legs = first_legs[seeds.get()] = total; });
    const int64_t most_legs = seeds.bound * (weights.rows.indices.size / kLeg + 1);
    for_each_in_segments(
        ex, first_legs, seeds, Count(most_legs, legs),
        [=] JG_HD(int64_t i, int64_t leg, int64_t) {
          const Row row = picks.rows[i];
          picker.race(*picks.frontier.begin + i, row, leg * kLeg,
                      std::min((leg + 1) * kLeg, row.degree), nullptr, leaders(i));
        },
        6 * kLeg);
  }

  JG_INLINE void pick(int64_t slot, Row row, int64_t count, int64_t room, int64_t* out) const {
    if (room == 0) return;
    if (recent || count != most) return take_in_order(row, room, out);
    if (splits_race(row, count)) return end_race(row, {reinterpret_cast<uint64_t*>(out), room});
    if (!reads_whole_rows()) {
      // A uniform draw that happens to avoid the excluded edges is uniform over the others.
      uniform().pick(slot, row, count, room, out);
      if (weights.all_one()) return;
      bool allowed = true;
      for (int64_t j = 0; j < room; ++j) allowed &= weights(out[j]) > 0;
      if (allowed) return;
    }
    const Random random = stream->fork(slot).aside();
    const auto weight = [&](int64_t p) { return weight_in_turn(row, p); };
    if (replace) return draw_with_replacement(random, row, weight, room, out);

    // Running sums are the faster way while repeats are rare. A race makes the other draws.
    int64_t found = 0, finishers[LowestWords::kLongestList];
    if (!shared && few_distinct() && row.degree <= kLongestShortRow) {
      found = draw_distinct<kLongestShortRow>(random.aside(), row, weight, room, out);
      if (found == room) return;
    }
    uint64_t seen[RaceBits<Id>::kFilterWords];
    const bool filtered = shared && !sorted && row.degree <= kLongestShortRow;
    for (int i = 0; filtered && i < RaceBits<Id>::kFilterWords; ++i) seen[i] = 0;
    const LowestWords leaders{reinterpret_cast<uint64_t*>(found ? finishers : out), room};
    leaders.clear();
    race(slot, row, 0, row.degree, filtered ? seen : nullptr, leaders);
    end_race(row, leaders);
    for (int64_t i = 0, earlier = found; earlier && found < room && i < room; ++i) {
      bool fresh = true;
      for (int64_t j = 0; j < earlier; ++j) fresh &= out[j] != finishers[i];
      out[found] = finishers[i];
      found += fresh;
    }
  }

  JG_INLINE double weight_in_turn(Row row, int64_t p) const {
    if (weights.values.given && p + kWeightsAhead < row.end()) {
      weights.expect(p + kWeightsAhead);
      if (weights.rows.edge_ids.given) prefetch(weights.rows.edge_ids.address(p + 3 * kWeightsAhead));
    }
    return weights(p);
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
      const auto weight = [&](int64_t p) { return weight_in_turn(row, p); };
      run_race<FinishTime>(row, begin, end, bits, weight, leaders);
    }
  }

  // The first edges that may be drawn, or under `recent` the last, newest first.
  JG_INLINE void take_in_order(Row row, int64_t room, int64_t* out) const {
    for (int64_t i = 0, j = 0; i < row.degree && j < room; ++i) {
      const int64_t p = recent ? row.end() - 1 - i : row.begin + i;
      out[j] = p;
      j += weights.all_one() || weights(p) > 0;
    }
  }
};

}  // namespace jg
