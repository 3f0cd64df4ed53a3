// Draws from a row in proportion to weight. One thread adds up a row, in order, and the logarithm
// is a fixed series, so every device gives the same bits.
#pragma once

#include "core/graph.h"
#include "core/heap.h"
#include "core/random.h"

namespace jg {

// How many independent items a thread overlaps. A GPU overlaps its threads instead.
JG_INLINE constexpr int lanes([[maybe_unused]] int on_cpu) {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return on_cpu;
#endif
}

// In a table of thresholds, the share of a row's weight up to its last edge.
constexpr uint32_t kWholeShare = ~uint32_t{0};

// A power of two for weights whose `total` overflowed or lost precision, and otherwise 1.
JG_INLINE double safe_scale(double total) {
  return total > 0x1p900 ? 0x1p-600 : 0 < total && total < 0x1p-900 ? 0x1p600 : 1;
}

// Writes the positions of `k` independent draws, unless all weights are zero. Running sums are
// kept at a few marks, so a draw adds up only the stretch between two of them again.
template <class Weight>
JG_INLINE bool draw_with_replacement(Random random, Row row, const Weight& weight, int64_t k,
                                     int64_t* out) {
  constexpr int kMarks = 32;
  const int64_t stretch = row.degree / kMarks + 1, marks = divide_up(row.degree, stretch);
  double sums[kMarks], total = 0, scale = 1;
  for (int pass = 0; pass < 2; ++pass) {
    total = 0;
    for (int64_t mark = 0, p = row.begin; mark < marks; ++mark) {
      sums[mark] = total;
      for (const int64_t end = std::min(p + stretch, row.end()); p < end; ++p) {
        total += weight(p) * scale;
      }
    }
    if (pass == 1 || (scale = safe_scale(total)) == 1) break;
  }
  if (total == 0) return false;
  for (int64_t j = 0; j < k; ++j) {
    const double target = random.unit(j) * total;
    int64_t mark = 0;
    for (int64_t n = marks; n > 1; n -= n / 2) mark += (sums[mark + n / 2] <= target) * (n / 2);
    int64_t p = row.begin + mark * stretch;
    const int64_t last = std::min(p + stretch, row.end()) - 1;
    for (double sum = sums[mark]; p < last && (sum += weight(p) * scale) <= target;) ++p;
    out[j] = p;
  }
  return true;
}

// The lowest `size` of the words that are added: a sorted list if that is short, or else a heap.
struct LowestWords {
  uint64_t* words;
  int64_t size;

  JG_INLINE bool is_heap() const { return size > 32; }
  JG_INLINE uint64_t highest() const { return words[is_heap() ? 0 : size - 1]; }

  JG_INLINE void clear() const {
    for (int64_t j = 0; j < size; ++j) words[j] = ~uint64_t{0};
  }
  JG_INLINE void add(uint64_t word) const {
    if (is_heap()) {
      if (word < words[0]) heap_sink(0, word, size, Read{words}, Write{words}, Less{});
      return;
    }
    for (int64_t j = 0; j < size; ++j) {
      const uint64_t held = words[j];
      words[j] = held < word ? held : word;
      word = held < word ? word : held;
    }
  }
  JG_INLINE void sort() const {
    if (is_heap()) heap_sort(size, Read{words}, Write{words}, Less{});
  }

  struct Read {
    const uint64_t* words;
    JG_INLINE uint64_t operator()(int64_t j) const { return words[j]; }
  };
  struct Write {
    uint64_t* words;
    JG_INLINE void operator()(int64_t j, uint64_t word) const { words[j] = word; }
  };
  struct Less {
    JG_INLINE bool operator()(uint64_t a, uint64_t b) const { return a < b; }
  };
};

// When an edge finishes: an exponential variate over its weight. The time is a word like the bits
// of a double, with the sign bit as one more of exponent, so that no weight makes it overflow.
struct FinishTime {
  static constexpr uint64_t kOne = uint64_t{1023} << 52, kFraction = (uint64_t{1} << 52) - 1;
  static constexpr uint64_t kBias = uint64_t{1} << 63;

