// Farthest point sampling in one cloud: the first pick, the choice of method, and the duplicates.

#include "cpu/vector/farthest_rounds.h"
#include "cpu/vector_steps.h"

namespace jg {
JG_VECTOR_BEGIN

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
          own = std::min(own, rule.bid(ids[p], cloud.begin));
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

template <int kDims, class T>
int32_t pick(Executor& ex, const Cloud<T>& cloud, const StartRule& rule, int32_t samples,
             int32_t* picks) {
  if (samples == 0) return 0;
  // Few picks do not repay a fine order: each could visit a whole run, at less cost than sorting.
  const int64_t grain = std::max<int64_t>(kLeafSize, int64_t{32} * cloud.size() / samples);
  const PointTree<T, kDims, kLeafSize> tree(ex, cloud, list_in_space(ex, cloud, grain));
  if (tree.size == 0) return 0;
  samples = static_cast<int32_t>(std::min<int64_t>(samples, tree.size));
  picks[0] = find_start(ex, cloud, rule, tree.ids, tree.size);
  int32_t count = 1;
  if (tree.size >= std::max(24000 / tree.dims(), 1024)) {
    count = Rounds<T, kDims>(ex, cloud, tree).pick(samples, picks);
  } else {
    T* distances = ex.scratch<T>(tree.leaves * kLeafSize);
    std::fill_n(distances, tree.size, kInfinity<T>);
    count += Sampler<T, kDims>(ex, tree, distances)
                 .pick(cloud.point(picks[0]), kLeastApart<T>, samples - 1, picks + 1);
  }
  if (count < samples) pick_duplicates(ex, cloud, count, samples, picks);
  return samples;
}

JG_VECTOR_END

template <int kBytes, class T>
int32_t pick_in_cloud(Executor& ex, const Cloud<T>& cloud, const StartRule& start, int32_t samples,
                      int32_t* picks) {
  return (cloud.dims == 3 ? pick<3, T> : pick<0, T>)(ex, cloud, start, samples, picks);
}

template int32_t pick_in_cloud<JG_VECTOR_BYTES>(Executor&, const Cloud<float>&, const StartRule&,
                                                int32_t, int32_t*);
template int32_t pick_in_cloud<JG_VECTOR_BYTES>(Executor&, const Cloud<double>&, const StartRule&,
                                                int32_t, int32_t*);

}  // namespace jg
