// Neighbor searches on the CPU: clouds go to threads, and each to the widest vectors.

#include "cpu/settings.h"
#include "cpu/uneven_tasks.h"
#include "cpu/vector_steps.h"

namespace jg {

template <class T>
void find_neighbors(Executor& ex, const NeighborJob<T>& job) {
  const Clouds<T>& points = job.points;
  const auto size = [&](int64_t c) {
    const Cloud<T> cloud = points[c];
    return cloud.size() +
           job.queries.cloud(cloud.item * points.repeat, cloud.segment).size() * points.repeat;
  };
  for_each_uneven_task(ex, points.size(), 30 * int64_t{points.dims}, size,
                       [&](Executor& own, int64_t c) {
                         with_vector_width([&](auto bytes) { search_cloud<bytes>(own, job, c); });
                       });
}

template void find_neighbors(Executor&, const NeighborJob<float>&);
template void find_neighbors(Executor&, const NeighborJob<double>&);

}  // namespace jg
