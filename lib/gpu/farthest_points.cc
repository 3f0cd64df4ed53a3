// Farthest point sampling on the GPU. A small cloud of up to three axes lives in the registers of
// one block, with one barrier for each pick. Any other gets a team of blocks.

#include "ops/farthest_points.h"

#include "gpu/farthest_waves.h"
#include "ops/loops.h"

namespace jg {
namespace {

using namespace gpu;

constexpr int kMostPickingThreads = 512;  // Leaves each thread 128 registers.

template <class T>
constexpr int kMostTeamThreads = 4096 / sizeof(T);

template <class T>
constexpr int kMostEach = 64 / sizeof(T);

// The start of cloud c has a distance of zero, unless there is none.
template <class T>
JG_DEVICE_INLINE Candidate<T> find_start(Team& team, const FarthestPointJob<T>& job,
                                         const Cloud<T>& cloud, int64_t c) {
  const StartRule rule = job.starts[c];
  Candidate<double> start = Candidate<double>::none();
  for (int64_t id = int64_t{cloud.begin} + team.thread(); id < cloud.end; id += team.threads()) {
    const auto own = static_cast<int32_t>(id);
    if (cloud.present(id)) start.consider({static_cast<double>(rule.score(own, cloud.begin)), own});
  }
  start = team.best(start);
  return start.distance < 0 ? Candidate<T>::none() : Candidate<T>{0, start.id};
}

template <class T>
JG_DEVICE_INLINE void pad_picks(const Team& team, const FarthestPointJob<T>& job, int64_t c,
                                int32_t count) {
  for (int64_t i = int64_t{count} + team.thread(); i < job.samples; i += team.threads()) {
    job.indices[c * job.samples + i] = job.clouds.num_points;
  }
  if (team.thread() == 0) job.counts[c] = count;
}

// `update(pick)` returns the best that the thread knows of afterwards.
template <class T, class Update>
JG_DEVICE_INLINE void pick_one_by_one(Team& team, const FarthestPointJob<T>& job, int64_t c,
                                      Candidate<T> best, Update update) {
  int32_t *picks = job.indices + c * job.samples, count = 0;
  for (; count < job.samples && best.distance >= 0; ++count) {
    if (team.thread() == 0) picks[count] = best.id;
    best = team.best<false>(update(best.id));
  }
  pad_picks(team, job, c, count);
}

template <class T, int kEach>
struct InRegisters {
  FarthestPointJob<T> job;
  int32_t most_small;

