// Groups points by voxel, with labels that run on from one cloud of an item to the next.

#include "ops/voxel_grid.h"

#include "ops/clouds.h"

namespace jg {
namespace {

template <class T>
void voxel_grid(Executor& ex, Call& call) {
  const Clouds<T> clouds = read_clouds<T>(ex, call);
  const int64_t n = clouds.num_points, items = clouds.items, dims = clouds.dims;
  const int64_t segments = clouds.segments, room = call.dim("members", 0);
  const Fault bad_size = call.fault({"size holds {real}; a voxel's sides must be above zero", ""});
  const Fault too_small = call.fault(capacity_message("max_clusters", room));
  int32_t* labels = call.out<int32_t>("labels").first.data;
  int32_t* members = call.out<int32_t>("members").first.data;
  int32_t* counts = call.out<int32_t>("count").first.data;

  const Batched<const T> given_sides = call.in<T>("size");
  T* sides = ex.scratch<T>(items * dims);
  ex.for_each(items * dims, [=] JG_HD(int64_t i) {
    const T side = given_sides[i / dims][i % dims];
    if (!(side > 0)) Call::fault_of(bad_size, i / dims).report_real(side);
    sides[i] = side > 0 ? side : std::numeric_limits<T>::quiet_NaN();
  });

  int32_t* own_members = ex.scratch<int32_t>(items * n);
  int32_t* own_counts = ex.scratch<int32_t>(clouds.size());
  number_voxels(ex, VoxelJob<T>{clouds, sides, labels, own_members, own_counts});

  const int64_t* before = running_sums(ex, own_counts, clouds.size());
  fill(ex, members, items * room, static_cast<int32_t>(n));
  for_each_point(
      ex, clouds,
      [=] JG_HD(const Cloud<T>& cloud, int32_t id, int64_t row) {
        const int64_t* own = before + cloud.item * segments;
        const int64_t first = own[cloud.segment] - own[0], nth = first + id - cloud.begin;
        const int64_t label = id < cloud.end && labels[row] >= 0 ? first + labels[row] : room;
        labels[row] = static_cast<int32_t>(std::min(label, room));
        if (id < cloud.end && nth < std::min(own[cloud.segment + 1] - own[0], room)) {
          members[cloud.item * room + nth] = own_members[row];
        }
      },
      1);
  ex.for_each(items, [=] JG_HD(int64_t item) {
    counts[item] = static_cast<int32_t>(before[(item + 1) * segments] - before[item * segments]);
    Capacity{room, Call::fault_of(too_small, item)}.fit(counts[item], kNeededNodes);
  });
}

const Kernel kernel("voxel_grid", "points", voxel_grid<float>, voxel_grid<double>);

}  // namespace
}  // namespace jg
