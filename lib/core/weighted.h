// Draws from a row in proportion to weight, by its running sums. One thread adds up a row, in
// order, so every device gives the same bits.
//
// A `Weight` gives the weight at a position when called. It may also have `read(first, n, out)`
// and `expect(first, n)`, for a batch at a time.
#pragma once

#include "core/graph.h"
#include "core/heap.h"
#include "core/random.h"

namespace jg {

JG_INLINE constexpr int weight_batch() { return by_device(128, 4); }

// Calls `f(first, n, weights)` for each batch of the positions [begin, end), in order.
template <class Weight, class F>
JG_INLINE void for_each_batch(int64_t begin, int64_t end, const Weight& weight, F f) {
  constexpr int kBatch = weight_batch();
  for (int64_t first = begin; first < end; first += kBatch) {
    const int n = end - first < kBatch ? static_cast<int>(end - first) : kBatch;
    double weights[kBatch];
    if constexpr (requires { &Weight::read; }) {
      weight.expect(first + n, end - first - n);
      weight.read(first, n, weights);
    } else {
      for (int j = 0; j < n; ++j) weights[j] = weight(first + j);
    }
    f(first, n, weights);
  }
}

// A power of two for weights whose `total` overflowed or lost precision, and otherwise 1.
JG_INLINE double safe_scale(double total) {
  return total > 0x1p900 ? 0x1p-600 : 0 < total && total < 0x1p-900 ? 0x1p600 : 1;
}

// The sums are kept at some marks, and a draw adds up the stretch between two of them again. The
// number of marks changes no result.
struct RunningSums {
  static constexpr int kMarkBits = by_device(8, 5);

  double sums[1 << kMarkBits], total, scale;
  Row row;
  int stretch_bits;

  // False if all weights are zero.
  template <class Weight>
  JG_INLINE bool add_up(Row whole, const Weight& weight) {
    row = whole;
    const int shift = stretch_bits = std::max(bits_for(row.degree) - kMarkBits, 0);
    for (double factor = 1;;) {
      double sum = 0;
      for_each_batch(row.begin, row.end(), weight, [&](int64_t first, int n, const double* own) {
        for (int j = 0; j < n; ++j)
          sums[(first - whole.begin + j) >> shift] = sum += own[j] * factor;
      });
      total = sum;
      scale = factor;
      if (factor != 1 || (factor = safe_scale(sum)) == 1) return sum > 0;
    }
  }

  // Calls `take(position)` for the draws from 0 on, until it returns false. A draw is the first
  // position whose sum is above a random share of the total.
  template <class Weight, class Take>
  JG_INLINE void draw(Random random, const Weight& weight, Take take) const {
    constexpr int kLanes = overlapped(6);
    const int64_t marks = ((row.degree - 1) >> stretch_bits) + 1;
    for (int64_t first = 0;; first += kLanes) {
      double targets[kLanes];
      int64_t found[kLanes];
      for (int i = 0; i < kLanes; ++i) targets[i] = random.unit(first + i) * total, found[i] = 0;
      for (int64_t n = marks; n > 1; n -= n / 2) {
        for (int i = 0; i < kLanes; ++i) {
          found[i] += -int64_t{sums[found[i] + n / 2 - 1] <= targets[i]} & n / 2;
        }
      }
      for (int i = 0; i < kLanes; ++i) {
        int64_t p = row.begin + (found[i] << stretch_bits);
        if (stretch_bits) {
          const int64_t last = std::min(p + (int64_t{1} << stretch_bits), row.end()) - 1;
          double sum = found[i] ? sums[found[i] - 1] : 0;
          while (p < last && (sum += weight(p) * scale) <= targets[i]) ++p;
        }
        if (!take(p)) return;
      }
    }
  }

  // Makes `k` draws in one sweep of the row, by sorting their shares, and then shuffles them.
  template <class Weight>
  JG_INLINE void draw_many(Random random, const Weight& weight, int64_t k, int64_t* out) const {
    for (int64_t j = 0; j < k; ++j) out[j] = bit_cast<int64_t>(random.unit(j) * total);
    heap_sort(
        k, [=](int64_t j) { return out[j]; }, [=](int64_t j, int64_t word) { out[j] = word; },
        [](int64_t a, int64_t b) { return a < b; });
    int64_t p = row.begin;
    double sum = weight(p) * scale;
    for (int64_t j = 0; j < k; ++j) {
      while (p + 1 < row.end() && sum <= bit_cast<double>(out[j])) sum += weight(++p) * scale;
      const int64_t place = random.below(k + j, j + 1);
      out[j] = out[place];
      out[place] = p;
    }
  }
};

// Writes the positions of `k` independent draws, and returns k, or 0 if all weights are zero.
template <class Weight>
JG_INLINE int64_t draw_with_replacement(Random random, Row row, const Weight& weight, int64_t k,
                                        int64_t* out) {
  RunningSums sums;
  if (k == 0 || !sums.add_up(row, weight)) return 0;
  if (k > 256 && row.degree > 4096) return sums.draw_many(random, weight, k, out), k;
  int64_t j = 0;
  sums.draw(random, weight, [&](int64_t p) {
    out[j] = p;
    return ++j < k;
  });
  return k;
}

// The table of index_by_weight: for each entry, the share of its row's weight up to and with it.
struct Thresholds {
  static constexpr uint32_t kWholeShare = ~uint32_t{0};

  const uint32_t* shares = nullptr;  // Null for no table.

  // The row's end, if no edge has weight.
  JG_INLINE int64_t draw(Random random, int64_t nth, Row row) const {
    const uint32_t drawn = static_cast<uint32_t>(random.below(nth, kWholeShare));
    int64_t p = row.begin;
    for (int64_t n = row.degree; n > 1; n -= n / 2) {
      p += -int64_t{shares[p + n / 2 - 1] <= drawn} & n / 2;
    }
    return p + (shares[p] <= drawn);
  }
};

// Collects draws from a row, and passes over repeats. It is for short lists.
struct DistinctDraws {
  Row row;
  int64_t* out;
  int64_t found = 0;
  uint64_t seen[4] = {};  // By place in the row, so a longer row than 256 can have false hits.

  // `out[found]` must be there to write to.
  JG_INLINE void add(int64_t p) {
    const uint64_t place = p - row.begin;
    uint64_t& word = seen[place / 64 % 4];
    bool fresh = ~word >> place % 64 & 1;
    word |= uint64_t{1} << place % 64;
    if (row.degree > 256 && !fresh) {
      fresh = true;
      for (int64_t j = 0; j < found; ++j) fresh &= out[j] != p;
    }
    out[found] = p;
    found += fresh;
  }
};

}  // namespace jg
