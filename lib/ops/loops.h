// Loops that every executor gets from its own basic ones.
#pragma once

#include "core/random.h"
#include "executor.h"

namespace jg {

// Runs `f()` once, where the executor's memory can be read.
template <class F>
void once(Executor& ex, F f) {
  ex.for_each(1, [=] JG_DEVICE(int64_t) { f(); });
}

// Whether one thread should make some scattered writes to a table. If both are small, CPU cores
// spend longer passing the table around than one takes to fill it.
inline bool fill_alone(Executor& ex, Count writes, int64_t bytes) {
  return !Executor::kRangesAreItems && bytes <= 1 << 20 && ex.tighten(writes).bound <= 1 << 21;
}

// Calls `f(i)` for each i in [used.get(), size): the padding behind a packed result.
template <class F>
void for_each_unused(Executor& ex, Count used, int64_t size, F f) {
  ex.for_each_range(size, [=] JG_DEVICE(int64_t begin, int64_t end) {
    for (int64_t i = std::max(begin, used.get()); i < end; ++i) f(i);
  });
}

template <class T>
void fill(Executor& ex, T* data, int64_t size, std::type_identity_t<T> value) {
  ex.for_each(size, [=] JG_DEVICE(int64_t i) { data[i] = value; });
}

// Each item's sum of the earlier weights, and behind them the total, which is also kept apart.
struct PrefixSums {
  const int64_t *before, *total;
};

template <class Weight>
PrefixSums sum_up(Executor& ex, Count items, Weight weight) {
  int64_t* before = ex.scratch<int64_t>(items.bound + 2);
  int64_t* total = before + items.bound + 1;
  ex.scan(
      items, weight, [=] JG_DEVICE(int64_t i, int64_t sum, int64_t) { before[i] = sum; },
      [=] JG_DEVICE(int64_t sum) { *total = before[items.get()] = sum; });
  return {before, total};
}

template <class Number>
const int64_t* running_sums(Executor& ex, const Number* counts, int64_t size) {
  return sum_up(ex, size, [=] JG_DEVICE(int64_t i) -> int64_t { return counts[i]; }).before;
}

// The key's streams `first` to `first + count`, or null if no key was given.
inline const Random* fork_key(Executor& ex, Span<const uint32_t> key, int64_t first,
                              int64_t count) {
  if (!key.given) return nullptr;
  Random* streams = ex.scratch<Random>(count);
  ex.for_each(count,
              [=] JG_DEVICE(int64_t i) { streams[i] = Random::from_key(key).fork(first + i); });
  return streams;
}

// The items [i, end) of the loop below, over `n` segments.
template <class Starts, class F>
JG_INLINE void visit_segments(const Starts& starts, int64_t n, int64_t i, int64_t end, const F& f) {
  for (int64_t s = first_where(0, n, [&](int64_t t) { return starts[t + 1] > i; });
       i < end && s < n; ++s) {
    const int64_t begin = starts[s], stop = std::min<int64_t>(starts[s + 1], end);
    for (; i < stop; ++i) f(s, i - begin, i);
  }
}

// Calls `f(segment, offset in it, i)` for each of `size` items, with the work spread evenly however
// uneven the segments are. Segment s begins at `starts[s]`, which must rise from 0 to `size`
// or more at `starts[segments]`.
template <class Starts, class F>
void for_each_in_segments(Executor& ex, Starts starts, Count segments, Count size, F f,
                          int64_t cost = 2) {
  ex.for_each_range(
      size,
      [=] JG_DEVICE(int64_t i, int64_t end) { visit_segments(starts, segments.get(), i, end, f); },
      cost);
}

// For items whose `row_of(i)` never falls, sets `offsets[r]` to the first item of row r or later.
template <class RowOf>
void find_row_offsets(Executor& ex, Count items, RowOf row_of, Count num_offsets, Ids offsets) {
  ex.for_each_range(
      num_offsets,
      [=] JG_DEVICE(int64_t row, int64_t end) {
        const int64_t n = items.get();
        int64_t i = first_where(0, n, [&](int64_t j) { return row_of(j) >= row; });
        const int64_t stop = first_nearby_where(i, n, [&](int64_t j) { return row_of(j) >= end; });
        // Two sweeps with no branch on the data: mark where rows begin, then fill the empty ones.
        for (int64_t r = row; r < end; ++r) offsets.set(r, stop);
        if (end - row == 1) return offsets.set(row, i);
        for (int64_t j = stop - 1; j >= i; --j) offsets.set(row_of(j), j);
        for (int64_t r = end - 1, next = stop; r >= row; --r) {
          offsets.set(r, next = std::min(next, offsets[r]));
        }
      },
      8);
}

}  // namespace jg
