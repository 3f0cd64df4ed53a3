// Draws from a row in proportion to weight, by its running sums. One thread adds up a row, in
// order, so every device gives the same bits.
#pragma once

#include "core/graph.h"
#include "core/random.h"

namespace jg {

// In a table of thresholds, the share of a row's weight up to its last edge.
constexpr uint32_t kWholeShare = ~uint32_t{0};

// A power of two for weights whose `total` overflowed or lost precision, and otherwise 1.
JG_INLINE double safe_scale(double total) {
  return total > 0x1p900 ? 0x1p-600 : 0 < total && total < 0x1p-900 ? 0x1p600 : 1;
}

// The sums are kept at a few marks, and a draw adds up the stretch between two of them again.
struct RunningSums {
  static constexpr int kMarks = 64;

  double sums[kMarks], total, scale;
  Row row;
  int64_t stretch, marks;

  // False if all weights are zero.
  template <class Weight>
  JG_INLINE bool add_up(Row whole, const Weight& weight) {
    row = whole;
    stretch = row.degree / kMarks + 1;
    marks = stretch == 1 ? row.degree : divide_up(row.degree, stretch);
    scale = 1;
    for (int pass = 0; pass < 2; ++pass) {
      double sum = 0;
      for (int64_t p = row.begin, mark = 0, step = 0; p < row.end(); ++p) {
        sums[mark] = sum += weight(p) * scale;
        const bool full = ++step == stretch;
        mark += full;
        step = full ? 0 : step;
      }
      total = sum;
      if (pass == 1 || (scale = safe_scale(total)) == 1) break;
    }
    return total > 0;
  }

  // Calls `take(position)` for the draws from 0 on, until it returns false. A draw is the first
  // position whose sum is above a random share of the total.
  template <class Weight, class Take>
  JG_INLINE void draw(Random random, const Weight& weight, Take take) const {
    constexpr int kLanes = overlapped(8);
    for (int64_t first = 0;; first += kLanes) {
      double targets[kLanes];
      int64_t found[kLanes] = {};
      for (int i = 0; i < kLanes; ++i) targets[i] = random.unit(first + i) * total;
      for (int64_t n = marks; n > 1; n -= n / 2) {
        for (int i = 0; i < kLanes; ++i) {
          found[i] += -int64_t{sums[found[i] + n / 2 - 1] <= targets[i]} & n / 2;
        }
      }
      for (int i = 0; i < kLanes; ++i) {
        int64_t p = row.begin + found[i] * stretch;
        if (stretch > 1) {
          const int64_t last = std::min(p + stretch, row.end()) - 1;
          double sum = found[i] ? sums[found[i] - 1] : 0;
          while (p < last && (sum += weight(p) * scale) <= targets[i]) ++p;
        }
        if (!take(p)) return;
      }
    }
  }
};

// Writes the positions of `k` independent draws, unless all weights are zero.
template <class Weight>
JG_INLINE void draw_with_replacement(Random random, Row row, const Weight& weight, int64_t k,
                                     int64_t* out) {
  RunningSums sums;
  if (k == 0 || !sums.add_up(row, weight)) return;
  int64_t j = 0;
  sums.draw(random, weight, [&](int64_t p) {
    out[j] = p;
    return ++j < k;
  });
}

// Draws without replacement by passing over repeats, in a row of at most `kMostDegree` edges.
// Returns how many of the `k` it found before repeats became too common.
template <int kMostDegree, class Weight>
JG_INLINE int64_t draw_distinct(Random random, Row row, const Weight& weight, int64_t k,
                                int64_t* out) {
  RunningSums sums;
  if (k == 0 || !sums.add_up(row, weight)) return 0;
  uint64_t taken[kMostDegree / 64] = {};
  int64_t found = 0, draws = 0;
  sums.draw(random, weight, [&](int64_t p) {
    const uint64_t j = p - row.begin;
    out[found] = p;
    found += ~taken[j / 64] >> j % 64 & 1;
    taken[j / 64] |= uint64_t{1} << j % 64;
    return found < k && ++draws < 4 * k;
  });
  return found;
}

}  // namespace jg
