// Orders points along a Hilbert curve, so that any run of them is compact. Points too close for
// the curve's grid get a finer one of their own, so an outlier cannot spoil the order of the rest.
// Equal points stay in order of id.
#pragma once

#include "cpu/curve_sort.h"
#include "cpu/present.h"
#include "cpu/uneven_tasks.h"
#include "cpu/vector/vector.h"

namespace jg {

JG_VECTOR_BEGIN

constexpr int kCodeBatch = 256;

using Words = Vector<uint32_t>;

JG_INLINE Words widen(const int16_t* from) {
  Vector<uint16_t, JG_VECTOR_BYTES / 2> values;
  memcpy(&values, from, sizeof values);
  return __builtin_convertvector(values, Words);
}

JG_INLINE Words spread_to_every_third_bit(Words x) {
  x = (x | x << 16) & 0x030000FF;
  x = (x | x << 8) & 0x0300F00F;
  x = (x | x << 4) & 0x030C30C3;
  return (x | x << 2) & 0x09249249;
}

// Skilling, "Programming the Hilbert curve" (2004), for up to 10 bits an axis. A whole batch takes
// each step together, since one point's steps all wait for each other.
JG_INLINE void hilbert_codes(int16_t (&cells)[3][kCodeBatch], int size, int bits, uint32_t* codes) {
  for (int16_t bit = static_cast<int16_t>(1 << (bits - 1)); bit > 1; bit >>= 1) {
    const Vector<int16_t> low = splat<int16_t>(bit - 1);
    for (int i = 0; i < size; i += kLanes<int16_t>) {
      Vector<int16_t> x = load(cells[0] + i);
      x ^= low & ((x & bit) != 0);
      for (int a = 1; a < 3; ++a) {
        const Vector<int16_t> other = load(cells[a] + i), swapped = low & ((other & bit) == 0);
        const Vector<int16_t> differ = (x ^ other) & swapped;
        x ^= differ ^ swapped ^ low;
        store(cells[a] + i, other ^ differ);
      }
      store(cells[0] + i, x);
    }
  }
  uint32_t whole[kCodeBatch];
  for (int i = 0; i < size; i += kLanes<uint32_t>) {
    const Words x = widen(cells[0] + i), y = widen(cells[1] + i) ^ x, z = widen(cells[2] + i) ^ y;
    Words parity = z >> 1;
    for (int shift = 1; shift < 16; shift *= 2) parity ^= parity >> shift;
    store(whole + i, spread_to_every_third_bit(x ^ parity) << 2 |
                         spread_to_every_third_bit(y ^ parity) << 1 |
                         spread_to_every_third_bit(z ^ parity));
  }
  std::copy_n(whole, size, codes);
}

// A cube around some points, on the three axes along which they spread most.
template <class T>
struct Frame {
  int axes[3];
  T low[3], weight[3];  // An axis that the points lack has weight 0.
  T half_side;          // A whole side could overflow.
};

// Looks at one point in every `stride`, a power of two.
template <class T>
Frame<T> find_frame(Executor& ex, const Cloud<T>& cloud, const int32_t* ids, int64_t n,
                    int64_t stride) {
  const int dims = cloud.dims;
  T* low = ex.scratch<T>(dims);
  T* high = ex.scratch<T>(dims);
  for (int first = 0; first < dims; first += 3) {
    const int axes[3] = {first, std::min(first + 1, dims - 1), std::min(first + 2, dims - 1)};
    T lows[3] = {kInfinity<T>, kInfinity<T>, kInfinity<T>};
    T highs[3] = {-kInfinity<T>, -kInfinity<T>, -kInfinity<T>};
    for (int64_t i = 0; i + stride <= n; i += stride) {
      // A fixed offset would see only one beam of a scanner.
      const T* point = cloud.point(ids[i + (i * 0x9E3779B9 >> 26 & (stride - 1))]);
      for (int a = 0; a < 3; ++a) {
        lows[a] = lesser(lows[a], point[axes[a]]), highs[a] = greater(highs[a], point[axes[a]]);
      }
    }
    for (int a = 0; a < 3; ++a) low[axes[a]] = lows[a], high[axes[a]] = highs[a];
  }
  for (int axis = 0; axis < dims; ++axis) high[axis] = high[axis] / 2 - low[axis] / 2;
  Frame<T> frame{};
  for (int a = 0; a < std::min(dims, 3); ++a) {
    const int widest = static_cast<int>(std::max_element(high, high + dims) - high);
    frame.axes[a] = widest, frame.low[a] = low[widest], frame.weight[a] = T{0.5};
    frame.half_side = greater(frame.half_side, std::exchange(high[widest], -1));
  }
  return frame;
}

// A point outside the frame goes to the nearest cell.
template <class T>
void write_codes(const Cloud<T>& cloud, const Frame<T> frame, int bits, const int32_t* ids,
                 int64_t n, uint32_t* codes) {
  const T scale = (1 << bits) / frame.half_side, last_cell = (1 << bits) - 1;
  T coordinates[3][kCodeBatch];
  int16_t cells[3][kCodeBatch] = {};
  for (int64_t begin = 0; begin < n; begin += kCodeBatch) {
    const int size = static_cast<int>(std::min<int64_t>(kCodeBatch, n - begin));
    for (int i = 0; i < size; ++i) {
      const T* point = cloud.point(ids[begin + i]);
      for (int a = 0; a < 3; ++a) coordinates[a][i] = point[frame.axes[a]];
    }
    for (int a = 0; a < 3; ++a) {
      const T weight = frame.weight[a], low = frame.low[a] * weight;
      for (int i = 0; i < size; i += kLanes<T>) {
        const Vector<T> cell = (load(coordinates[a] + i) * weight - low) * scale;
        store(coordinates[a] + i, lesser(greater(cell, Vector<T>{}), splat(last_cell)));
      }
      for (int i = 0; i < size; ++i) cells[a][i] = static_cast<int16_t>(coordinates[a][i]);
    }
    hilbert_codes(cells, size, bits, codes + begin);
  }
}

// Reorders `ids`, all of present points, down to runs of `grain`.
template <class T>
void order_in_space(Executor& ex, const Cloud<T>& cloud, int32_t* ids, int64_t n, int64_t grain) {
  if (n <= grain) return;
  Runs crowds;
  {
    const auto scope = ex.scope();
    constexpr T kLeastSide = 2048 * std::numeric_limits<T>::min();
    const int64_t stride = int64_t{1} << std::min(bits_for(n / 256), 6);
    Frame<T> frame = find_frame(ex, cloud, ids, n, stride);
    if (frame.half_side < kLeastSide && stride > 1) frame = find_frame(ex, cloud, ids, n, 1);
    if (frame.half_side < kLeastSide) return;
    const int bits =
        n <= 16 * std::min<int64_t>(grain, 64) ? 3 : std::clamp(bits_for(n) / 2 + 1, 3, 10);
    uint32_t* codes = ex.scratch<uint32_t>(n);
    ex.for_each_range(
        n,
        [&](int64_t begin, int64_t end) {
          write_codes(cloud, frame, bits, ids + begin, end - begin, codes + begin);
        },
        3);
    crowds = sort_along_curve(ex, codes, 3 * bits, ids, n, grain);
  }
  for_each_uneven_task(
      ex, crowds.size(), 15, [&](int64_t c) { return crowds[c][1]; },
      [&](Executor& own, int64_t c) {
        order_in_space(own, cloud, ids + crowds[c][0], crowds[c][1], grain);
      });
}

template <class T>
PointList list_in_space(Executor& ex, const Cloud<T>& cloud, int64_t grain) {
  const PointList list = list_present(ex, cloud);
  order_in_space(ex, cloud, list.ids, list.size, grain);
  return list;
}

JG_VECTOR_END
}  // namespace jg