  double uniform;   // In (0, 1).
  uint64_t weight;  // Its bits, with the exponent running on below zero for a denormal.

  JG_INLINE static FinishTime of(uint64_t bits, double weight) {
    const double uniform = bit_cast<double>(kOne | bits >> 12) - (1 - 0x1p-53);
    if (weight < 0x1p-1022) [[unlikely]] {
      return {uniform, bit_cast<uint64_t>(weight * 0x1p64) - (uint64_t{64} << 52)};
    }
    return {uniform, bit_cast<uint64_t>(weight)};
  }

  // The variate is at least `uniform`, and a double's bits are its logarithm to within 0.09.
  JG_INLINE uint64_t at_least() const {
    return bit_cast<uint64_t>(uniform) - weight + kBias - (uint64_t{1} << 50);
  }

  JG_INLINE uint64_t exactly() const {
    // 1 - uniform is m / 2^halvings with m near 1, and log(m) = 2 atanh((m - 1) / (m + 1)).
    constexpr uint64_t kRootOfHalf = 0x3FE6A09E667F3BCDu;
    const uint64_t rest = bit_cast<uint64_t>(1 - uniform);
    const int64_t halvings = -(static_cast<int64_t>(rest - kRootOfHalf) >> 52);
    const double m = bit_cast<double>(rest + (static_cast<uint64_t>(halvings) << 52));
    const double s = (m - 1) / (m + 1), z = s * s;
    const double series = (2 + z * (2. / 3)) + z * z * ((2. / 5 + z * (2. / 7)) + z * z * (2. / 9));
    const double variate = static_cast<double>(halvings) * 0.6931471805599453 - s * series;
    const double fraction = bit_cast<double>(kOne | (weight & kFraction));
    return bit_cast<uint64_t>(variate / fraction) - (weight & ~kFraction) + kBias;
  }
};

// Among equal weights, the random bits themselves give the order.
struct EqualFinishTime {
  uint64_t bits;

  JG_INLINE static EqualFinishTime of(uint64_t bits, double) { return {bits}; }
  JG_INLINE uint64_t at_least() const { return bits; }
  JG_INLINE uint64_t exactly() const { return bits; }
};

// Writes the positions of `k` successive draws without replacement, as the first k edges to finish
// a race (Efraimidis and Spirakis, 2006). At least k must have weight. `bits(position)` is called
// for each edge in turn. A time's last bits give way to the edge's place in its row.
template <class Time, class Bits, class Weight>
JG_INLINE void draw_without_replacement(Bits& bits, Row row, const Weight& weight, int64_t k,
                                        int64_t* out) {
  if (k == 0) return;
  constexpr int kHeat = lanes(16);
  const uint64_t place_mask = low_bits(bits_for(row.degree));
  const LowestWords leaders{reinterpret_cast<uint64_t*>(out), k};
  leaders.clear();
  for (int64_t first = 0; first < row.degree; first += kHeat) {
    // Each loop is free of branches on the data, so that its loads and divisions overlap.
    Time times[kHeat];
    uint64_t words[kHeat];
    int n = 0;
    const uint64_t bar = leaders.highest() | place_mask;
    for (int64_t j = first, end = std::min(first + kHeat, row.degree); j < end; ++j) {
      const double own = weight(row.begin + j);
      const Time time = Time::of(bits(row.begin + j), own);
      times[n] = time;
      words[n] = j;
      n += (own > 0) & (time.at_least() <= bar);
    }
    for (int i = 0; i < n; ++i) words[i] |= times[i].exactly() & ~place_mask;
    for (int i = 0; i < n; ++i) leaders.add(words[i]);
  }
  leaders.sort();
  for (int64_t j = 0; j < k; ++j) {
    out[j] = row.begin + std::min<int64_t>(leaders.words[j] & place_mask, row.degree - 1);
  }
}

}  // namespace jg
