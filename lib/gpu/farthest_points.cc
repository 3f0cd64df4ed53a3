// Farthest point sampling on the GPU, with a block for each cloud and one barrier for each pick. A
// small cloud of up to three axes lives in registers, and a large one goes in rounds. What the
// rounds leave is cut into leaves, and a pick visits only those that it can change.

#include "ops/farthest_points.h"

#include "gpu/farthest_rounds.h"
#include "gpu/farthest_slices.h"
#include "ops/loops.h"

namespace jg {
namespace {

using namespace gpu;

// Runs this block's cloud from `best`, its pick number `count`. `update(pick)` returns the best
// that the thread knows of afterwards.
template <class T, class Update>
JG_DEVICE_INLINE void pick_all(const FarthestPointJob<T>& job, Candidate<T> best, int32_t count,
                               Update update) {
  int32_t* picks = job.indices + block_index() * job.samples;
  while (count < job.samples && best.distance >= 0) {
    if (thread_index() == 0) picks[count] = best.id;
    best = block_best(update(best.id), count++);
  }
  for (int32_t i = count + thread_index(); i < job.samples; i += block_size()) {
    picks[i] = job.clouds.num_points;
  }
  if (thread_index() == 0) job.counts[block_index()] = count;
}

template <class T>
constexpr int kMostEach = 64 / sizeof(T);

template <class T>
struct IsLarge {
  JG_INLINE static bool test(int64_t size) { return size > kMostEach<T> * kMostPickingThreads; }
  JG_INLINE bool operator()(const Cloud<T>& cloud) const { return test(cloud.size()); }
};

template <class T, int kEach>
struct InRegisters {
  FarthestPointJob<T> job;

  JG_DEVICE void operator()() const {
    const Cloud<T> cloud = job.clouds[block_index()];
    if (IsLarge<T>()(cloud)) return;
    const StartRule rule = job.starts[block_index()];
    const int32_t first = cloud.begin + thread_index() * kEach;
    Point3<T> points[kEach];
    T nearest[kEach];
    Candidate<double> start = Candidate<double>::none();
    for (int32_t id = cloud.begin + thread_index(); id < cloud.end; id += block_size()) {
      if (cloud.present(id)) start.consider({static_cast<double>(rule.score(id, cloud.begin)), id});
    }
    start = block_best(start, 1);
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      const bool present = cloud.holds(first + j);
      points[j] = present ? Point3<T>::read(cloud.point(first + j), cloud.dims) : Point3<T>{};
      nearest[j] = present ? kInfinity<T> : -1;
    }
    pick_all<T>(job, {static_cast<T>(start.distance), start.id}, 0, [&](int32_t pick) {
      const auto point = Point3<T>::read(cloud.point(pick), cloud.dims);
      Candidate<T> bests[kEach];
#pragma unroll
      for (int j = 0; j < kEach; ++j) {
        // Marking the pick does not wait for its coordinates.
        nearest[j] = least_of(j == pick - first ? T{-1} : nearest[j], points[j].squared_to(point));
        bests[j] = {nearest[j], first + j};
      }
#pragma unroll
      for (int step = 1; step < kEach; step *= 2) {
#pragma unroll
        for (int j = 0; j < kEach; j += 2 * step) {
          if (bests[j + step].distance > bests[j].distance) bests[j] = bests[j + step];
        }
      }
      return bests[0];
    });
  }
};

template <int kEach, class T>
void pick_in_registers(Executor& ex, const FarthestPointJob<T>& job) {
  const int64_t warps = std::clamp<int64_t>(divide_up(job.clouds.num_points, kEach * kWarp), 1,
                                            kMostPickingThreads / kWarp);
  launch<kMostPickingThreads>(ex.stream, job.clouds.size(), static_cast<int>(warps) * kWarp,
                              InRegisters<T, kEach>{job});
}

// A warp owns every 16th leaf, so that the leaves around a pick spread over all the warps, and no
// leaf's state crosses between them. Each lane watches some of its warp's leaves.
template <class T>
struct InLeaves {
  static constexpr int kMostLeaves = 4 * kMostPickingThreads, kWarps = kMostPickingThreads / kWarp;
  LargeClouds<T> large;
  T* boxes;  // For each cloud, [dims][low, high][leaves].
  Candidate<T>* leaf_bests;

