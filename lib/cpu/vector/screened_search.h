// kNN among wide features. Rounded points estimate the distances, and only the points that the
// estimates cannot rule out are measured. Learned features mostly lie near a surface of few
// dimensions, so a ball around each group of points also lets most groups go without estimates.
#pragma once

#include <numeric>
#include <optional>

#include "cpu/vector/rounded_points.h"
#include "cpu/vector/shortlist.h"
#include "cpu/vector/split_order.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T>
class ScreenedSearch {
 public:
  using List = Shortlist<T, ByDistance>;

  static bool pays(int64_t points, int64_t queries, int dims, int64_t k) {
    return dims >= 8 && dims <= 1 << 16 && queries >= kBlock && points >= 6 * k &&
           (k <= kRowSize / 4 || points >= 2 * kRowSize + 16 * k);
  }

  // Few queries would not repay putting the points in order.
  ScreenedSearch(Executor& ex, const Cloud<T>& cloud, int64_t queries)
      : cloud_(cloud),
        dims_(cloud.dims),
        error_(Rounded::error_for(dims_)),
        has_balls_(cloud.size() >= 12 * kGroup && queries >= 128 * bits_for(cloud.size() / kGroup)),
        list_(in_order(ex, cloud)),
        groups_(divide_up(list_.size, kGroup)) {
    if (list_.size == 0) return;
    const int64_t balls = has_balls_ ? groups_ : 0;
    T* centers = ex.scratch<T>(balls * dims_);
    radii_ = ex.scratch<float>(balls + kGroup);
    std::fill_n(radii_ + balls, kGroup, 0);
    ex.for_each_task(balls, kGroup * dims_ / 2, [&](Executor& own, int64_t g) {
      radii_[g] = find_ball(g, centers + g * dims_, own.scratch<T>(dims_));
    });
    // The balls' centers follow the points.
    rounded_.emplace(ex, dims_, list_.size, groups_ * kGroup + balls,
                     [&](int64_t place) -> const T* {
                       if (place >= groups_ * kGroup)
                         return centers + (place - groups_ * kGroup) * dims_;
                       return place < list_.size ? cloud.point(list_.ids[place]) : nullptr;
                     });
  }

  PointList points() const { return list_; }
  PointList in_order(Executor& ex, const Cloud<T>& cloud) const {
    const PointList list = list_present(ex, cloud);
    if (has_balls_) order_by_splits<kGroup>(ex, cloud, list.ids, list.size);
    return list;
  }
  int64_t query_cost() const { return list_.size * dims_ / 64; }

  template <class Output>
  void answer(Executor& ex, const Cloud<T>& queries, const int32_t* ids, int64_t count, int64_t k,
              Match<T> limit, const Output& output) const {
    List lists[kBlock];
    for (int q = 0; q < lesser<int64_t>(kBlock, count); ++q) lists[q] = List(ex, k);
    Work work(ex, *this);
    int32_t* places = ex.scratch<int32_t>(kRowStride);
    for (int64_t first = 0; first < count; first += kBlock) {
      const int size = static_cast<int>(lesser<int64_t>(kBlock, count - first));
      rounded_->round_queries(queries, ids + first, size, work.block);
      for (int q = 0; q < size; ++q) lists[q].restart(limit);
      work.row_groups = 0, work.next_group = 0;
      if (has_balls_) begin_with_nearest(work, lists);
      for (bool is_first = true, is_last = false; !is_last; is_first = false, work.row_groups = 0) {
        is_last = fill_rows(work);
        for (int q = 0; q < size; ++q) {
          const int found =
              screen(work, q, is_first ? bound(work, q, lists[q]) : lists[q].limit.squared, places);
          measure(queries.point(ids[first + q]), places, found, lists[q]);
          if (is_first || is_last) lists[q].sort_and_cut();
          if (!is_last) work.reaches[q] = reach(lists[q].limit.squared);
        }
      }
      for (int q = 0; q < size; ++q) output.write(ids[first + q], lists[q]);
    }
  }

 private:
  using Rounded = RoundedPoints<T>;
  static constexpr int kBlock = Rounded::kBlock, kGroup = kMostColumns;
  static constexpr int kRowSize = 2048, kRowStride = kRowSize + 16;

  // A block of queries on its way through the groups.
  struct Work {
    typename Rounded::Block block;
    float* rows;  // For each query, the estimates of some groups' points.
    int32_t in_rows[kRowSize / kGroup];
    int row_groups;
    int64_t next_group;

    int64_t ball_stride;
    float* ball_rows;
    float* nearness;  // Of each ball, to any query. Minus infinity once its group is in a row.
    int32_t* by_nearness;
    float reaches[kBlock];

    Work(Executor& ex, const ScreenedSearch& search)
        : block(search.rounded_->new_block(ex)),
          rows(ex.scratch<float>(kBlock * kRowStride)),
          ball_stride(search.groups_ / kGroup * kGroup + kGroup + 16),
          ball_rows(ex.scratch<float>(kBlock * ball_stride)),
          nearness(ex.scratch<float>(ball_stride)),
          by_nearness(ex.scratch<int32_t>(search.groups_)) {}
  };

  // At least any true distance whose square is computed as `squared` or less.
  JG_INLINE float reach(double squared) const {
    return static_cast<float>(std::sqrt(squared * (1 + error_) + Rounded::kUnderflow));
  }

