// Groups points by voxel, with labels that run on from one cloud of an item to the next.

#include "ops/voxel_grid.h"

#include "ops/clouds.h"

namespace jg {
namespace {

// Numbers each item's voxels on from one cloud to the next, and cuts them to `room`.
template <class T>
void join_clouds(Executor& ex, const VoxelJob<T>& job, int64_t room, int32_t* members,
                 int32_t* counts) {
  const Clouds<T> clouds = job.clouds;
  const int64_t n = clouds.num_points, items = clouds.items, segments = clouds.segments;
  int32_t *labels = job.labels, *own_members = job.members;
  const int64_t* before = running_sums(ex, job.counts, clouds.size());
  for_each_point(ex, clouds, [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t row) {
    const int64_t* own = before + cloud.item * segments;
    const auto first = static_cast<uint32_t>(own[cloud.segment] - own[0]);
    const uint32_t label =
        (id < cloud.end) & (labels[row] < cloud.padding) ? first + labels[row] : ~0u;
    labels[row] = static_cast<int32_t>(std::min(label, static_cast<uint32_t>(room)));
  });
  ex.for_each_range(items * room, [=] JG_DEVICE(int64_t at, int64_t end) {
    while (at < end) {
      const int64_t item = at / room, *own = before + item * segments, first = item * room - own[0];
      const int64_t s =
          first_where(0, segments, [&](int64_t t) { return first + own[t + 1] > at; });
      const int64_t stop = std::min(end, (item + 1) * room);
      if (s == segments) {
        for (; at < stop; ++at) members[at] = static_cast<int32_t>(n);
        continue;
      }
      const int64_t from = item * n + clouds.boundary(item, s) - (first + own[s]);
      for (const int64_t last = std::min(stop, first + own[s + 1]); at < last; ++at) {
        members[at] = own_members[from + at];
      }
    }
  });
  ex.for_each(items, [=] JG_DEVICE(int64_t item) {
    counts[item] = static_cast<int32_t>(before[(item + 1) * segments] - before[item * segments]);
  });
}

template <class T>
void voxel_grid(Executor& ex, Call& call) {
  const Clouds<T> clouds = read_clouds<T>(ex, call);
  const int64_t n = clouds.num_points, items = clouds.items, dims = clouds.dims;
  const int64_t room = call.dim("members", 0);
  const Fault bad_size = call.fault({"size holds {real}; a voxel's sides must be above zero", ""});
  const Fault too_small = call.fault(capacity_message("max_clusters", room));
  int32_t* labels = call.out<int32_t>("labels").first.data;
  int32_t* members = call.out<int32_t>("members").first.data;
  int32_t* counts = call.out<int32_t>("count").first.data;

  const Batched<const T> given_sides = call.in<T>("size");
  T* sides = ex.scratch<T>(items * dims);
  ex.for_each(items * dims, [=] JG_DEVICE(int64_t i) {
    const T side = given_sides[i / dims][i % dims];
    if (!(side > 0)) bad_size.of(i / dims).report_real(side);
    sides[i] = side > 0 ? side : std::numeric_limits<T>::quiet_NaN();
  });

  VoxelJob<T> job{clouds, sides, labels, members, counts};
  const bool final = !clouds.starts && room == n;
  if (!final)
    job.members = ex.scratch<int32_t>(items * n), job.counts = ex.scratch<int32_t>(clouds.size());
  number_voxels(ex, job);
  if (!final) join_clouds(ex, job, room, members, counts);
  ex.for_each(items, [=] JG_DEVICE(int64_t item) {
    Capacity{room, too_small.of(item)}.fit(counts[item], kNeededNodes);
  });
}

const Kernel kernel("voxel_grid", "points", voxel_grid<float>, voxel_grid<double>);

}  // namespace
}  // namespace jg
