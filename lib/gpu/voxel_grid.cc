// Numbers voxels in parallel: each point bids its id for its voxel's slot in a hash table, the
// lowest id wins, and a scan numbers the winners.

#include "ops/voxel_grid.h"

#include "ops/clouds.h"

namespace jg {
namespace {

constexpr uint32_t kNobody = ~0u;

template <class T>
struct VoxelTable {
  T* voxels;        // [items, num_points, dims]
  uint32_t* slots;  // [items, 2 ** bits], each holding one of a voxel's points.
  int bits;

  // Enters a point whose voxel is written, and returns its slot.
  JG_INLINE uint32_t* enter(const Cloud<T>& cloud, uint32_t id) const {
    const int64_t dims = cloud.dims;
    const T* all = voxels + cloud.first_row() * dims;
    const uint32_t hash =
        hash_voxel(all + id * dims, cloud.dims, static_cast<uint32_t>(mix64(cloud.segment)));
    for (uint64_t at = hash >> (32 - bits);; ++at) {
      uint32_t* slot = slots + (cloud.item << bits) + (at & low_bits(bits));
      uint32_t held = atomic_load(slot);
      if (held == kNobody) held = compare_and_swap(slot, kNobody, id);
      if (held == kNobody) return slot;
      bool same = in_range(int64_t{held} - cloud.begin, cloud.size());
      for (int x = 0; same && x < dims; ++x) same = all[held * dims + x] == all[id * dims + x];
      if (!same) continue;
      if (id < held) atomic_min(slot, id);
      return slot;
    }
  }
};

}  // namespace

template <class T>
void number_voxels(Executor& ex, const VoxelJob<T>& whole) {
  const VoxelJob<T> job = whole;
  const int64_t n = job.clouds.num_points, items = job.clouds.items, dims = job.clouds.dims;
  const int bits = bits_for(n + n / 2 + 2);
  const auto scope = ex.scope();
  const VoxelTable<T> table{ex.scratch<T>(items * n * dims), ex.scratch<uint32_t>(items << bits),
                            bits};
  uint32_t** slots = ex.scratch<uint32_t*>(items * n);
  bool* leads = ex.scratch<bool>(items * n);
  fill(ex, table.slots, items << bits, kNobody);
  for_each_point(ex, job.clouds, [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t row) {
    bool present = cloud.holds(id);
    for (int x = 0; present && x < dims; ++x) {
      const T side = job.sides[cloud.item * dims + x];
      table.voxels[row * dims + x] = round_down(cloud.point(id)[x] / side);
      present = side > 0;
    }
    job.labels[row] = present ? 0 : cloud.padding;
    job.members[row] = cloud.padding;
  });
  for_each_point(ex, job.clouds, [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t row) {
    slots[row] = job.labels[row] ? nullptr : table.enter(cloud, id);
  });
  ex.for_each(items * n,
              [=] JG_DEVICE(int64_t row) { leads[row] = slots[row] && *slots[row] == row % n; });
  const int64_t* before = running_sums(ex, leads, items * n);
  for_each_point(ex, job.clouds, [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t row) {
    if (!slots[row]) return;
    const int64_t first = row - id,
                  label = before[first + *slots[row]] - before[first + cloud.begin];
    job.labels[row] = static_cast<int32_t>(label);
    if (leads[row]) job.members[first + cloud.begin + label] = id;
  });
  ex.for_each(job.clouds.size(), [=] JG_DEVICE(int64_t c) {
    const Cloud<T> cloud = job.clouds[c];
    const int64_t* own = before + cloud.item * n;
    job.counts[c] = static_cast<int32_t>(own[cloud.end] - own[cloud.begin]);
  });
}

template void number_voxels(Executor&, const VoxelJob<float>&);
template void number_voxels(Executor&, const VoxelJob<double>&);

}  // namespace jg
