// Voxel grids on the CPU. Cores that share a hash table spend several times longer passing its
// cache lines around than one core takes to fill it. So each half of a cloud is one thread's,
// unless there are threads enough to repay sorting its voxels into buckets, which is up to three
// times the work.

#include "cpu/bucket_relabeler.h"
#include "cpu/settings.h"
#include "cpu/vector_steps.h"

namespace jg {
namespace {

constexpr int kKeyBits = 60;

// Each point's voxel in one word, or -1 if it is absent. Null if the voxels lie too far apart.
template <class T>
int64_t* pack_voxels(Executor& ex, const Cloud<T> cloud, const T* sides) {
  int32_t first = cloud.begin;
  while (first < cloud.end - 1 && !cloud.present(first)) ++first;
  T* center = ex.scratch<T>(cloud.dims);
  for (int x = 0; x < cloud.dims; ++x) center[x] = round_down(cloud.point(first)[x] / sides[x]);
  const int bits = std::min(kKeyBits / cloud.dims, std::numeric_limits<T>::digits);
  const int64_t half = (int64_t{1} << bits) / 2;
  int64_t* keys = ex.scratch<int64_t>(cloud.size());
  std::atomic<bool> fits = true;
  ex.for_each_range(
      cloud.size(),
      [=, &fits](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const T* point = cloud.point(cloud.begin + i);
          int64_t key = 0;
          bool near = true;
          for (int x = 0; x < cloud.dims; ++x) {
            const T steps = round_down(point[x] / sides[x]) - center[x];
            near &= std::abs(steps) < static_cast<T>(half);
            key = key << bits | (near ? static_cast<int64_t>(steps) + half : 0);
          }
          if (!near && cloud.present(cloud.begin + i)) return void(fits = false);
          keys[i] = near && (!cloud.mask || cloud.mask[cloud.begin + i]) ? key : -1;
        }
      },
      2 * cloud.dims);
  return fits ? keys : nullptr;
}

template <class T>
bool number_in_buckets(Executor& ex, const VoxelJob<T>& job, int64_t c) {
  const Cloud<T> cloud = job.clouds[c];
  const auto scope = ex.scope();
  int64_t* labels = pack_voxels(ex, cloud, job.sides + cloud.item * cloud.dims);
  if (!labels) return false;
  const int64_t size = cloud.size(), zero = 0;
  const int64_t count =
      *BucketRelabeler<int64_t>(ex, int64_t{1} << kKeyBits, size)
           .extend(labels, {&zero, size}, {ex.scratch<int64_t>(size), size}, &zero);
  job.counts[c] = static_cast<int32_t>(count);
  auto* members = reinterpret_cast<uint32_t*>(job.members + cloud.place());
  int32_t* out = job.labels + cloud.place();
  fill(ex, members, size, cloud.padding);
  ex.for_each_range(
      size,
      [=](int64_t i, int64_t end) {
        // A voxel's first point has a higher label than any before it.
        for (int64_t highest = -1; i < end; ++i) {
          out[i] = labels[i] < size ? static_cast<int32_t>(labels[i]) : cloud.padding;
          if (labels[i] > highest && labels[i] < size) {
            atomic_min(members + (highest = labels[i]), cloud.begin + i);
          }
        }
      },
      3);
  return true;
}

}  // namespace

template <class T>
void number_voxels(Executor& ex, const VoxelJob<T>& job) {
  const int64_t points = job.clouds.num_points / std::max<int64_t>(job.clouds.segments, 1);
  ex.for_each_task(job.clouds.size(), 100 + 2 * points * job.clouds.dims,
                   [&](Executor& own, int64_t c) {
                     const bool shared = own.threads() >= 4 && job.clouds[c].size() >= 1 << 16;
                     if (shared && number_in_buckets(own, job, c)) return;
                     with_vector_width([&](auto bytes) { number_cloud<bytes>(own, job, c); });
                   });
}

template void number_voxels(Executor&, const VoxelJob<float>&);
template void number_voxels(Executor&, const VoxelJob<double>&);

}  // namespace jg
