// Dot products along edges on the CPU, where fetching the rows is most of the work.

#include "ops/edge_dots.h"

#include "ops/item_ranges.h"

namespace jg {
namespace {

template <class T, class Term>
JG_INLINE T sum_in_lanes(int64_t size, Term term) {
  T lanes[kDotLanes] = {}, sum = 0;
  int64_t f = 0;
  for (; f + kDotLanes <= size; f += kDotLanes) {
    for (int lane = 0; lane < kDotLanes; ++lane) lanes[lane] += term(f + lane);
  }
  for (int lane = 0; lane < kDotLanes; ++lane) {
    sum += f + lane < size ? lanes[lane] + term(f + lane) : lanes[lane];
  }
  return sum;
}

template <class T>
JG_INLINE T dot(Factors<T> rows, int64_t width) {
  if (rows.gates) return sum_in_lanes<T>(width, [=](int64_t f) { return rows.gated_product(f); });
  return sum_in_lanes<T>(width, [=](int64_t f) { return rows.product(f); });
}

}  // namespace

template <class T>
void multiply_rows(Executor& ex, const DotsJob<T>& job) {
  constexpr int64_t kAhead = 6;
  const int64_t width = job.messages.width, each = job.edges.per_item();
  const auto multiply = [=](int64_t item, int64_t begin, int64_t end) {
    const Dots<T> dots = job[item];
    for (int64_t e = begin; e < end; ++e) {
      if (e + kAhead < end && dots.real(e + kAhead)) {
        const Factors<T> later = dots[e + kAhead];
        prefetch_row(later.value, width);
        prefetch_row(later.other, width);
        if (later.gates) prefetch_row(later.gates, width);
      }
      job.out[item * each + e] = dots.real(e) ? dot(dots[e], width) : T{0};
    }
  };
  for_each_range_of_items(ex, job.items, each, multiply, 4 + width / 4);
}

template void multiply_rows(Executor&, const DotsJob<float>&);
template void multiply_rows(Executor&, const DotsJob<double>&);

}  // namespace jg
