// Farthest point sampling on the CPU: clouds go to threads, and each to the widest vectors.

#include "cpu/settings.h"
#include "cpu/uneven_tasks.h"
#include "cpu/vector_steps.h"

namespace jg {

template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job) {
  const auto size = [&](int64_t c) { return job.clouds[c].size(); };
  for_each_uneven_task(
      ex, job.clouds.size(), 10 * int64_t{job.clouds.dims}, size, [&](Executor& own, int64_t c) {
        int32_t* picks = job.indices + c * job.samples;
        with_vector_width([&](auto bytes) {
          job.counts[c] =
              pick_in_cloud<bytes>(own, job.clouds[c], job.starts[c], job.samples, picks);
        });
        std::fill(picks + job.counts[c], picks + job.samples, job.clouds.num_points);
      });
}

template void pick_farthest_points(Executor&, const FarthestPointJob<float>&);
template void pick_farthest_points(Executor&, const FarthestPointJob<double>&);

}  // namespace jg
