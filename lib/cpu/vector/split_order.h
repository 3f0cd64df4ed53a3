// Orders wide points so that each run of kRun is compact, by halving them again and again across
// the direction in which they spread most. No three axes, and so no curve, could tell that.
#pragma once

#include "core/random.h"
#include "cpu/present.h"
#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

// Moves the `wanted` lowest of some distinct words to the front, with no branch on the data.
inline void select_lowest(uint64_t* words, int64_t n, int64_t wanted) {
  while (0 < wanted && wanted < n) {
    std::swap(words[Random{words[0]}.below(0, n)], words[n - 1]);
    const uint64_t pivot = words[n - 1];
    int64_t low = 0;
    for (int64_t i = 0; i < n; ++i) {
      const uint64_t word = std::exchange(words[i], words[low]);
      words[low] = word;
      low += word <= pivot;
    }
    if (wanted < low) {
      n = low - 1;
    } else {
      words += low, n -= low, wanted -= low;
    }
  }
}

// One step of power iteration on a sample, from its farthest point. Where the numbers overflow, the
// order is only less useful.
template <class T>
const T* find_spread(Executor& ex, const Cloud<T>& cloud, const int32_t* ids, int64_t n) {
  constexpr int kSamples = 12;
  const int64_t dims = cloud.dims;
  T* __restrict samples = ex.scratch<T>(kSamples * dims);
  T* __restrict mean = ex.scratch<T>(dims);
  T* __restrict direction = ex.scratch<T>(dims);
  std::fill_n(mean, dims, 0), std::fill_n(direction, dims, 0);
  for (int i = 0; i < kSamples; ++i) {
    const T* point = cloud.point(ids[Random{}.below(i, n)]);
    for (int64_t x = 0; x < dims; ++x)
      mean[x] += (samples[i * dims + x] = point[x]) * (T{1} / kSamples);
  }
  const T* farthest = samples;
  T most = 0;
  for (T* sample = samples; sample < samples + kSamples * dims; sample += dims) {
    for (int64_t x = 0; x < dims; ++x) sample[x] -= mean[x];
    if (const T norm = dot(sample, sample, dims); norm > most) most = norm, farthest = sample;
  }
  for (const T* sample = samples; sample < samples + kSamples * dims; sample += dims) {
    const T weight = dot(sample, farthest, dims) / most;
    for (int64_t x = 0; x < dims; ++x) direction[x] += weight * sample[x];
  }
  return direction;
}

// Writes words that order the points along a direction, with the id in the low half.
template <class T>
void project(const Cloud<T>& cloud, const T* direction, const int32_t* ids, int64_t n,
             uint64_t* words) {
  for (int64_t i = 0; i < n; ++i) {
    const auto along = static_cast<float>(dot(cloud.point(ids[i]), direction, cloud.dims));
    const auto bits = bit_cast<int32_t>(along);
    words[i] = uint64_t{static_cast<uint32_t>(bits ^ (bits >> 31 | INT32_MIN))} << 32 | ids[i];
  }
}

template <int kRun, class T>
void order_by_splits(Executor& ex, const Cloud<T>& cloud, int32_t* ids, int64_t n) {
  if (n <= kRun) return;
  const int64_t half = divide_up(n, kRun) / 2 * kRun, cost = 4 + cloud.dims / 8;
  {
    const auto scope = ex.scope();
    const T* direction = find_spread(ex, cloud, ids, n);
    uint64_t* words = ex.scratch<uint64_t>(n);
    ex.for_each_range(
        n, [&](int64_t i, int64_t end) { project(cloud, direction, ids + i, end - i, words + i); },
        cost);
    select_lowest(words, n, half);
    for (int64_t i = 0; i < n; ++i) ids[i] = static_cast<int32_t>(words[i]);
  }
  ex.for_each_task(2, cost * half * bits_for(half / kRun), [&](Executor& own, int64_t side) {
    order_by_splits<kRun>(own, cloud, ids + side * half, side ? n - half : half);
  });
}

JG_VECTOR_END
}  // namespace jg
