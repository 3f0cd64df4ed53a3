// Clouds of more than three axes, which boxes prune poorly. Each is cut into slices, a block for
// each, and every pick is a launch. A cloud that is one slice makes all its picks in one launch.
#pragma once

#include "gpu/farthest_block.h"
#include "ops/farthest_points.h"

namespace jg::gpu {

template <class T>
struct InSlices {
  FarthestPointJob<T> job;
  T* nearest;                // [items, num_points]
  T* coordinates;            // For each cloud, [dims][size].
  Candidate<double>* bests;  // [2, clouds, slices], by turns. A start's score needs the width.
  int slices;
  int32_t first_step, end_step;  // Step -1 copies the points, and finds the start.

  JG_DEVICE void operator()() const {
    const int64_t c = block_index() / slices;
    const auto slice = static_cast<int>(block_index() % slices);
    const Cloud<T> cloud = job.clouds[c];
    const int64_t place = cloud.item * cloud.padding + cloud.begin, size = cloud.size();
    T *distances = nearest + place, *values = coordinates + place * cloud.dims;
    const auto for_points = [&](auto f) {
      for (int64_t p = int64_t{slice} * block_size() + thread_index(); p < size;
           p += slices * block_size()) {
        f(p, static_cast<int32_t>(cloud.begin + p));
      }
    };
    const auto posted = [&](int32_t step) {
      return bests + ((step & 1) * job.clouds.size() + c) * slices;
    };

    Candidate<double> pick = Candidate<double>::none();
    if (first_step >= 0) {
      for (int other = lane_index(); other < slices; other += kWarp) {
        pick.consider(posted(first_step - 1)[other]);
      }
      pick = warp_best(pick);
    }
    for (int32_t step = first_step; step < end_step; ++step) {
      Candidate<double> best = Candidate<double>::none();
      if (step < 0) {
        for_points([&](int64_t p, int32_t id) {
          const bool present = cloud.present(id);
          for (int x = 0; x < cloud.dims; ++x) values[x * size + p] = cloud.point(id)[x];
          distances[p] = present ? kInfinity<T> : -1;
          if (present)
            best.consider({static_cast<double>(job.starts[c].score(id, cloud.begin)), id});
        });
      } else if (pick.distance >= 0) {
        const T* point = cloud.point(pick.id);
        for_points([&](int64_t p, int32_t id) {
          const T old = distances[p];
          T sum = 0;
#pragma unroll 16
          for (int x = 0; x < cloud.dims; ++x) sum += square(values[x * size + p] - point[x]);
          distances[p] = sum = id == pick.id ? -1 : std::min(old, sum);
          best.consider({sum, id});
        });
      }
      if (slice == 0 && thread_index() == 0) {
        const bool made = pick.distance >= 0;
        if (step >= 0) job.indices[c * job.samples + step] = made ? pick.id : cloud.padding;
        if (step < 0 || made) job.counts[c] = step + 1;
      }
      pick = block_best(best, step & 1);
    }
    if (thread_index() == 0) posted(end_step - 1)[slice] = pick;
  }
};

template <class T>
void pick_in_slices(Executor& ex, const FarthestPointJob<T>& job) {
  constexpr int64_t kMostBytesAlone = 160 << 10;  // These stay in one multiprocessor's cache.
  constexpr int kSliceThreads = 128;
  const Clouds<T>& clouds = job.clouds;
  const int64_t size = std::max<int64_t>(clouds.num_points / clouds.segments, 1);
  const int64_t bytes = size * (clouds.dims + 1) * sizeof(T),
                total = clouds.items * clouds.num_points;
  const int64_t slices =
      bytes <= kMostBytesAlone
          ? 1
          : std::min(divide_up(size, kSliceThreads), divide_up(kMostBlocks / 2 + 1, clouds.size()));
  const int64_t warps =
      std::min<int64_t>(divide_up(size, slices * kWarp), kMostPickingThreads / kWarp);
  InSlices<T> body{job,
                   ex.scratch<T>(total),
                   ex.scratch<T>(total * clouds.dims),
                   ex.scratch<Candidate<double>>(2 * clouds.size() * slices),
                   static_cast<int>(slices),
                   -1,
                   slices == 1 ? job.samples : 0};
  for (;; body.first_step = body.end_step++) {
    launch<kMostPickingThreads>(ex.stream, clouds.size() * slices, static_cast<int>(warps) * kWarp,
                                body);
    if (body.end_step == job.samples) return;
  }
}

}  // namespace jg::gpu
