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
  int32_t* labels;   // [items, num_points], with `num_points` for an absent point of a cloud.
  int32_t* members;  // [items, num_points], each cloud's in place of its points, and then padding.
  int32_t* counts;   // One a cloud.
};

// A table is indexed by the top bits.
template <class T>
JG_INLINE uint32_t hash_voxel(const T* voxel, int dims, uint32_t hash = 0) {
  for (int axis = 0; axis < dims; ++axis) {
    const auto bits = bit_cast<std::make_unsigned_t<BitsOf<T>>>(voxel[axis]);
    for (int shift = 0; shift < 8 * int{sizeof(T)}; shift += 32) {
      hash ^= static_cast<uint32_t>(bits >> shift);
      hash = (hash ^ hash >> 16) * 0x9E3779B1;
    }
  }
  return hash;
}

// Each back end's step.
template <class T>
void number_voxels(Executor& ex, const VoxelJob<T>& job);

}  // namespace jg
