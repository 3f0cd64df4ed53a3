// The best k of the matches that a query is offered. Offers pile up with no branch on the data,
// and a full pile is sorted and cut, which tightens the limit on later ones.
#pragma once

#include "core/match.h"
#include "core/random.h"
#include "cpu/executor.h"
#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

// With a row folded into columns, the k-th smallest of their minima has k values at or below it,
// and seldom many more. A NaN counts as infinity.
template <int kColumns, class T>
JG_INLINE T kth_of_columns(const T* row, int size, int k) {
  constexpr int kVectors = kColumns / kLanes<T>;
  Vector<T> least[kVectors];
  for (int v = 0; v < kVectors; ++v) least[v] = splat(kInfinity<T>);
  for (int at = 0; at < size; at += kColumns) {
    for (int v = 0; v < kVectors; ++v) least[v] = lesser(load(row + at + v * kLanes<T>), least[v]);
  }
  T minima[kColumns];
  for (int v = 0; v < kVectors; ++v) store(minima + v * kLanes<T>, least[v]);
  constexpr int kTile = std::min(kVectors, 4);  // As many as the registers hold.
  Vector<T> most = splat(-kInfinity<T>);
#pragma GCC unroll 1
  for (int first = 0; first < kColumns; first += kTile * kLanes<T>) {
    Vector<BitsOf<T>> below[kTile] = {};
    for (int v = 0; v < kTile; ++v) least[v] = load(minima + first + v * kLanes<T>);
    for (const T other : minima) {
      for (int v = 0; v < kTile; ++v) below[v] -= other < least[v];
    }
    for (int v = 0; v < kTile; ++v) most = below[v] < k ? greater(most, least[v]) : most;
  }
  return extreme(most);
}

constexpr int kMostColumns = 64;

// A cheap bound from above on the k-th smallest value of a row of whole `kMostColumns`.
template <class T>
JG_INLINE T bound_on_kth(const T* row, int size, int64_t k) {
  if (k <= 8) return kth_of_columns<16>(row, size, static_cast<int>(k));
  if (k <= 16) return kth_of_columns<32>(row, size, static_cast<int>(k));
  if (k > kMostColumns || size <= kMostColumns) return kInfinity<T>;
  return kth_of_columns<kMostColumns>(row, size, static_cast<int>(k));
}

// The same for any k, in some sweeps of the row.
JG_INLINE float bisect_to_kth(const float* row, int size, int64_t k) {
  Vector<float> least = splat(kInfinity<float>), most = -least;
  for (int at = 0; at < size; at += kLanes<float>) {
    const Vector<float> values = load(row + at);
    least = lesser(values, least), most = values < kInfinity<float> ? greater(values, most) : most;
  }
  float low = extreme<false>(least), high = extreme(most), bound = kInfinity<float>;
  for (int sweep = 0; sweep < 16; ++sweep) {
    const float middle = low / 2 + high / 2;
    Vector<int32_t> below{};
    for (int at = 0; at < size; at += kLanes<float>) below -= load(row + at) <= middle;
    const int count = sum_of_lanes(below);
    count < k ? low = middle : bound = high = middle;
    if (k <= count && count <= k + k / 8) break;
  }
  return bound;
}

template <class T, class Order>
class Shortlist {
 public:
  using Id = BitsOf<T>;

  Shortlist() = default;
  Shortlist(Executor& ex, int64_t k) : k(k), room_(std::max<int64_t>(2 * k + 16, 48)) {
    const int64_t slots = room_ + 64 + 2 * kLanes<T>;
    squared = ex.scratch<T>(slots), spare_squared_ = ex.scratch<T>(slots);
    ids = ex.scratch<Id>(slots), spare_ids_ = ex.scratch<Id>(slots);
    later_squared_ = ex.scratch<T>(slots), later_ids_ = ex.scratch<Id>(slots);
  }

  JG_INLINE void restart(Match<T> new_limit) { limit = new_limit, size = 0; }

  // `within`, for each lane.
  JG_INLINE uint32_t admits(Vector<T> distances, Vector<Id> candidates) const {
    const uint32_t lanes = precede(distances, candidates, limit);
    return kById<Order> ? lanes & lanes_below(distances, splat(limit.squared)) : lanes;
  }

  // Follow every 64 points, or fewer, with `make_room`.
  JG_INLINE void offer(Vector<T> distances, Vector<Id> candidates) {
    const uint32_t lanes = admits(distances, candidates);
    const int64_t end = size;
    store_chosen(squared + end, distances, lanes);
    store_chosen(ids + end, candidates, lanes);
    size = end + count_bits(lanes);
  }

  JG_INLINE void offer(Match<T> match) {
    squared[size] = match.squared, ids[size] = match.id;
    size += within<Order>(match, limit);
  }

  JG_INLINE void make_room() {
    if (size >= room_) [[unlikely]] {
      sort_and_cut();
    }
  }