  JG_DEVICE void operator()() const {
    const Cloud<T> cloud = job.clouds[block_index()];
    if (cloud.size() > most_small) return;
    Team team = Team::of_one_block();
    const Candidate<T> start = find_start(team, job, cloud, block_index());
    const int32_t first = cloud.begin + thread_index() * kEach;
    Point3<T> points[kEach];
    T nearest[kEach];
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      const bool present = cloud.holds(first + j);
      points[j] = present ? Point3<T>::read(cloud.point(first + j), cloud.dims) : Point3<T>{};
      nearest[j] = present ? kInfinity<T> : -1;
    }
    pick_one_by_one(team, job, block_index(), start, [&](int32_t pick) {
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
void pick_in_registers(Executor& ex, const FarthestPointJob<T>& job, int32_t most_small) {
  const int64_t warps =
      std::clamp<int64_t>(divide_up(std::min(job.clouds.num_points, most_small), kEach * kWarp), 1,
                          kMostPickingThreads / kWarp);
  launch<kMostPickingThreads>(ex.stream, job.clouds.size(), static_cast<int>(warps) * kWarp,
                              InRegisters<T, kEach>{job, most_small});
}

template <class T>
struct InWaves {
  FarthestPointJob<T> job;
  WaveMemory<T> memory;
  int32_t most_small;

  JG_DEVICE_INLINE void operator()(Team& team, int64_t c) const {
    const Cloud<T> cloud = job.clouds[c];
    if (cloud.size() <= most_small) return;
    const Candidate<T> start = find_start(team, job, cloud, c);
    int32_t *picks = job.indices + c * job.samples, count = start.distance == 0;
    if (count && team.thread() == 0) picks[0] = start.id;
    if (count && job.samples > 1) {
      count += Waves<T>(memory.of(cloud, c), team, cloud.size())
                   .sample(cloud, start.id, job.samples - 1, picks + 1);
    }
    pad_picks(team, job, c, count);
  }
};

// Boxes prune poorly in more than three axes, so every pick goes through all the points.
template <class T>
struct InColumns {
  FarthestPointJob<T> job;
  T* columns;  // For each cloud, [dims + 1][size]. The last has the distances.
  int64_t most_small;
  bool takes_small;  // Small clouds and large ones each have their own launch.

  JG_DEVICE_INLINE void operator()(Team& team, int64_t c) const {
    const Cloud<T> cloud = job.clouds[c];
    const int64_t size = cloud.size();
    if ((size <= most_small) != takes_small) return;
    T *values = columns + cloud.place() * (cloud.dims + 1), *nearest = values + cloud.dims * size;
    for (int64_t p = team.thread(); p < size; p += team.threads()) {
      for (int x = 0; x < cloud.dims; ++x) values[x * size + p] = cloud.point(cloud.begin + p)[x];
      nearest[p] = cloud.present(cloud.begin + p) ? kInfinity<T> : -1;
    }
    pick_one_by_one(team, job, c, find_start(team, job, cloud, c), [&](int32_t pick) {
      const T* point = cloud.point(pick);
      Candidate<T> best = Candidate<T>::none();
      for (int64_t p = team.thread(); p < size; p += team.threads()) {
        const auto id = static_cast<int32_t>(cloud.begin + p);
        const T old = nearest[p];
        T sum = 0;
#pragma unroll 16
        for (int x = 0; x < cloud.dims; ++x) sum += square(values[x * size + p] - point[x]);
        nearest[p] = sum = id == pick ? -1 : std::min(old, sum);
        best.consider({sum, id});
      }
      return best;
    });
  }
};

template <class T>
void pick_in_columns(Executor& ex, const FarthestPointJob<T>& job) {
  constexpr int64_t kMostBytesAlone = 160 << 10;  // These stay in one multiprocessor's cache.
  constexpr int kPointsInBlock = 128;
  const Clouds<T>& clouds = job.clouds;
  const int64_t points = clouds.items * clouds.num_points, words = clouds.dims + 1;
  InColumns<T> work{job, ex.scratch<T>(points * words), kMostBytesAlone / words / int{sizeof(T)},
                    true};
  if (clouds.starts || clouds.num_points <= work.most_small) {
    for_each_cloud_by_team<kMostTeamThreads<T>>(ex, clouds, 0, work);
  }
  if (clouds.num_points <= work.most_small) return;
  work.takes_small = false;
  for_each_cloud_by_team<kMostTeamThreads<T>>(ex, clouds, divide_up(points, kPointsInBlock), work);
}

}  // namespace

template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job) {
  const Clouds<T>& clouds = job.clouds;
  if (clouds.size() == 0) return;
  if (job.samples == 0) return fill(ex, job.counts, clouds.size(), 0);
  if (clouds.dims > 3) return pick_in_columns(ex, job);
  // Many picks from a full block take longer than waves do, if there are blocks to spare for those.
  const bool prefers_waves = job.samples >= 1024 && clouds.size() <= 32;
  const int32_t most_small = kMostEach<T> * kMostPickingThreads / (prefers_waves ? 2 : 1);
  // With sizes, the host cannot tell which kind a cloud is. Each kernel skips the other's.
  if (clouds.starts || clouds.num_points <= most_small) {
    // A pick takes less time with the points spread over more of the warp schedulers.
    constexpr int kFew = kMostEach<T> / 2;
    (clouds.num_points <= 4 * kWarp * kFew
         ? pick_in_registers<kFew, T>
         : pick_in_registers<kMostEach<T>, T>)(ex, job, most_small);
  }
  if (clouds.num_points <= most_small) return;
  constexpr int kThreads = kMostTeamThreads<T>;
  for_each_cloud_by_team<kThreads>(ex, clouds,
                                   divide_up(clouds.items * clouds.num_points, kThreads),
                                   InWaves<T>{job, WaveMemory<T>::make(ex, clouds), most_small});
}

template void pick_farthest_points(Executor&, const FarthestPointJob<float>&);
template void pick_farthest_points(Executor&, const FarthestPointJob<double>&);

}  // namespace jg
