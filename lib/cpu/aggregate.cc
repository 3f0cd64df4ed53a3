// Reducing messages on the CPU: spans go to threads, and features to the widest vectors.

#include "cpu/aggregate.h"

#include "cpu/settings.h"

namespace jg {

template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job) {
  if (job.spans == 0 || job.messages.width == 0) return;
  const int64_t cost = (1 + job.messages.size.get() / job.spans) * (1 + job.messages.width / 16);
  with_vector_width([&](auto bytes) {
    const auto reduce = reduce_span_range<bytes, T>;
    ex.for_each_range(
        job.spans, [&](int64_t begin, int64_t end) { reduce(job, begin, end); }, cost);
  });
}

template void reduce_spans(Executor&, const ReductionJob<float>&);
template void reduce_spans(Executor&, const ReductionJob<double>&);

}  // namespace jg