  __attribute__((noinline)) void sort_and_cut() {
    sort_into_spare(0, size);
    std::swap(squared, spare_squared_), std::swap(ids, spare_ids_);
    if (size < k) return;
    size = k;
    tighten<Order>(limit, at(k - 1));
  }

  JG_INLINE Match<T> at(int64_t i) const { return {squared[i], static_cast<int32_t>(ids[i])}; }

  int64_t k, size;
  Match<T> limit;
  T* squared;
  Id* ids;

 private:
  static constexpr int kMostRanked = std::max(4 * kLanes<T>, 16);

  // Quicksort, of only the parts that reach into the first k places.
  void sort_into_spare(int64_t begin, int64_t end) {
    while (end - begin > kMostRanked) {
      const int64_t middle = partition(begin, end);
      if (middle >= k) {
        end = middle;
      } else {
        sort_into_spare(begin, middle);
        begin = middle;
      }
    }
    sort_by_ranks(begin, static_cast<int>(end - begin));
  }

  // Splits around the median of three scattered matches. Ids differ, so neither part is empty.
  JG_INLINE int64_t partition(int64_t begin, int64_t end) {
    const uint64_t third = (end - begin) / 3, random = mix64(begin << 32 | end);
    Match<T> picks[3];
    for (int i = 0; i < 3; ++i)
      picks[i] = at(begin + i * third + ((random >> 21 * i & 0x1FFFFF) * third >> 21));
    const bool rising = Order()(picks[0], picks[1]);
    const Match<T> pivot = picks[rising == Order()(picks[1], picks[2])   ? 1
                                 : rising == Order()(picks[0], picks[2]) ? 2
                                                                         : 0];
    int64_t middle = begin, later = 0;
    for (int64_t i = begin; i < end; i += kLanes<T>) {
      const Vector<T> distances = load(squared + i);
      const Vector<Id> own = load(ids + i);
      const auto real = static_cast<uint32_t>(low_bits(lesser<int64_t>(end - i, kLanes<T>)));
      const uint32_t lanes = real & precede(distances, own, pivot);
      store_chosen(spare_squared_ + middle, distances, lanes);
      store_chosen(spare_ids_ + middle, own, lanes);
      store_chosen(later_squared_ + later, distances, real ^ lanes);
      store_chosen(later_ids_ + later, own, real ^ lanes);
      middle += count_bits(lanes), later += count_bits(real ^ lanes);
    }
    std::copy(spare_squared_ + begin, spare_squared_ + middle, squared + begin);
    std::copy(spare_ids_ + begin, spare_ids_ + middle, ids + begin);
    std::copy_n(later_squared_, later, squared + middle);
    std::copy_n(later_ids_, later, ids + middle);
    return middle;
  }

  JG_INLINE static uint32_t precede(Vector<T> distances, Vector<Id> candidates, Match<T> match) {
    const uint32_t lower = lanes_below(candidates, splat<Id>(match.id));
    if constexpr (kById<Order>) return lower;
    const Vector<T> bound = splat(match.squared);
    return lanes_below(distances, bound) | (lanes_below<true>(distances, bound) & lower);
  }

  // A match's place is the number of matches before it. That is quadratic, but never mispredicts.
  JG_INLINE void sort_by_ranks(int64_t begin, int n) {
    constexpr int kTile = 2;
    const T* squared = this->squared + begin;
    const Id* ids = this->ids + begin;
    Id ranks[kMostRanked];
    for (int first = 0; first < n; first += kTile * kLanes<T>) {
      Vector<Id> own_bits[kTile], own_ids[kTile], before[kTile] = {};
      for (int v = 0; v < kTile; ++v) {
        own_bits[v] = (Vector<Id>)load(squared + first + v * kLanes<T>);
        own_ids[v] = load(ids + first + v * kLanes<T>);
      }
      for (int other = 0; other < n; ++other) {
        // Squares order as their bits do, and one off the bits wins a tie.
        const Vector<Id> bits = splat(bit_cast<Id>(squared[other])), id = splat(ids[other]);
        for (int v = 0; v < kTile; ++v) {
          if constexpr (kById<Order>) {
            before[v] = id < own_ids[v] ? before[v] + 1 : before[v];
          } else {
            const Vector<Id> key = id < own_ids[v] ? bits - 1 : bits;
            before[v] = key < own_bits[v] ? before[v] + 1 : before[v];
          }
        }
      }
      for (int v = 0; v < kTile; ++v) store(ranks + first + v * kLanes<T>, before[v]);
    }
    for (int i = 0; i < n; ++i) {
      spare_squared_[begin + ranks[i]] = squared[i], spare_ids_[begin + ranks[i]] = ids[i];
    }
  }

  int64_t room_;
  T *spare_squared_, *later_squared_;
  Id *spare_ids_, *later_ids_;
};

JG_VECTOR_END
}  // namespace jg
