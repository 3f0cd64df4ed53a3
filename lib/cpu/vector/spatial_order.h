// Orders points along a Hilbert curve, so that any run of them is compact. Points too close for
// the curve's grid get a finer one of their own, so an outlier cannot spoil the order of the rest.
// Equal points stay in order of id.
#pragma once

#include <array>
#include <mutex>

#include "core/cloud.h"
#include "cpu/executor.h"
#include "cpu/vector/vector.h"

namespace jg {

// Outside the widened code, so that the executor's loops can inline it.
template <class T>
struct Lookup {
  const T* values;
  uint64_t operator()(int64_t i) const { return values[i]; }
};

JG_VECTOR_BEGIN

using Words = Vector<uint32_t>;

JG_INLINE Words spread_to_every_third_bit(Words x) {
  x = (x | x << 16) & 0x030000FF;
  x = (x | x << 8) & 0x0300F00F;
  x = (x | x << 4) & 0x030C30C3;
  return (x | x << 2) & 0x09249249;
}

// Skilling, "Programming the Hilbert curve" (2004), for up to 10 bits an axis.
JG_INLINE Words hilbert_code(Words x, Words y, Words z, int bits) {
  for (uint32_t bit = 1u << (bits - 1); bit > 1; bit >>= 1) {
    const Words low = splat(bit - 1), none{};
    x ^= (x & bit) != 0 ? low : none;
    for (Words* other : {&y, &z}) {
      const Words differ = (x ^ *other) & low;
      const auto reflect = (*other & bit) != 0;
      x ^= reflect ? low : differ;
      *other ^= reflect ? none : differ;
    }
  }
  y ^= x;
  z ^= y;
  Words parity = z >> 1;
  for (int shift = 1; shift < 16; shift *= 2) parity ^= parity >> shift;
  return spread_to_every_third_bit(x ^ parity) << 2 | spread_to_every_third_bit(y ^ parity) << 1 |
         spread_to_every_third_bit(z ^ parity);
}

// A cube around some points, on the three axes along which they spread most.
template <class T>
struct Frame {
  int axes[3];
  T low[3], weight[3];  // An axis that the points lack has weight 0.
  T half_side;          // A whole side could overflow.
};

template <class T>
Frame<T> find_frame(Executor& ex, const Cloud<T>& cloud, const int32_t* ids, int64_t n) {
  const int dims = cloud.dims;
  T* low = ex.scratch<T>(dims);
  T* high = ex.scratch<T>(dims);
  std::copy_n(cloud.point(ids[0]), dims, low);
  std::copy_n(low, dims, high);
  std::mutex mutex;
  ex.for_each_range(
      n,
      [&](int64_t begin, int64_t end) {
        for (int first = 0; first < dims; first += 3) {
          const int axes[3] = {first, std::min(first + 1, dims - 1), std::min(first + 2, dims - 1)};
          T lows[3] = {kInfinity<T>, kInfinity<T>, kInfinity<T>};
          T highs[3] = {-kInfinity<T>, -kInfinity<T>, -kInfinity<T>};
          for (int64_t i = begin; i < end; ++i) {
            for (int a = 0; a < 3; ++a) {
              lows[a] = lesser(lows[a], cloud.point(ids[i])[axes[a]]);
              highs[a] = greater(highs[a], cloud.point(ids[i])[axes[a]]);
            }
          }
          const std::lock_guard lock(mutex);
          for (int a = 0; a < 3; ++a) {
            low[axes[a]] = lesser(low[axes[a]], lows[a]);
            high[axes[a]] = greater(high[axes[a]], highs[a]);
          }
        }
      },
      divide_up(dims, 3));
  for (int axis = 0; axis < dims; ++axis) high[axis] = high[axis] / 2 - low[axis] / 2;
  Frame<T> frame{};
  for (int a = 0; a < std::min(dims, 3); ++a) {
    const int widest = static_cast<int>(std::max_element(high, high + dims) - high);
    frame.axes[a] = widest, frame.low[a] = low[widest], frame.weight[a] = T{0.5};
    frame.half_side = greater(frame.half_side, std::exchange(high[widest], -1));
  }
  return frame;
}

template <class T>
void write_codes(const Cloud<T>& cloud, const Frame<T> frame, int bits, const int32_t* ids,
                 int64_t n, uint32_t* codes) {
  constexpr int kBatch = 256;
  const T scale = (1 << bits) / frame.half_side, last_cell = (1 << bits) - 1;
  for (int64_t begin = 0; begin < n; begin += kBatch) {
    const int size = static_cast<int>(std::min<int64_t>(kBatch, n - begin));
    const int whole = static_cast<int>(divide_up(size, kLanes<uint32_t>)) * kLanes<uint32_t>;
    T coordinates[3][kBatch];
    uint32_t cells[3][kBatch];
    for (int i = 0; i < whole; ++i) {
      const T* point = cloud.point(ids[begin + std::min(i, size - 1)]);
      for (int a = 0; a < 3; ++a) coordinates[a][i] = point[frame.axes[a]];
    }
    for (int a = 0; a < 3; ++a) {
      const T weight = frame.weight[a], low = frame.low[a] * weight;
      for (int i = 0; i < whole; ++i) {
        cells[a][i] =
            static_cast<int32_t>(lesser((coordinates[a][i] * weight - low) * scale, last_cell));
      }
    }
    for (int i = 0; i < whole; i += kLanes<uint32_t>) {
      store(cells[0] + i,
            hilbert_code(load(cells[0] + i), load(cells[1] + i), load(cells[2] + i), bits));
    }
    std::copy_n(cells[0], size, codes + begin);
  }
}

// Reorders `ids`, all of present points, down to runs of `grain`.
template <class T>
void order_in_space(Executor& ex, const Cloud<T>& cloud, int32_t* ids, int64_t n, int64_t grain) {
  if (n <= grain) return;
  std::vector<std::array<int64_t, 2>> crowds;
  {
    const auto scope = ex.scope();
    const Frame<T> frame = find_frame(ex, cloud, ids, n);
    if (frame.half_side < 2048 * std::numeric_limits<T>::min()) return;
    const int bits = std::clamp(bits_for(n) / 2 + 1, 3, 10);
    uint32_t* codes = ex.scratch<uint32_t>(n);
    int32_t* old_ids = ex.scratch<int32_t>(n);
    ex.for_each_range(
        n,
        [&](int64_t begin, int64_t end) {
          write_codes(cloud, frame, bits, ids + begin, end - begin, codes + begin);
          std::copy(ids + begin, ids + end, old_ids + begin);
        },
        3);
    const Sorted sorted = ex.sort(n, 3 * bits, Lookup<uint32_t>{codes});
    ex.for_each_range(n, [=](int64_t begin, int64_t end) {
      for (int64_t p = begin; p < end; ++p) ids[p] = old_ids[sorted.index(p)];
    });
    for (int64_t p = 0; p + grain < n; p += grain) {
      const uint64_t code = sorted.key(p);
      if (sorted.key(p + grain) != code) continue;
      const int64_t begin = first_where(0, p, [&](int64_t q) { return sorted.key(q) >= code; });
      const int64_t end = first_where(p, n, [&](int64_t q) { return sorted.key(q) > code; });
      crowds.push_back({begin, end - begin});
      p = end - grain;
    }
  }
  for (const auto [begin, size] : crowds) order_in_space(ex, cloud, ids + begin, size, grain);
}

JG_VECTOR_END
}  // namespace jg
