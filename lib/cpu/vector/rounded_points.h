// Points rounded to 16 bits. Their dot products estimate distances in a third of the operations,
// within an error that is known.
#pragma once

#include "core/cloud.h"
#include "cpu/executor.h"
#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T>
class RoundedPoints {
 public:
  static constexpr int kBlock = 12, kTileQueries = 6, kTileVectors = JG_VECTOR_BYTES == 64 ? 4 : 2;
  static constexpr int kPanel = kTileVectors * kLanes<float>;
  static constexpr float kLength = 32000;  // Of a point in integers.
  static constexpr float kLeastNorm = 1e-30f, kMostNorm = 1e36f;
  // Beyond the relative error, zeros for a short point lose at most this.
  static constexpr double kUnderflow = 1e6 * kLeastNorm;

  // Some queries, rounded in the same way.
  struct Block {
    int size;
    float norms[kBlock], units[kBlock];
    int32_t* words;
    float* centered;
  };

  // Relative to the sum of two squared norms. Rounding to integers moves a point by `moved` of its
  // length. Rounding the centered points, the norms and the exact sum adds up to (2 * dims + 8)
  // epsilons.
  static double error_for(int64_t dims) {
    const double moved = 0.51 * std::sqrt(dims) / kLength;
    return (2 + moved) * moved + (3.0 * dims + 24) * std::numeric_limits<float>::epsilon();
  }

  // `point_at(place)` is null for a slot that is empty, which the first `size` are not.
  template <class PointAt>
  RoundedPoints(Executor& ex, int64_t dims, int64_t size, int64_t slots, PointAt point_at)
      : error_(error_for(dims)), dims_(dims) {
    find_center(ex, size, point_at);
    const int64_t panels = divide_up(slots, kPanel);
    panels_ = ex.scratch<int32_t>(panels * kPanel * pairs());
    for (float** values : {&units_, &norms_, &margins})
      *values = ex.scratch<float>(panels * kPanel);
    ex.for_each_task(panels, kPanel * dims, [&](Executor& own, int64_t panel) {
      float* centered = own.scratch<float>(dims);
      int32_t* words = own.scratch<int32_t>(pairs());
      for (int64_t place = panel * kPanel; place < (panel + 1) * kPanel; ++place) {
        set_point(place, place < slots ? point_at(place) : nullptr, centered, words);
      }
    });
  }

  Block new_block(Executor& ex) const {
    return {0, {}, {}, ex.scratch<int32_t>(kBlock * pairs()), ex.scratch<float>(dims_)};
  }

  JG_INLINE void round_queries(const Cloud<T>& queries, const int32_t* ids, int size,
                               Block& block) const {
    block.size = size;
    for (int q = 0; q < kBlock; ++q) {
      block.norms[q] = round_point(queries.point(ids[lesser(q, size - 1)]), block.centered,
                                   block.words + q * pairs(), block.units[q]);
    }
  }

  // Writes a row for each query, with the estimates for whole panels of the slots [begin, end).
  JG_INLINE void estimate(const Block& block, int64_t begin, int64_t end, float* rows,
                          int64_t stride) const {
    for (int64_t place = begin; place < end; place += kPanel, rows += kPanel) {
      for (int q = 0; q < block.size; q += kTileQueries) {
        estimate_tile(place, block.words + q * pairs(), block.units + q, rows + q * stride, stride);
      }
    }
  }

  // What turns an estimate into a bound on a squared distance: from above, and once the point's
  // margin is taken off, from below.
  JG_INLINE double to_upper(double norm) const { return norm * (1 + error_) + kUnderflow; }
  JG_INLINE double to_lower(double norm) const {
    return norm < kInfinity<double> ? norm * (1 - error_) - kUnderflow : -norm;
  }

  float* margins;

 private:
  JG_INLINE int64_t pairs() const { return (dims_ + 1) / 2; }

