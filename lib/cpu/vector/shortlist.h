// The best k of the matches that a query is offered. Offers pile up with no branch on the data,
// and a full pile is sorted and cut, which tightens the limit on later ones.
#pragma once

#include "core/match.h"
#include "cpu/executor.h"
#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T, class Order>
class Shortlist {
 public:
  using Id = BitsOf<T>;

  Shortlist() = default;
  Shortlist(Executor& ex, int64_t k) : k(k), room_(std::max<int64_t>(2 * k + 16, 48)) {
    const int64_t slots = room_ + 64 + 2 * kLanes<T>;
    squared = ex.scratch<T>(slots), spare_squared_ = ex.scratch<T>(slots);
    ids = ex.scratch<Id>(slots), spare_ids_ = ex.scratch<Id>(slots);
    if (slots > kMostRanked) matches_ = ex.scratch<Match<T>>(slots);
  }

  JG_INLINE void restart(Match<T> new_limit) { limit = new_limit, size = 0; }

  // `within`, for each lane.
  JG_INLINE uint32_t admits(Vector<T> distances, Vector<Id> candidates) const {
    const uint32_t nearer = lanes_below(distances, splat(limit.squared));
    const uint32_t lower = lanes_below(candidates, splat<Id>(limit.id));
    if constexpr (kById<Order>) return nearer & lower;
    return nearer | (lanes_below<true>(distances, splat(limit.squared)) & lower);
  }

  // Follow every 64 points, or fewer, with `make_room`.
  JG_INLINE void offer(Vector<T> distances, Vector<Id> candidates) {
    const uint32_t lanes = admits(distances, candidates);
    const int64_t end = size;
    store_chosen(squared + end, distances, lanes);
    store_chosen(ids + end, candidates, lanes);
    size = end + count_lanes(lanes);
  }

  JG_INLINE void make_room() {
    if (size >= room_) [[unlikely]] {
      sort_and_cut();
    }
  }

  __attribute__((noinline)) void sort_and_cut() {
    size <= kMostRanked ? sort_by_ranks() : sort_by_comparisons();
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
  static constexpr int kMostRanked = 24 * kLanes<T>;

  // A match's place is the number of matches before it. That is quadratic, but never mispredicts.
  JG_INLINE void sort_by_ranks() {
    constexpr int kTile = 2;
    const int n = static_cast<int>(size);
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
      spare_squared_[ranks[i]] = squared[i], spare_ids_[ranks[i]] = ids[i];
    }
    std::swap(squared, spare_squared_), std::swap(ids, spare_ids_);
  }

  void sort_by_comparisons() {
    const int64_t kept = std::min(size, k);
    for (int64_t i = 0; i < size; ++i) matches_[i] = at(i);
    std::nth_element(matches_, matches_ + kept, matches_ + size, Order());
    std::sort(matches_, matches_ + kept, Order());
    for (int64_t i = 0; i < kept; ++i) squared[i] = matches_[i].squared, ids[i] = matches_[i].id;
  }

  int64_t room_;
  T* spare_squared_;
  Id* spare_ids_;
  Match<T>* matches_ = nullptr;
};

JG_VECTOR_END
}  // namespace jg
