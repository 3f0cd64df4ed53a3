// Successive draws without replacement, as the first edges to finish a race (Efraimidis and
// Spirakis, 2006). Edges can run in any order, or all at once, and the logarithm is a fixed series,
// so every device gives the same bits.
#pragma once

#include "core/heap.h"
#include "core/weighted.h"

namespace jg {

// The lowest `size` of the words that are added: a sorted list if that is short, or else a heap.
struct LowestWords {
  uint64_t* words;
  int64_t size;

  static constexpr int kLongestList = 32;

  JG_INLINE bool is_heap() const { return size > kLongestList; }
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

// The same list, for many threads to add to. Each place keeps the lowest word to reach it, and
// passes the others on.
struct SharedLowestWords {
  uint64_t* words;
  int64_t size;

  JG_INLINE uint64_t highest() const { return atomic_load(words + size - 1); }
  JG_INLINE void add(uint64_t word) const {
    for (int64_t j = 0; j < size && word < highest(); ++j) {
      if (word < atomic_load(words + j)) word = std::max(word, atomic_min(words + j, word));
    }
  }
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

// Runs the edges [begin, end) of a row, calling `bits(position)` for each in turn. An edge's word
// is its time, with its place in the row for the last bits.
template <class Time, class Bits, class Weight, class Leaders>
JG_INLINE void run_race(Row row, int64_t begin, int64_t end, const Bits& bits, const Weight& weight,
                        const Leaders& leaders) {
  constexpr int kHeat = overlapped(16);
  const uint64_t place_mask = low_bits(bits_for(row.degree));
  for_each_batch(row.begin + begin, row.begin + end, weight, [&](int64_t p, int size, auto own) {
    if (p - row.begin >= 12 * leaders.size) {
      // This far into a row, few edges come near the leaders.
      uint64_t bar = leaders.highest() | place_mask;
      for (int j = 0; j < size; ++j) {
        const Time time = Time::of(bits(p + j), own[j]);
        if (time.at_least() > bar || own[j] == 0) [[likely]]
          continue;
        leaders.add((time.exactly() & ~place_mask) | (p + j - row.begin));
        bar = leaders.highest() | place_mask;
      }
      return;
    }
    for (int first = 0; first < size; first += kHeat) {
      // Each loop is free of branches on the data, so that its loads and divisions overlap.
      Time times[kHeat];
      uint64_t words[kHeat];
      int n = 0;
      const uint64_t bar = leaders.highest() | place_mask;
      for (int j = first, stop = std::min(first + kHeat, size); j < stop; ++j) {
        const Time time = Time::of(bits(p + j), own[j]);
        times[n] = time;
        words[n] = p + j - row.begin;
        n += (own[j] > 0) & (time.at_least() <= bar);
      }
      for (int i = 0; i < n; ++i) words[i] |= times[i].exactly() & ~place_mask;
      for (int i = 0; i < n; ++i) leaders.add(words[i]);
    }
  });
}

// Replaces the leaders' words by their positions, the winner first. Returns how many finished.
JG_INLINE int64_t end_race(Row row, const LowestWords& leaders) {
  const uint64_t place_mask = low_bits(bits_for(row.degree));
  leaders.sort();
  int64_t finished = 0;
  for (int64_t j = 0; j < leaders.size; ++j) {
    const uint64_t word = leaders.words[j];
    finished += word != ~uint64_t{0};
    leaders.words[j] = row.begin + std::min<uint64_t>(word & place_mask, row.degree - 1);
  }
  return finished;
}

}  // namespace jg