  // The error grows with the norms, so the origin moves to a median, which outliers cannot drag.
  template <class PointAt>
  void find_center(Executor& ex, int64_t size, PointAt point_at) {
    constexpr int kSamples = 7;
    center_ = ex.scratch<T>(dims_);
    for (int64_t axis = 0; axis < dims_; ++axis) {
      T values[kSamples];
      for (int i = 0; i < kSamples; ++i) {
        values[i] = point_at(size * i / kSamples)[axis];
      }
      std::nth_element(values, values + kSamples / 2, values + kSamples);
      center_[axis] = values[kSamples / 2];
    }
  }

  // Writes a centered point as multiples of `unit`, and returns its squared norm. One that is too
  // short becomes zeros. So does one too long, with an infinite norm that nothing rules out.
  JG_INLINE float round_point(const T* point, float* to, int32_t* words, float& unit) const {
    for (int64_t axis = 0; axis < dims_; ++axis) {
      to[axis] = static_cast<float>(point[axis] - center_[axis]);
    }
    const float norm = dot(to, to, dims_);
    std::fill_n(words, pairs(), 0);
    unit = 0;
    if (!(norm < kMostNorm)) return kInfinity<float>;
    if (norm < kLeastNorm) return norm;
    unit = std::sqrt(norm) / kLength;
    constexpr float kRounder = 3 << 22;
    const float divisor = unit;
    for (int64_t x = 0, dims = dims_; x < dims; ++x) {
      const auto value = static_cast<int16_t>((to[x] / divisor + kRounder) - kRounder);
      memcpy(reinterpret_cast<char*>(words) + 2 * x, &value, 2);
    }
    return norm;
  }

  JG_INLINE void set_point(int64_t place, const T* point, float* centered, int32_t* words) {
    const float norm = round_point(point ? point : center_, centered, words, units_[place]);
    units_[place] *= -2;
    norms_[place] = point ? static_cast<float>(norm * (1 + error_)) : kInfinity<float>;
    margins[place] = static_cast<float>(norm * 2 * error_);
    int32_t* to = panels_ + place / kPanel * kPanel * pairs() + place % kPanel;
    for (int64_t pair = 0, end = pairs(); pair < end; ++pair) to[pair * kPanel] = words[pair];
  }

  // Bounds from above on the squared distances, less the queries' own terms.
  __attribute__((noinline)) void estimate_tile(int64_t place, const int32_t* asking,
                                               const float* units, float* rows,
                                               int64_t stride) const {
    const int32_t* values = panels_ + place * pairs();
    Vector<int32_t> sums[kTileQueries][kTileVectors];
    // Unrolled early, or the compiler clears a copy in memory with a slow string instruction.
#pragma GCC unroll 24
    for (int i = 0; i < kTileQueries * kTileVectors; ++i)
      sums[i / kTileVectors][i % kTileVectors] = Vector<int32_t>{};
    for (int64_t pair = 0, end = pairs(); pair < end; ++pair, values += kPanel) {
      for (int q = 0; q < kTileQueries; ++q) {
        const Vector<int32_t> own = splat(asking[q * end + pair]);
        for (int v = 0; v < kTileVectors; ++v)
          sums[q][v] += dot_pairs(load(values + v * kLanes<float>), own);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kTileVectors; ++v) {
      const int at = v * kLanes<float>;
      const Vector<float> unit = load(units_ + place + at), norm = load(norms_ + place + at);
#pragma GCC unroll 6
      for (int q = 0; q < kTileQueries; ++q) {
        store(rows + q * stride + at,
              __builtin_convertvector(sums[q][v], Vector<float>) * unit * units[q] + norm);
      }
    }
  }

  const double error_;
  const int64_t dims_;
  T* center_;
  int32_t* panels_;  // [panels][pairs][kPanel]
  float* units_;     // Times -2.
  float* norms_;     // Squared, and raised by the error.
};

JG_VECTOR_END
}  // namespace jg
