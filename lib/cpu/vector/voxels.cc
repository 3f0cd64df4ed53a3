// Numbers the voxels of one cloud in one sweep, a batch of points at a time.

#include "cpu/vector/vector.h"
#include "cpu/vector_steps.h"

namespace jg {
JG_VECTOR_BEGIN

constexpr int kBatch = 64;

// `round_down(points / sides)`, and NaN where a coordinate is not finite.
template <class T>
JG_INLINE Vector<T> voxels_of(Vector<T> points, Vector<T> sides) {
  const Vector<T> x = points / sides + points * 0, whole = splat(kLeastWhole<T>);
  const Vector<T> lift = x < 0 ? -whole : whole, nearest = (x + lift) - lift;
  return greater(x, -x) < whole ? (nearest > x ? nearest - 1 : nearest) : x;
}

template <int kDims, class T>
int32_t number(Executor& ex, const VoxelJob<T>& job, const Cloud<T> cloud) {
  const int64_t dims = kDims ? kDims : cloud.dims, first_row = cloud.item * cloud.padding;
  const int bits = bits_for(2 * int64_t{cloud.size()} + 2);
  const uint64_t last_slot = low_bits(bits);
  int32_t* table = ex.scratch<int32_t>(last_slot + 1);  // Labels.
  std::fill_n(table, last_slot + 1, -1);
  T* known = ex.scratch<T>(cloud.size() * dims);  // The voxel of each label.
  T* voxels = ex.scratch<T>(kBatch * dims);
  T* sides = ex.scratch<T>(kBatch * dims);
  for (int64_t i = 0; i < kBatch; ++i)
    std::copy_n(job.sides + cloud.item * dims, dims, sides + i * dims);
  int32_t* labels = job.labels + first_row;
  int32_t* members = job.members + first_row + cloud.begin;
  int32_t count = 0;
  for (int32_t begin = cloud.begin; begin < cloud.end; begin += kBatch) {
    const int size = std::min(cloud.end - begin, kBatch);
    const T* points = cloud.point(begin);
    if (size < kBatch) points = static_cast<T*>(memcpy(voxels, points, size * dims * sizeof(T)));
    for (int64_t i = 0; i < size * dims; i += kLanes<T>) {
      store(voxels + i, voxels_of<T>(load(points + i), load(sides + i)));
    }
    uint64_t slots[kBatch];
    for (int i = 0; i < size; ++i) {
      slots[i] = hash_voxel(voxels + i * dims, dims) >> (64 - bits);
      prefetch(table + slots[i]);
    }
    for (int i = 0; i < size; ++i) {
      const T* voxel = voxels + i * dims;
      const int32_t id = begin + i;
      labels[id] = -1;
      if (cloud.mask && !cloud.mask[id]) continue;
      for (uint64_t slot = slots[i];; slot = (slot + 1) & last_slot) {
        const int32_t label = table[slot];
        if (label < 0) {
          bool finite = true;
          for (int x = 0; x < dims; ++x) finite &= voxel[x] == (known[count * dims + x] = voxel[x]);
          if (finite) members[count] = id, labels[id] = table[slot] = count++;
          break;
        }
        if (memcmp(known + label * dims, voxel, dims * sizeof(T)) == 0) {
          labels[id] = label;
          break;
        }
      }
    }
  }
  return count;
}

JG_VECTOR_END

template <int kBytes, class T>
void number_cloud(Executor& ex, const VoxelJob<T>& job, int64_t c) {
  job.counts[c] = (job.clouds.dims == 3 ? number<3, T> : number<0, T>)(ex, job, job.clouds[c]);
}

template void number_cloud<JG_VECTOR_BYTES>(Executor&, const VoxelJob<float>&, int64_t);
template void number_cloud<JG_VECTOR_BYTES>(Executor&, const VoxelJob<double>&, int64_t);

}  // namespace jg
