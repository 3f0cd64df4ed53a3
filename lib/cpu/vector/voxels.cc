// Numbers the voxels of one cloud in one sweep or two, a batch of points at a time.

#include "cpu/vector/vector.h"
#include "cpu/vector_steps.h"
#include "ops/loops.h"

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
  int most_bits;
  int32_t* slots;
  int bits = 0;
  int32_t count = 0;

  // Most of the memory is never touched.
  VoxelTable(Executor& ex, int64_t dims, int64_t points)
      : any_dims(dims),
        voxels(ex.scratch<T>(points * dims)),
        most_bits(bits_for(2 * points + 2)),
        slots(ex.scratch<int32_t>(int64_t{1} << most_bits)) {}

  JG_INLINE int64_t dims() const { return kDims ? kDims : any_dims; }
  JG_INLINE uint32_t home(const T* voxel) const { return hash_voxel(voxel, dims()) >> (32 - bits); }
  JG_INLINE uint32_t next(uint32_t slot) const { return (slot + 1) & (~0u >> (32 - bits)); }

  // Keeps the table sparse through one more batch.
  JG_INLINE void make_room() {
    if (bits == most_bits || 4 * (int64_t{count} + kBatch) <= int64_t{1} << bits) return;
    bits = std::min(std::max(bits + 3, 17), most_bits);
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

  // Writes the labels of `n` voxels, or -1 for those that it lacks.
  void find(const T* wanted, int64_t n, int32_t* labels) const {
    for (int64_t first = 0; first < n;
         first += kBatch, wanted += kBatch * dims(), labels += kBatch) {
      const int size = static_cast<int>(lesser<int64_t>(n - first, kBatch));
      uint32_t homes[kBatch];
      for (int i = 0; i < size; ++i) prefetch(slots + (homes[i] = home(wanted + i * dims())));
      for (int i = 0; i < size; ++i) prefetch(voxels + greater(slots[homes[i]], 0) * dims());
      for (int i = 0; i < size; ++i) {
        uint32_t slot = homes[i];
        while (slots[slot] >= 0 &&
               memcmp(voxels + slots[slot] * dims(), wanted + i * dims(), dims() * sizeof(T)))
          slot = next(slot);
        labels[i] = slots[slot];
      }
    }
  }
};

// Labels the cloud's points, and lists each voxel's first in `members`.
template <int kDims, class T>
VoxelTable<kDims, T> sweep(Executor& ex, const VoxelJob<T>& job, const Cloud<T> cloud,
                           VoxelTable<kDims, T> table, int32_t* members) {
  const int64_t dims = table.dims();
  T* voxels = ex.scratch<T>(kBatch * dims);
  T* sides = ex.scratch<T>(kBatch * dims);
  for (int64_t i = 0; i < kBatch; ++i)
    std::copy_n(job.sides + cloud.item * dims, dims, sides + i * dims);
  int32_t* labels = job.labels + cloud.first_row();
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
    table.make_room();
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
  return table;
}

// Two threads number a half each. The second half's voxels are then looked up among the first's.
template <int kDims, class T>
int32_t sweep_halves(Executor& ex, const VoxelJob<T>& job, const Cloud<T> cloud, int32_t* members) {
  Cloud<T> halves[2] = {cloud, cloud};
  halves[0].end = halves[1].begin = cloud.begin + cloud.size() / 2;
  VoxelTable<kDims, T> tables[2] = {{ex, cloud.dims, halves[0].size()},
                                    {ex, cloud.dims, halves[1].size()}};
  int32_t* later_members = ex.scratch<int32_t>(halves[1].size());
  ex.for_each_task(2, 3 * int64_t{cloud.size()}, [&](Executor& own, int64_t i) {
    tables[i] = sweep(own, job, halves[i], tables[i], i ? later_members : members);
  });
  int32_t* renamed = ex.scratch<int32_t>(tables[1].count);
  ex.for_each_range(
      tables[1].count,
      [&](int64_t begin, int64_t end) {
        tables[0].find(tables[1].voxels + begin * cloud.dims, end - begin, renamed + begin);
      },
      8);
  const int32_t earlier = tables[0].count, padding = cloud.padding;
  int32_t count = 0;
  ex.compact(
      tables[1].count, [=](int64_t v) { return renamed[v] < 0; },
      [=](int64_t v, int64_t place) {
        members[renamed[v] = static_cast<int32_t>(earlier + place)] = later_members[v];
      },
      [&](int64_t added) { count = static_cast<int32_t>(earlier + added); });
  int32_t* labels = job.labels + halves[1].place();
  ex.for_each(halves[1].size(), [=](int64_t i) {
    if (labels[i] != padding) labels[i] = renamed[labels[i]];
  });
  return count;
}

template <int kDims, class T>
int32_t number(Executor& ex, const VoxelJob<T>& job, const Cloud<T> cloud) {
  int32_t* members = job.members + cloud.place();
  const int32_t count =
      ex.threads() > 1 && cloud.size() >= 1 << 15
          ? sweep_halves<kDims>(ex, job, cloud, members)
          : sweep<kDims, T>(ex, job, cloud, {ex, cloud.dims, cloud.size()}, members).count;
  fill(ex, members + count, cloud.size() - count, cloud.padding);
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
