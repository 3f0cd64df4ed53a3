// Voxel grids: what the back ends' hash tables are given. A voxel is compared by its coordinates,
// as floats, so the grid has no bounds and no key can overflow.
#pragma once

#include "core/cloud.h"
#include "executor.h"

namespace jg {

// Each cloud numbers its own voxels from 0, in order of their lowest point.
template <class T>
struct VoxelJob {
  Clouds<T> clouds;
  const T* sides;    // [items, dims]. With a NaN among them, an item has no voxels.
  int32_t* labels;   // [items, num_points], -1 for an absent point of a cloud.
  int32_t* members;  // [items, num_points], with each cloud's from where its points begin.
  int32_t* counts;   // One a cloud.
};

// A table is indexed by the top bits.
template <class T>
JG_INLINE uint64_t hash_voxel(const T* voxel, int dims, uint64_t hash = 0) {
  for (int axis = 0; axis < dims; ++axis) {
    hash = (hash ^ bit_cast<std::make_unsigned_t<BitsOf<T>>>(voxel[axis])) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  }
  return hash * 0x9E3779B97F4A7C15;
}

// Each back end's step.
template <class T>
void number_voxels(Executor& ex, const VoxelJob<T>& job);

}  // namespace jg
