// kNN among wide features. Dot products in single precision estimate all the distances, in a third
// of the operations, and only the points that their error cannot rule out are measured exactly.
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
           (k <= kMostColumns || points >= 2 * kRowSize + 16 * k);
  }

  ScreenedSearch(Executor& ex, const Cloud<T>& cloud)
      : cloud_(cloud), dims_(cloud.dims), list_(list_present(ex, cloud)) {
    if (list_.size == 0) return;
    // Rounding the points, the estimate and the exact sum adds up to (2 * dims + 8) epsilons of the
    // two squared norms.
    error_ = (3.0 * dims_ + 24) * std::numeric_limits<float>::epsilon();
    underflow_ = (3.0 * dims_ + 24) * std::numeric_limits<float>::min();
    find_center(ex);
    slots_ = divide_up(list_.size, kMostColumns) * kMostColumns;
    panels_ = ex.scratch<float>(slots_ * dims_);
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
    float* asking = ex.scratch<float>(kBlock * dims_);
    float* rows = ex.scratch<float>(kBlock * kRowStride);
    int32_t* places = ex.scratch<int32_t>(kRowStride);
    for (int64_t first = 0; first < count; first += kBlock) {
      const int size = static_cast<int>(lesser<int64_t>(kBlock, count - first));
      float norms[kBlock];
      for (int q = 0; q < kBlock; ++q) {
        norms[q] = center(queries.point(ids[first + lesser(q, size - 1)]), asking + q * dims_);
      }
      for (int q = 0; q < size; ++q) lists[q].restart(limit);
      for (int64_t begin = 0; begin < slots_; begin += kRowSize) {
        const int length = static_cast<int>(lesser<int64_t>(kRowSize, slots_ - begin));
        for (int at = 0; at < length; at += kPanel) {
          for (int q = 0; q < size; q += kTileQueries) {
            estimate_tile(begin + at, asking + q * dims_, rows + q * kRowStride + at);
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

  // Returns the squared norm. A point whose products could overflow becomes zeros with an infinite
  // norm, and is never ruled out.
  JG_INLINE float center(const T* point, float* to) const {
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
    if (norm < 1e36f) return norm;
    std::fill_n(to, dims_, 0);
    return kInfinity<float>;
  }

  void fill_panel(Executor& ex, int64_t panel) {
    float* centered = ex.scratch<float>(dims_);
    for (int lane = 0; lane < kPanel; ++lane) {
      const int64_t place = panel * kPanel + lane;
      const float norm = center(cloud_.point(list_.ids[lesser(place, list_.size - 1)]), centered);
      norms_[place] =
          place < list_.size ? static_cast<float>(norm * (1 + error_)) : kInfinity<float>;
      margins_[place] = static_cast<float>(norm * 2 * error_);
      float* to = panels_ + panel * kPanel * dims_ + lane;
      for (int64_t axis = 0; axis < dims_; ++axis) to[axis * kPanel] = -2 * centered[axis];
    }
  }

  // Bounds from above on the squared distances, less the queries' own terms.
  __attribute__((noinline)) void estimate_tile(int64_t place, const float* asking,
                                               float* rows) const {
    const float* values = panels_ + place * dims_;
    Vector<float> sums[kTileQueries][kTileVectors] = {};
    for (int64_t axis = 0, dims = dims_; axis < dims; ++axis, values += kPanel) {
      for (int q = 0; q < kTileQueries; ++q) {
        const Vector<float> own = splat(asking[q * dims + axis]);
        for (int v = 0; v < kTileVectors; ++v) {
          sums[q][v] = multiply_add(load(values + v * kLanes<float>), own, sums[q][v]);
        }
      }
    }
    for (int q = 0; q < kTileQueries; ++q) {
      for (int v = 0; v < kTileVectors; ++v) {
        const int at = v * kLanes<float>;
        store(rows + q * kRowStride + at, sums[q][v] + load(norms_ + place + at));
      }
    }
  }

  // Lists the places in a row that may be within the list's limit, and among the first k.
  JG_INLINE int screen(const float* row, int64_t begin, int length, double norm, const List& list,
                       int32_t* places) const {
    double most = list.limit.squared;
    if (begin == 0 && norm < kInfinity<double>) {
      most = lesser(most, bound_on_kth(row, length, list.k) + norm * (1 + error_) + underflow_);
    }
    most = norm < kInfinity<double> ? most - norm * (1 - error_) + underflow_ : norm;
    const Vector<float> bound = splat(static_cast<float>(most));
    const float* margins = margins_ + begin;
    int found = 0;
    Vector<int32_t> firsts{};
    for (int at = 0; at < length; at += kLanes<float>, firsts += kLanes<float>) {
      const uint32_t beyond = lanes_below(bound, load(row + at) - load(margins + at));
      found += list_lanes(places + found, firsts, beyond ^ ((1u << kLanes<float>)-1));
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
  double error_, underflow_;  // Relative to the sum of two squared norms, and absolute.
  T* center_;
  float* panels_;   // [panels][dims][kPanel], centered and times -2.
  float* norms_;    // Squared, and raised by the error.
  float* margins_;  // From a point's bound from above to its bound from below.
};

JG_VECTOR_END
}  // namespace jg
