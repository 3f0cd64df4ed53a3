// Farthest point sampling on the CPU: clouds go to threads, and each to the widest vectors.

#include "cpu/settings.h"
#include "cpu/uneven_tasks.h"
#include "cpu/vector_steps.h"

namespace jg {

template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job) {
  const int64_t clouds = job.clouds.size();
  // Small clouds go faster in twos, if that leaves work for every thread.
  const bool in_twos =
      clouds >= 4 * ex.threads() &&
      int64_t{job.clouds.num_points} * job.clouds.dims < 24000 * job.clouds.segments;
  const int64_t each = in_twos ? 2 : 1;
  const auto last = [&](int64_t task) { return std::min((task + 1) * each, clouds) - 1; };
  const auto size = [&](int64_t task) {
    return std::max(job.clouds[task * each].size(), job.clouds[last(task)].size());
  };
  for_each_uneven_task(ex, divide_up(clouds, each), 10 * each * job.clouds.dims, size,
                       [&](Executor& own, int64_t task) {
                         with_vector_width([&](auto bytes) {
                           pick_in_clouds<bytes>(own, job, task * each, last(task) > task * each);
                         });
                         for (int64_t c = task * each; c <= last(task); ++c) {
                           int32_t* picks = job.indices + c * job.samples;
                           std::fill(picks + job.counts[c], picks + job.samples,
                                     job.clouds.num_points);
                         }
                       });
}

template void pick_farthest_points(Executor&, const FarthestPointJob<float>&);
template void pick_farthest_points(Executor&, const FarthestPointJob<double>&);

}  // namespace jg
