// Groups points by voxel. A hash table holds the lowest id seen in each voxel, and two points are
// compared by their voxels' coordinates, so the grid has no bounds and no key can overflow.

#include "core/random.h"
#include "ops/clouds.h"

namespace jg {
namespace {

constexpr uint32_t kNobody = ~0u;

template <class T, int kDims>
struct VoxelTable {
  T* voxels;        // [items, num_points, dims]
  uint32_t* slots;  // [items, 2 ** bits]
  int bits, any_dims;

  JG_INLINE int dims() const { return kDims ? kDims : any_dims; }

  // Enters a point whose voxel is written, and returns its slot in its item's table.
  JG_INLINE uint32_t enter(const Cloud<T>& cloud, uint32_t id) const {
    const T* all = voxels + cloud.item * cloud.padding * dims();
    const T* own = all + int64_t{id} * dims();
    uint64_t hash = cloud.segment;
    for (int axis = 0; axis < dims(); ++axis) {
      hash = (hash ^ hash >> 32 ^ bit_cast<BitsOf<T>>(own[axis])) * 0x9E3779B97F4A7C15;
    }
    uint32_t* table = slots + (cloud.item << bits);
    for (uint64_t at = mix64(hash);; ++at) {
      const auto slot = static_cast<uint32_t>(at & ((uint64_t{1} << bits) - 1));
      uint32_t held = atomic_load(table + slot);
      if (held == kNobody) held = compare_and_swap(table + slot, kNobody, id);
      if (held == kNobody) return slot;
      bool same = in_range(int64_t{held} - cloud.begin, cloud.size());
      for (int axis = 0; axis < dims(); ++axis)
        same &= all[int64_t{held} * dims() + axis] == own[axis];
      if (!same) continue;
      if (id < held) atomic_min(table + slot, id);
      return slot;
    }
  }
};

template <class T, int kDims>
void group_by_voxel(Executor& ex, Call& call) {
  const Clouds<T> clouds = read_clouds<T>(ex, call);
  const int64_t n = clouds.num_points, items = clouds.items, dims = clouds.dims;
  const int64_t room = call.dim("members", 0);
  const Fault bad_size = call.fault({"size holds {real}; a voxel's sides must be above zero", ""});
  const Fault too_small = call.fault(capacity_message("max_clusters", room));
  int32_t* labels = call.out<int32_t>("labels").first.data;
  int32_t* members = call.out<int32_t>("members").first.data;
  int32_t* counts = call.out<int32_t>("count").first.data;

  // A bad side becomes NaN, which leaves its item with no voxels.
  const Batched<const T> given_sides = call.in<T>("size");
  T* sides = ex.scratch<T>(items * dims);
  ex.for_each(items * dims, [=] JG_HD(int64_t i) {
    const T side = given_sides[i / dims][i % dims];
    if (!(side > 0)) Call::fault_of(bad_size, i / dims).report_real(side);
    sides[i] = side > 0 ? side : std::numeric_limits<T>::quiet_NaN();
  });

  const int bits = bits_for(n + n / 2 + 1);
  const VoxelTable<T, kDims> table{ex.scratch<T>(items * n * dims),
                                   ex.scratch<uint32_t>(items << bits), bits, clouds.dims};
  uint32_t* leaders = ex.scratch<uint32_t>(items * n);  // First a slot, and then the id in it.
  fill(ex, table.slots, items << bits, kNobody);
  for_each_point(
      ex, clouds,
      [=] JG_HD(const Cloud<T>& cloud, int32_t id, int64_t row) {
        bool present = id < cloud.end && (!cloud.mask || cloud.mask[id]);
        for (int axis = 0; present && axis < table.dims(); ++axis) {
          const T x = cloud.points[int64_t{id} * table.dims() + axis];
          const T voxel = round_down(x / sides[cloud.item * table.dims() + axis]);
          table.voxels[row * table.dims() + axis] = voxel;
          present = x * 0 == 0 && voxel == voxel;
        }
        leaders[row] = present ? 0 : kNobody;
      },
      dims);
  for_each_point(
      ex, clouds,
      [=] JG_HD(const Cloud<T>& cloud, int32_t id, int64_t row) {
        if (leaders[row] != kNobody) leaders[row] = table.enter(cloud, id);
      },
      8);
  bool* leads = ex.scratch<bool>(items * n);
  for_each_point(
      ex, clouds,
      [=] JG_HD(const Cloud<T>& cloud, int32_t id, int64_t row) {
        if (leaders[row] != kNobody)
          leaders[row] = table.slots[(cloud.item << bits) + leaders[row]];
        leads[row] = leaders[row] == static_cast<uint32_t>(id);
      },
      1);

  const int64_t* before = running_sums(ex, leads, items * n);
  fill(ex, members, items * room, static_cast<int32_t>(n));
  for_each_point(
      ex, clouds,
      [=] JG_HD(const Cloud<T>& cloud, int32_t id, int64_t row) {
        const int64_t* own = before + (row - id);
        const int64_t label = leaders[row] == kNobody ? room : own[leaders[row]] - own[0];
        labels[row] = static_cast<int32_t>(std::min(label, room));
        if (leads[row] && label < room) members[cloud.item * room + label] = id;
      },
      2);
  ex.for_each(items, [=] JG_HD(int64_t item) {
    counts[item] = static_cast<int32_t>(before[(item + 1) * n] - before[item * n]);
    Capacity{room, Call::fault_of(too_small, item)}.fit(counts[item], kNeededNodes);
  });
}

template <class T>
void voxel_grid(Executor& ex, Call& call) {
  if (call.dim("points", 0) > 1 << 30) throw BadArgument("points has over 2**30 rows; split it");
  (call.dim("points", 1) == 3 ? group_by_voxel<T, 3> : group_by_voxel<T, 0>)(ex, call);
}

const Kernel kernel("voxel_grid", "points", voxel_grid<float>, voxel_grid<double>);

}  // namespace
}  // namespace jg
