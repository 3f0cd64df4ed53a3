// kNN among wide features. Dot products of points rounded to 16 bits estimate all the distances, in
// a third of the operations, and only the points that their error cannot rule out are measured.
#pragma once

#include "cpu/present.h"
#include "cpu/vector/shortlist.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T>
class ScreenedSearch {
 public:
  static constexpr bool kSpatial = false;
  using List = Shortlist<T, ByDistance>;

  static bool pays(int64_t points, int64_t queries, int dims, int64_t k) {
    return dims >= 8 && dims <= 1 << 16 && queries >= kBlock && points >= 6 * k &&
           (k <= kMostColumns * 7 / 8 || points >= 2 * kRowSize + 16 * k);
  }

  ScreenedSearch(Executor& ex, const Cloud<T>& cloud)
      : cloud_(cloud), dims_(cloud.dims), list_(list_present(ex, cloud)) {
    if (list_.size == 0) return;
    // Rounding to integers moves a point by `moved` of its length. Rounding the centered points,
    // the norms and the exact sum adds up to (2 * dims + 8) epsilons.
    const double moved = 0.51 * std::sqrt(dims_) / kLength;
    error_ = (2 + moved) * moved + (3.0 * dims_ + 24) * std::numeric_limits<float>::epsilon();
    find_center(ex);
    slots_ = divide_up(list_.size, kMostColumns) * kMostColumns;
    panels_ = ex.scratch<int32_t>(slots_ * pairs());
    units_ = ex.scratch<float>(slots_);
    norms_ = ex.scratch<float>(slots_), margins_ = ex.scratch<float>(slots_);
    ex.for_each_task(slots_ / kPanel, kPanel * dims_,
                     [&](Executor& own, int64_t panel) { fill_panel(own, panel); });
  }

  PointList points() const { return list_; }

  template <class Output>
  void answer(Executor& ex, const Cloud<T>& queries, const int32_t* ids, int64_t count, int64_t k,
              Match<T> limit, const Output& output) const {
    List lists[kBlock];
    for (int q = 0; q < lesser<int64_t>(kBlock, count); ++q) lists[q] = List(ex, k);
    float* centered = ex.scratch<float>(dims_);
    int32_t* asking = ex.scratch<int32_t>(kBlock * pairs());
    float* rows = ex.scratch<float>(kBlock * kRowStride);
    int32_t* places = ex.scratch<int32_t>(kRowStride);
    for (int64_t first = 0; first < count; first += kBlock) {
      const int size = static_cast<int>(lesser<int64_t>(kBlock, count - first));
      float norms[kBlock], units[kBlock];
      for (int q = 0; q < kBlock; ++q) {
        const T* query = queries.point(ids[first + lesser(q, size - 1)]);
        norms[q] = round_point(query, centered, asking + q * pairs(), units[q]);
      }
      for (int q = 0; q < size; ++q) lists[q].restart(limit);
      for (int64_t begin = 0; begin < slots_; begin += kRowSize) {
        const int length = static_cast<int>(lesser<int64_t>(kRowSize, slots_ - begin));
        for (int at = 0; at < length; at += kPanel) {
          for (int q = 0; q < size; q += kTileQueries) {
            estimate_tile(begin + at, asking + q * pairs(), units + q, rows + q * kRowStride + at);
          }
        }
        for (int q = 0; q < size; ++q) {
          const int found =
              screen(rows + q * kRowStride, begin, length, norms[q], lists[q], places);
          measure(queries.point(ids[first + q]), list_.ids + begin, places, found, lists[q]);
          if (begin == 0 || begin + length == slots_) lists[q].sort_and_cut();
        }
      }
      for (int q = 0; q < size; ++q) output.write(ids[first + q], lists[q]);
    }
  }

 private:
  static constexpr int kBlock = 24, kTileQueries = 6, kTileVectors = JG_VECTOR_BYTES == 64 ? 4 : 2;
  static constexpr int kPanel = kTileVectors * kLanes<float>;
  static constexpr int kRowSize = 1024, kRowStride = kRowSize + 16;
  static constexpr float kLength = 32000;  // Of a point in integers.
  static constexpr float kLeastNorm = 1e-30f, kMostNorm = 1e36f;
  // Beyond the relative error, zeros for a short point lose at most this.
  static constexpr double kUnderflow = 1e6 * kLeastNorm;

  JG_INLINE int64_t pairs() const { return (dims_ + 1) / 2; }