  JG_DEVICE void operator()() const {
    const FarthestPointJob<T>& job = large.job;
    const Cloud<T> cloud = job.clouds[block_index()];
    if (!IsLarge<T>()(cloud)) return;
    const int32_t made = large.progress[block_index()].count;
    const bool wanted = large.progress[block_index()].wanted;
    const int dims = cloud.dims, lane = lane_index(), warp = warp_index();
    const int64_t place = large.first_place(cloud),
                  slot = large.first_leaf(cloud, block_index(), kWarp);
    const int32_t size = wanted ? cloud.size() : 0;
    const int32_t leaf_size = static_cast<int32_t>(divide_up(size, kMostLeaves * kWarp)) * kWarp;
    const int32_t leaves = size ? static_cast<int32_t>(divide_up(size, leaf_size)) : 0;
    // This warp's leaves are warp, warp + kWarps, ..., and their state lies together.
    const int32_t owned = leaves / kWarps + (warp < leaves % kWarps);
    const int32_t before = leaves / kWarps * warp + std::min(warp, leaves % kWarps);
    const int32_t* ids = large.order + place;
    const T* values = large.coordinates + place * dims;
    T* distances = large.nearest + place;
    T* corners = boxes + slot * 2 * dims + before;
    Candidate<T>* bests = leaf_bests + slot + before;
    const auto for_points = [&](int32_t own, auto f) {
      const int64_t begin = int64_t{own * kWarps + warp} * leaf_size;
      const auto end = static_cast<int32_t>(std::min<int64_t>(begin + leaf_size, size));
      for (auto p = static_cast<int32_t>(begin) + lane; p < end; p += kWarp) f(p);
    };

    for (int32_t own = 0; own < owned; ++own) {
      for (int axis = 0; axis < dims; ++axis) {
        T low = kInfinity<T>, high = -kInfinity<T>;
        for_points(own, [&](int32_t p) {
          if (ids[p] == cloud.padding) return;
          const T value = values[int64_t{axis} * size + p];
          low = std::min(low, value), high = std::max(high, value);
        });
        low = warp_least(low), high = -warp_least(-high);
        if (lane == own % kWarp) {
          corners[int64_t{2} * axis * leaves + own] = low;
          corners[(int64_t{2} * axis + 1) * leaves + own] = high;
        }
      }
    }

    bool fresh = true;
    // Applying the last pick again does no harm, and finds the next.
    const Candidate<T> last =
        wanted ? Candidate<T>{0, job.indices[block_index() * job.samples + made - 1]}
               : Candidate<T>::none();
    sync_block();
    pick_all(job, last, made - wanted, [&](int32_t pick) {
      const T* point = cloud.point(pick);
      Candidate<T> best = Candidate<T>::none();
      for (int32_t first = 0; first < owned; first += kWarp) {
        const int32_t own = first + lane;
        Candidate<T> watched = own < owned && !fresh ? bests[own] : Candidate<T>::none();
        T bound = 0;
        for (int axis = 0; axis < dims && own < owned; ++axis) {
          const T* low = corners + int64_t{2} * axis * leaves + own;
          bound += square(gap(point[axis], low[0], low[leaves]));
        }
        uint32_t stale =
            ballot(own < owned && (fresh || bound < watched.distance || watched.id == pick));
        while (stale) {
          const int watcher = bit_width(stale) - 1;
          stale ^= 1u << watcher;
          Candidate<T> found = Candidate<T>::none();
          for_points(first + watcher, [&](int32_t p) {
            T distance = 0;
            for (int axis = 0; axis < dims; ++axis) {
              distance += square(values[int64_t{axis} * size + p] - point[axis]);
            }
            distances[p] = distance = ids[p] == pick ? -1 : std::min(distances[p], distance);
            found.consider({distance, ids[p]});
          });
          found = warp_best(found);
          if (lane == watcher) bests[own] = watched = found;
        }
        best.consider(watched);
      }
      fresh = false;
      return best;
    });
  }
};

}  // namespace

template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job) {
  const Clouds<T>& clouds = job.clouds;
  if (clouds.size() == 0) return;
  if (job.samples == 0) return fill(ex, job.counts, clouds.size(), 0);
  if (clouds.dims > 3) return pick_in_slices(ex, job);
  // With sizes, the host cannot tell which kind a cloud is. Each kernel skips the other's.
  if (!IsLarge<T>::test(clouds.starts ? 0 : clouds.num_points)) {
    // A pick takes less time with the points spread over more of the warp schedulers.
    constexpr int kFew = kMostEach<T> / 2;
    (clouds.num_points <= 4 * kWarp * kFew ? pick_in_registers<kFew, T>
                                           : pick_in_registers<kMostEach<T>, T>)(ex, job);
  }
  if (!IsLarge<T>::test(clouds.num_points)) return;
  const bool in_rounds =
      job.samples > 16 && IsLarge<T>::test(2 * (clouds.num_points / clouds.segments));
  const LargeClouds<T> large = begin_large_clouds(ex, job, in_rounds, IsLarge<T>());
  const int64_t slots = clouds.items * clouds.num_points / kWarp + clouds.size();
  launch<kMostPickingThreads>(
      ex.stream, clouds.size(), kMostPickingThreads,
      InLeaves<T>{large, ex.scratch<T>(slots * 2 * clouds.dims), ex.scratch<Candidate<T>>(slots)});
}

template void pick_farthest_points(Executor&, const FarthestPointJob<float>&);
template void pick_farthest_points(Executor&, const FarthestPointJob<double>&);

}  // namespace jg
