// Farthest point sampling on the CPU: clouds go to threads, and each to the widest vectors.

#include "cpu/settings.h"
#include "cpu/vector_steps.h"

namespace jg {

template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job) {
  const int64_t points = job.clouds.num_points / std::max<int64_t>(job.clouds.segments, 1);
  const int64_t cost = 200 + (4 * points + 30 * job.samples) * job.clouds.dims;
  ex.for_each_task(job.clouds.size(), cost, [&](Executor& own, int64_t c) {
    int32_t* picks = job.indices + c * job.samples;
    with_vector_width([&](auto bytes) {
      job.counts[c] = pick_in_cloud<bytes>(own, job.clouds[c], job.starts[c], job.samples, picks);
    });
    std::fill(picks + job.counts[c], picks + job.samples, job.clouds.num_points);
  });
}

template void pick_farthest_points(Executor&, const FarthestPointJob<float>&);
template void pick_farthest_points(Executor&, const FarthestPointJob<double>&);

}  // namespace jg
