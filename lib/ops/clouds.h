// Reads point clouds from a call. Point ops take the whole batch at once, so that a GPU gets
// many small clouds in one launch.
#pragma once

#include "core/cloud.h"
#include "ops/call.h"
#include "ops/loops.h"

namespace jg {

template <class T>
Clouds<T> read_clouds(Executor& ex, Call& call, std::string_view points = "points",
                      std::string_view mask = "mask", std::string_view sizes_name = "sizes") {
  const BatchedIds sizes = call.in_ids(sizes_name);
  const int64_t items = call.items(), n = call.dim(points, 0);
  const int64_t segments = sizes.first.given ? sizes.first.size : 1;
  const int64_t* starts = nullptr;
  if (sizes.first.given) {
    const Fault bad_size =
        call.fault({"{argument} holds {value}; each must be in [0, {limit}], the number of points",
                    sizes_name, n});
    const Fault overrun =
        call.fault({"{argument} sums to {value}, but there are only {limit} points; pass the "
                    "size of each concatenated cloud",
                    sizes_name, n});
    const auto checked_size = [=] JG_DEVICE(int64_t c) {
      const int64_t size = sizes[c / segments][c % segments];
      if (!in_range(size, n + 1)) bad_size.of(c / segments).report(size);
      return std::clamp<int64_t>(size, 0, n);
    };
    starts = sum_up(ex, items * segments, checked_size).before;
    ex.for_each(items, [=] JG_DEVICE(int64_t item) {
      const int64_t total = starts[(item + 1) * segments] - starts[item * segments];
      if (total > n) overrun.of(item).report(total);
    });
  }
  return {call.in<T>(points),
          call.in<bool>(mask),
          starts,
          items,
          segments,
          static_cast<int32_t>(n),
          static_cast<int>(call.dim(points, 1))};
}

// Calls `f(cloud, id, row)` for each of the `items * num_points` rows, present or not.
template <class T, class F>
void for_each_point(Executor& ex, const Clouds<T>& all, F f, int64_t cost = 1) {
  const Clouds<T> clouds = all;
  const int64_t n = clouds.num_points;
  ex.for_each_range(
      clouds.items * n,
      [=] JG_DEVICE(int64_t row, int64_t end) {
        while (row < end) {
          const int64_t item = row / n, first = item * n;
          const Cloud<T> cloud = clouds.cloud_of(item, row - first);
          const int64_t stop = std::min(end, first + (cloud.size() ? cloud.end : n));
          for (; row < stop; ++row) f(cloud, static_cast<int32_t>(row - first), row);
        }
      },
      cost);
}

// Writes the "node_mask" of a graph over the points.
template <class T>
void mark_present(Executor& ex, Call& call, const Clouds<T>& clouds) {
  bool* present = call.out<bool>("node_mask").first.data;
  for_each_point(
      ex, clouds,
      [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t row) {
        present[row] = cloud.holds(id);
      },
      clouds.dims);
}

}  // namespace jg