  // The error grows with the norms, so the origin moves to a median, which outliers cannot drag.
  void find_center(Executor& ex) {
    constexpr int kSamples = 7;
    center_ = ex.scratch<T>(dims_);
    for (int64_t axis = 0; axis < dims_; ++axis) {
      T values[kSamples];
      for (int i = 0; i < kSamples; ++i) {
        values[i] = cloud_.point(list_.ids[list_.size * i / kSamples])[axis];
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
    Vector<float> sums{};
    int64_t axis = 0;
    for (; axis + kLanes<float> <= dims_; axis += kLanes<float>) {
      sums += load(to + axis) * load(to + axis);
    }
    float norm = 0;
    for (; axis < dims_; ++axis) norm += square(to[axis]);
    for (int lane = 0; lane < kLanes<float>; ++lane) norm += sums[lane];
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

  void fill_panel(Executor& ex, int64_t panel) {
    float* centered = ex.scratch<float>(dims_);
    int32_t* words = ex.scratch<int32_t>(pairs());
    for (int lane = 0; lane < kPanel; ++lane) {
      const int64_t place = panel * kPanel + lane;
      const T* point = cloud_.point(list_.ids[lesser(place, list_.size - 1)]);
      const float norm = round_point(point, centered, words, units_[place]);
      units_[place] *= -2;
      norms_[place] =
          place < list_.size ? static_cast<float>(norm * (1 + error_)) : kInfinity<float>;
      margins_[place] = static_cast<float>(norm * 2 * error_);
      int32_t* to = panels_ + panel * kPanel * pairs() + lane;
      for (int64_t pair = 0, end = pairs(); pair < end; ++pair) to[pair * kPanel] = words[pair];
    }
  }

  // Bounds from above on the squared distances, less the queries' own terms.
  __attribute__((noinline)) void estimate_tile(int64_t place, const int32_t* asking,
                                               const float* units, float* rows) const {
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
        store(rows + q * kRowStride + at,
              __builtin_convertvector(sums[q][v], Vector<float>) * unit * units[q] + norm);
      }
    }
  }

  // Lists the places in a row that may be within the list's limit, and among the first k.
  JG_INLINE int screen(const float* row, int64_t begin, int length, double norm, const List& list,
                       int32_t* places) const {
    double most = list.limit.squared;
    if (begin == 0 && norm < kInfinity<double>) {
      most = lesser(most, bound_on_kth(row, length, list.k) + norm * (1 + error_) + kUnderflow);
    }
    most = norm < kInfinity<double> ? most - norm * (1 - error_) + kUnderflow : norm;
    const Vector<float> bound = splat(static_cast<float>(most));
    const float* margins = margins_ + begin;
    int found = 0;
    for (int at = 0; at < length; at += 64) {
      uint64_t beyond = 0;
      for (int i = 0; i < 64; i += kLanes<float>) {
        beyond |= uint64_t{lanes_below(bound, load(row + at + i) - load(margins + at + i))} << i;
      }
      for_each_bit(~beyond, [&](int i) { places[found++] = at + i; });
    }
    while (found && begin + places[found - 1] >= list_.size) --found;
    return found;
  }

  using Short = Vector<T, 16>;
  static constexpr int kSide = 16 / sizeof(T);

  // Turns vectors of one point's axes into vectors of one axis's points.
  JG_INLINE static void transpose(Short* rows) {
    if constexpr (kSide == 2) {
      const Short first = __builtin_shufflevector(rows[0], rows[1], 0, 2);
      rows[1] = __builtin_shufflevector(rows[0], rows[1], 1, 3), rows[0] = first;
    } else {
      for (int pass = 0; pass < 2; ++pass) {
        const Short old[4] = {rows[0], rows[1], rows[2], rows[3]};
        for (int i = 0; i < 2; ++i) {
          rows[2 * i] = __builtin_shufflevector(old[i], old[i + 2], 0, 4, 1, 5);
          rows[2 * i + 1] = __builtin_shufflevector(old[i], old[i + 2], 2, 6, 3, 7);
        }
      }
    }
  }

  JG_INLINE static Short load_short(const T* from) {
    Short values;
    memcpy(&values, from, sizeof values);
    return values;
  }

  // Each sum must go in order of axis, so several points are summed side by side.
  void measure(const T* query, const int32_t* ids, const int32_t* places, int count,
               List& list) const {
    constexpr int kGroups = 2, kAtOnce = kGroups * kSide;
    const int64_t dims = dims_;
    for (int first = 0; first < count; first += kAtOnce) {
      const T* points[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) {
        points[i] = cloud_.point(ids[places[lesser(first + i, count - 1)]]);
      }
      Short sums[kGroups] = {};
      int64_t axis = 0;
      for (; axis + kSide <= dims; axis += kSide) {
        for (int g = 0; g < kGroups; ++g) {
          Short apart[kSide];
          for (int i = 0; i < kSide; ++i) {
            apart[i] = load_short(points[g * kSide + i] + axis) - load_short(query + axis);
          }
          transpose(apart);
          for (int i = 0; i < kSide; ++i) sums[g] += apart[i] * apart[i];
        }
      }
      T totals[kAtOnce];
      memcpy(totals, sums, sizeof totals);
      for (int i = 0; i < lesser(kAtOnce, count - first); ++i) {
        for (int64_t rest = axis; rest < dims; ++rest) {
          totals[i] += square(points[i][rest] - query[rest]);
        }
        list.offer({totals[i], ids[places[first + i]]});
      }
      list.make_room();
    }
  }

  const Cloud<T> cloud_;
  const int64_t dims_;
  const PointList list_;
  int64_t slots_;
  double error_;  // Relative to the sum of two squared norms.
  T* center_;
  int32_t* panels_;  // [panels][pairs][kPanel]
  float* units_;     // Times -2.
  float* norms_;     // Squared, and raised by the error.
  float* margins_;   // From a point's bound from above to its bound from below.
};

JG_VECTOR_END
}  // namespace jg
