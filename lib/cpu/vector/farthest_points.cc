// Farthest point sampling in one or two clouds: the first pick, the choice of method, and the
// duplicates.

#include <optional>

#include "cpu/vector/farthest_rounds.h"
#include "cpu/vector_steps.h"

namespace jg {
JG_VECTOR_BEGIN

// The lowest bid is the start's, and its low half is the id.
JG_INLINE uint64_t bid(StartRule rule, int32_t id, int32_t begin) {
  return uint64_t(rule.kWantedScore - rule.score(id, begin)) << 32 | static_cast<uint32_t>(id);
}

// The cloud has a point that is present.
template <class T>
int32_t find_start(Executor& ex, const Cloud<T>& cloud, StartRule rule, const int32_t* ids,
                   int64_t size) {
  if (cloud.holds(rule.wanted)) return rule.wanted;
  if (!rule.keyed) {
    int32_t id = cloud.begin;
    while (!cloud.present(id)) ++id;
    return id;
  }
  uint64_t best = ~uint64_t{0};
  ex.for_each_range(
      size,
      [&](int64_t begin, int64_t end) {
        uint64_t own = ~uint64_t{0};
        for (int64_t p = begin; p < end; ++p) {
          own = std::min(own, bid(rule, ids[p], cloud.begin));
        }
        atomic_min(&best, own);
      },
      3);
  return static_cast<int32_t>(best);
}

// Once every point coincides with a pick, all the rest tie, and go in order of id.
template <class T>
void pick_duplicates(Executor& ex, const Cloud<T>& cloud, int32_t count, int32_t samples,
                     int32_t* picks) {
  bool* picked = ex.scratch<bool>(cloud.size());
  std::fill_n(picked, cloud.size(), false);
  for (int32_t i = 0; i < count; ++i) picked[picks[i] - cloud.begin] = true;
  for (int32_t id = cloud.begin; count < samples; ++id) {
    if (!picked[id - cloud.begin] && cloud.present(id)) picks[count++] = id;
  }
}

// One cloud's picks. Those of a small one are left to `sampler`.
template <int kDims, class T>
struct Picking {
  Cloud<T> cloud;
  int32_t *picks, count = 0, samples = 0;
  int levels = 0;
  std::optional<Sampler<T, kDims>> sampler;

  Picking(Executor& ex, const FarthestPointJob<T>& job, int64_t c)
      : cloud(job.clouds[c]), picks(job.indices + c * job.samples) {
    if (job.samples == 0) return;
    // Few picks do not repay a fine order: each could visit a whole run, at less cost than sorting.
    const int64_t grain = std::max<int64_t>(kLeafSize, int64_t{32} * cloud.size() / job.samples);
    const PointTree<T, kDims, kLeafSize> tree(ex, cloud, list_in_space(ex, cloud, grain));
    if (tree.size == 0) return;
    samples = static_cast<int32_t>(std::min<int64_t>(job.samples, tree.size));
    picks[0] = find_start(ex, cloud, job.starts[c], tree.ids, tree.size);
    if (tree.size >= std::max(24000 / tree.dims(), 1024)) {
      count = Rounds<T, kDims>(ex, cloud, tree).pick(samples, picks);
      return;
    }
    T* distances = ex.scratch<T>(tree.leaves * kLeafSize);
    std::fill_n(distances, tree.size, kInfinity<T>);
    levels = tree.levels;
    sampler.emplace(ex, tree, distances)
        .begin(cloud.point(picks[0]), kLeastApart<T>, samples - 1, picks + 1);
  }

  int32_t finish(Executor& ex) {
    if (sampler) count = static_cast<int32_t>(sampler->run() - picks);
    if (count < samples) pick_duplicates(ex, cloud, count, samples, picks);
    return samples;
  }
};

template <int kDims, class T>
void pick(Executor& ex, const FarthestPointJob<T>& job, int64_t c, bool with_next) {
  Picking<kDims, T> first(ex, job, c);
  if (with_next) {
    Picking<kDims, T> second(ex, job, c + 1);
    if (first.sampler && first.levels == second.levels) first.sampler->run(&*second.sampler);
    job.counts[c + 1] = second.finish(ex);
  }
  job.counts[c] = first.finish(ex);
}

JG_VECTOR_END

template <int kBytes, class T>
void pick_in_clouds(Executor& ex, const FarthestPointJob<T>& job, int64_t c, bool with_next) {
  (job.clouds.dims == 3 ? pick<3, T> : pick<0, T>)(ex, job, c, with_next);
}

template void pick_in_clouds<JG_VECTOR_BYTES>(Executor&, const FarthestPointJob<float>&, int64_t,
                                              bool);
template void pick_in_clouds<JG_VECTOR_BYTES>(Executor&, const FarthestPointJob<double>&, int64_t,
                                              bool);

}  // namespace jg