  // Writes a group's mean, and returns a radius that holds the group.
  float find_ball(int64_t group, T* __restrict center, T* __restrict apart) const {
    const int32_t* ids = list_.ids + group * kGroup;
    const int64_t size = lesser<int64_t>(kGroup, list_.size - group * kGroup), dims = dims_;
    const T share = T{1} / static_cast<T>(size);
    std::fill_n(center, dims, 0);
    for (int64_t i = 0; i < size; ++i) {
      const T* point = cloud_.point(ids[i]);
      for (int64_t axis = 0; axis < dims; ++axis) center[axis] += point[axis] * share;
    }
    T most = 0;
    for (int64_t i = 0; i < size; ++i) {
      const T* point = cloud_.point(ids[i]);
      for (int64_t axis = 0; axis < dims; ++axis) apart[axis] = point[axis] - center[axis];
      most = greater(most, dot(apart, apart, dims));
    }
    return reach(most);
  }

  JG_INLINE void take_group(Work& work, int64_t group) const {
    rounded_->estimate(work.block, group * kGroup, (group + 1) * kGroup,
                       work.rows + work.row_groups * kGroup, kRowStride);
    work.in_rows[work.row_groups++] = static_cast<int32_t>(group);
  }

  // The groups nearest to the block tell how far each query has to look.
  void begin_with_nearest(Work& work, const List* lists) const {
    const int size = work.block.size;
    rounded_->estimate(work.block, groups_ * kGroup, groups_ * kGroup + groups_, work.ball_rows,
                       work.ball_stride);
    for (int64_t g = 0; g < groups_; g += kLanes<float>) {
      Vector<float> least = splat(std::numeric_limits<float>::max());
      for (int q = 0; q < size; ++q) {
        least =
            lesser(load(work.ball_rows + q * work.ball_stride + g) + work.block.norms[q], least);
      }
      store(work.nearness + g, least);
    }
    const int64_t first =
        lesser<int64_t>(lesser<int64_t>(3 + lists->k / 16, groups_), kRowSize / kGroup);
    int32_t* order = work.by_nearness;
    std::iota(order, order + groups_, 0);
    std::partial_sort(order, order + first, order + groups_,
                      [&](int32_t a, int32_t b) { return work.nearness[a] < work.nearness[b]; });
    for (int64_t i = 0; i < first; ++i) {
      take_group(work, order[i]);
      work.nearness[order[i]] = -kInfinity<float>;
    }
    for (int q = 0; q < size; ++q) work.reaches[q] = reach(bound(work, q, lists[q]));
  }

  // The groups from `first` on that are still to come, and whose ball some query reaches.
  JG_INLINE uint32_t reached_groups(const Work& work, int64_t first) const {
    // Twice the error covers the rounding here too.
    const Vector<float> margins = load(rounded_->margins + groups_ * kGroup + first) * 2;
    const auto widening = static_cast<float>(1 + error_);
    uint32_t beyond = ~0u;
    for (int q = 0; q < work.block.size; ++q) {
      const double norm = work.block.norms[q];
      const auto own = static_cast<float>(rounded_->to_lower(norm) - norm * error_);
      const Vector<float> apart = load(radii_ + first) + work.reaches[q];
      beyond &= lanes_below(apart * apart * widening,
                            load(work.ball_rows + q * work.ball_stride + first) - margins + own);
    }
    return ~beyond & lanes_below(splat(-kInfinity<float>), load(work.nearness + first));
  }

  // Returns whether no group is left.
  bool fill_rows(Work& work) const {
    uint32_t wanted = ~0u;
    for (int64_t &g = work.next_group, begin = g; g < groups_; ++g) {
      const int lane = g % kLanes<float>;
      if (has_balls_ && (lane == 0 || g == begin)) wanted = reached_groups(work, g - lane);
      if (!(wanted >> lane & 1)) continue;
      if (work.row_groups == kRowSize / kGroup) return false;
      take_group(work, g);
    }
    return true;
  }

  // From above, on the last squared distance that a query will keep.
  JG_INLINE double bound(const Work& work, int q, const List& list) const {
    const float* row = work.rows + q * kRowStride;
    const int size = work.row_groups * kGroup;
    const double kth =
        list.k <= 40 ? bound_on_kth(row, size, list.k) : bisect_to_kth(row, size, list.k);
    return lesser<double>(kth + rounded_->to_upper(work.block.norms[q]), list.limit.squared);
  }

  // Lists the places in a query's row that may be within `most`.
  JG_INLINE int screen(const Work& work, int q, double most, int32_t* places) const {
    const Vector<float> bound =
        splat(static_cast<float>(most - rounded_->to_lower(work.block.norms[q])));
    const float* row = work.rows + q * kRowStride;
    int found = 0;
    for (int slot = 0; slot < work.row_groups; ++slot, row += kGroup) {
      const int32_t first = work.in_rows[slot] * kGroup;
      const float* margins = rounded_->margins + first;
      uint64_t beyond = list_.size - first < kGroup ? ~uint64_t{0} << (list_.size - first) : 0;
      for (int i = 0; i < kGroup; i += kLanes<float>) {
        beyond |= uint64_t{lanes_below(bound, load(row + i) - load(margins + i))} << i;
      }
      for_each_bit(~beyond, [&](int i) { places[found++] = first + i; });
    }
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
  void measure(const T* query, const int32_t* places, int count, List& list) const {
    constexpr int kGroups = 2, kAtOnce = kGroups * kSide;
    const int64_t dims = dims_;
    for (int first = 0; first < count; first += kAtOnce) {
      const T* points[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) {
        points[i] = cloud_.point(list_.ids[places[lesser(first + i, count - 1)]]);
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
        list.offer({totals[i], list_.ids[places[first + i]]});
      }
      list.make_room();
    }
  }

  const Cloud<T> cloud_;
  const int64_t dims_;
  const double error_;
  const bool has_balls_;
  const PointList list_;
  const int64_t groups_;
  float* radii_;
  std::optional<Rounded> rounded_;
};

JG_VECTOR_END
}  // namespace jg
