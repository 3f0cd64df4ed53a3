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
  int64_t* starts = nullptr;
  if (sizes.first.given) {
    const Fault bad_size =
        call.fault({"{argument} holds {value}; each must be in [0, {limit}], the number of points",
                    sizes_name, n});
    const Fault overrun =
        call.fault({"{argument} sums to {value}, but there are only {limit} points; pass the "
                    "size of each concatenated cloud",
                    sizes_name, n});
    starts = ex.scratch<int64_t>(items * segments + 1);
    ex.scan(
        items * segments,
        [=] JG_HD(int64_t c) {
          const int64_t size = sizes[c / segments][c % segments];
          if (!in_range(size, n + 1)) Call::fault_of(bad_size, c / segments).report(size);
          return std::clamp<int64_t>(size, 0, n);
        },
        [=] JG_HD(int64_t c, int64_t before, int64_t) { starts[c] = before; },
        [=] JG_HD(int64_t total) { starts[items * segments] = total; });
    ex.for_each(items, [=] JG_HD(int64_t item) {
      const int64_t total = starts[(item + 1) * segments] - starts[item * segments];
      if (total > n) Call::fault_of(overrun, item).report(total);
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

}  // namespace jg
