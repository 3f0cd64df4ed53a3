// Voxel grids on the CPU. Each cloud is one thread's: cores that share a hash table spend several
// times longer passing its cache lines around than one core takes to fill it.

#include "cpu/settings.h"
#include "cpu/vector_steps.h"

namespace jg {

template <class T>
void number_voxels(Executor& ex, const VoxelJob<T>& job) {
  const int64_t points = job.clouds.num_points / std::max<int64_t>(job.clouds.segments, 1);
  ex.for_each_task(job.clouds.size(), 100 + 2 * points * job.clouds.dims,
                   [&](Executor& own, int64_t c) {
                     with_vector_width([&](auto bytes) { number_cloud<bytes>(own, job, c); });
                   });
}

template void number_voxels(Executor&, const VoxelJob<float>&);
template void number_voxels(Executor&, const VoxelJob<double>&);

}  // namespace jg
