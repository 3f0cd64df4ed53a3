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

// The labels of the voxels so far. It grows with them, and so stays in the cache for longer.
template <int kDims, class T>
struct VoxelTable {
  int64_t any_dims;
  T* voxels;  // Of each label.
  int32_t* slots = nullptr;
  int bits = 0;
  int32_t count = 0;

  JG_INLINE int64_t dims() const { return kDims ? kDims : any_dims; }
  JG_INLINE uint32_t home(const T* voxel) const { return hash_voxel(voxel, dims()) >> (32 - bits); }
  JG_INLINE uint32_t next(uint32_t slot) const { return (slot + 1) & (~0u >> (32 - bits)); }

  // Keeps the table sparse through one more batch. `most_bits` are enough for every point.
  JG_INLINE void make_room(Executor& ex, int most_bits) {
    if (bits == most_bits || 4 * (int64_t{count} + kBatch) <= int64_t{1} << bits) return;
    bits = std::min(std::max(bits + 3, 17), most_bits);
    slots = ex.scratch<int32_t>(int64_t{1} << bits);
    std::fill_n(slots, int64_t{1} << bits, -1);
    for (int32_t label = 0; label < count; ++label) {
      if (label < count - 16) prefetch(slots + home(voxels + (label + 16) * dims()));
      uint32_t slot = home(voxels + label * dims());
      while (slots[slot] >= 0) slot = next(slot);
      slots[slot] = label;
    }
  }

  // The voxel's label. Nothing branches on whether it is new, which no one could predict.
  JG_INLINE int32_t enter(const T* voxel, uint32_t slot) {
    const size_t bytes = dims() * sizeof(T);
    memcpy(voxels + count * dims(), voxel, bytes);
    for (;; slot = next(slot)) {
      const auto held = static_cast<uint32_t>(slots[slot]);
      const auto label = static_cast<int32_t>(lesser<uint32_t>(held, count));
      if (memcmp(voxels + label * dims(), voxel, bytes) != 0) [[unlikely]]
        continue;
      count += held >> 31;
      return slots[slot] = label;
    }
  }
};

template <int kDims, class T>
int32_t number(Executor& ex, const VoxelJob<T>& job, const Cloud<T> cloud) {
  const int64_t dims = kDims ? kDims : cloud.dims, first_row = cloud.first_row();
  VoxelTable<kDims, T> table{dims, ex.scratch<T>(cloud.size() * dims)};
  const int most_bits = bits_for(2 * int64_t{cloud.size()} + 2);
  T* voxels = ex.scratch<T>(kBatch * dims);
  T* sides = ex.scratch<T>(kBatch * dims);
  for (int64_t i = 0; i < kBatch; ++i)
    std::copy_n(job.sides + cloud.item * dims, dims, sides + i * dims);
  int32_t* labels = job.labels + first_row;
  int32_t* members = job.members + first_row + cloud.begin;
  for (int32_t begin = cloud.begin; begin < cloud.end; begin += kBatch) {
    const int size = std::min(cloud.end - begin, kBatch);
    const T* points = cloud.point(begin);
    if (size < kBatch) points = static_cast<T*>(memcpy(voxels, points, size * dims * sizeof(T)));
    bool all_present = !cloud.mask;
    for (int64_t i = 0; i < size * dims; i += kLanes<T>) {
      const Vector<T> values = voxels_of<T>(load(points + i), load(sides + i));
      all_present &= lanes_below<true>(values, values) == (1u << kLanes<T>)-1;
      store(voxels + i, values);
    }
    table.make_room(ex, most_bits);
    uint32_t homes[kBatch];
    for (int i = 0; i < size; ++i) homes[i] = table.home(voxels + i * dims);
    for (int i = 0; i < size && table.bits > 13; ++i) prefetch(table.slots + homes[i]);
    for (int i = 0; i < size; ++i) {
      const int32_t id = begin + i;
      members[table.count] = id;  // Until a new voxel keeps it.
      const T* voxel = voxels + i * dims;
      const bool present =
          all_present || ((!cloud.mask || cloud.mask[id]) &&
                          std::none_of(voxel, voxel + dims, [](T x) { return x != x; }));
      labels[id] = present ? table.enter(voxel, homes[i]) : cloud.padding;
    }
  }
  std::fill(members + table.count, members + cloud.size(), cloud.padding);
  return table.count;
}

JG_VECTOR_END

template <int kBytes, class T>
void number_cloud(Executor& ex, const VoxelJob<T>& job, int64_t c) {
  job.counts[c] = (job.clouds.dims == 3 ? number<3, T> : number<0, T>)(ex, job, job.clouds[c]);
}

template void number_cloud<JG_VECTOR_BYTES>(Executor&, const VoxelJob<float>&, int64_t);
template void number_cloud<JG_VECTOR_BYTES>(Executor&, const VoxelJob<double>&, int64_t);

}  // namespace jg
