// The ways to pick a seed's edges. draw_edges.h says what a picker has.
#pragma once

#include "core/edge_values.h"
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

// The random bits of layer-neighbor sampling (LABOR; Balin and Çatalyürek, 2023) belong to the
// neighbor, so seeds tend to agree on whom they draw. An edge that may repeat a neighbor gets bits
// of its own: those of one row are then independent, and its draws have the usual distribution.
template <class Id>
struct NeighborBits {
  static constexpr int kWords = 128;

  const Id* neighbors;
  Random shared, own;
  int64_t begin;
  uint64_t* seen;  // A cleared Bloom filter, or null for a sorted row.

  JG_INLINE uint64_t operator()(int64_t p) const {
    const Id neighbor = neighbors[p];
    bool repeat = p > begin && neighbors[p - 1] == neighbor;
    if (seen) {
      const uint32_t hash = mix32(static_cast<uint32_t>(neighbor));
      const uint64_t marks = uint64_t{1} << (hash >> 26) | uint64_t{1} << (hash >> 20 & 63);
      repeat = (seen[hash % kWords] & marks) == marks;
      seen[hash % kWords] |= marks;
    }
    return repeat ? own.bits(p - begin) : shared.bits(neighbor);
  }
};

// Picks with any mix of weights, excluded edges, times and shared draws. Weights and shared draws
// cost O(degree) a seed, times O(log degree), and the rest O(fanout).
template <class Id>
struct SelectivePicker {
  static constexpr int kWeightsAhead = 48;

  EdgeWeights<Id> weights;
  Past<Id> past;
  bool sorted, recent, replace;
  const Random* stream = nullptr;
  const Random* shared = nullptr;  // Null unless seeds share their draws.
  int64_t most = 0, cost = 0;

  bool is_uniform() const { return weights.all_one() && !past.edge_times.given() && !shared; }
  JG_INLINE UniformPicker uniform() const { return {stream, most, replace}; }

  JG_INLINE Row narrow(int64_t slot, Row row) const { return past(slot, row); }

  JG_INLINE void expect(Row row, Stage stage) const {
    const Rows<Id>& rows = weights.rows;
    if (stage == Stage::kNarrow) {
      if (!past.edge_times.given()) return;
      for (int quarter = 1; quarter < 4; ++quarter) {
        prefetch(past.edge_times.words.address(row.begin + row.degree * quarter / 4));
      }
    } else if (stage == Stage::kReadIds) {
      const bool reads_ids = !weights.all_one() && rows.edge_ids.given;
      const int64_t reach = weights.values.given || shared ? 2 * kWeightsAhead : 1;
      for (int64_t j = 0; j < std::min(row.degree + 15, reach); j += 16) {
        const int64_t p = row.begin + std::min(j, row.degree);
        if (reads_ids) prefetch(rows.edge_ids.address(p));
        if (shared) prefetch(rows.indices.data + p);
      }
    } else if (weights.values.given) {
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

  JG_INLINE void pick(int64_t slot, Row row, int64_t count, int64_t room, int64_t* out) const {
    if (room == 0) return;
    if (recent || count != most) return take_in_order(row, room, out);
    if (!weights.values.given && !shared) {
      // A uniform draw that happens to avoid the excluded edges is uniform over the others.
      uniform().pick(slot, row, count, room, out);
      if (weights.all_one()) return;
      bool allowed = true;
      for (int64_t j = 0; j < room; ++j) allowed &= weights(out[j]) > 0;
      if (allowed) return;
    }
    const Random random = stream->fork(slot).aside();
    const auto weight = [&](int64_t p) {
      if (weights.values.given && p + kWeightsAhead < row.end()) weights.expect(p + kWeightsAhead);
      return weights(p);
    };
    if (replace) {
      draw_with_replacement(random, row, weight, room, out);
    } else if (shared) {
      uint64_t seen[NeighborBits<Id>::kWords];
      for (int i = 0; !sorted && i < NeighborBits<Id>::kWords; ++i) seen[i] = 0;
      const NeighborBits<Id> bits{weights.rows.indices.data, *shared, random, row.begin,
                                  sorted ? nullptr : seen};
      if (!weights.all_one()) return race(bits, row, weight, room, out);
      const auto one = [](int64_t) { return 1.0; };
      draw_without_replacement<EqualFinishTime>(bits, row, one, room, out);
    } else {
      race([&](int64_t p) { return random.bits(p - row.begin); }, row, weight, room, out);
    }
  }

  template <class Bits, class Weight>
  JG_INLINE static void race(Bits bits, Row row, Weight weight, int64_t room, int64_t* out) {
    draw_without_replacement<FinishTime>(bits, row, weight, room, out);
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
