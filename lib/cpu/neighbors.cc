// Neighbor searches on the CPU: clouds go to threads, and each to the widest vectors.

#include "cpu/settings.h"
#include "cpu/vector_steps.h"

namespace jg {
namespace {

// Calls `f(executor, bytes, cloud)`. A cloud with more than one thread's share gets them all.
template <class Size, class F>
void for_each_cloud(Executor& ex, int64_t clouds, int64_t total, int64_t cost, Size size, F f) {
  const auto is_large = [&](int64_t c) {
    return size(c) > std::max<int64_t>(total / ex.threads(), 256);
  };
  const auto run = [&](Executor& own, int64_t c) {
    with_vector_width([&](auto bytes) { f(own, bytes, c); });
  };
  if (clouds == 0) return;
  ex.for_each_task(clouds, 200 + cost * total / clouds, [&](Executor& own, int64_t c) {
    if (size(c) && !is_large(c)) run(own, c);
  });
  for (int64_t c = 0; c < clouds; ++c) {
    const auto scope = ex.scope();
    if (is_large(c)) run(ex, c);
  }
}

}  // namespace

template <class T>
void find_neighbors(Executor& ex, const NeighborJob<T>& job) {
  const Clouds<T>& points = job.points;
  const int64_t total =
      points.items * points.num_points + job.queries.items * job.queries.num_points;
  const auto size = [&](int64_t c) {
    const Cloud<T> cloud = points[c];
    return cloud.size() +
           job.queries.cloud(cloud.item * points.repeat, cloud.segment).size() * points.repeat;
  };
  for_each_cloud(ex, points.size(), total, 30 * points.dims, size,
                 [&](Executor& own, auto bytes, int64_t c) { search_cloud<bytes>(own, job, c); });
}

// Each pass builds its own trees, which costs little beside the search and keeps none in memory.
template <class T>
void find_pairs(Executor& ex, const PairJob<T>& job) {
  const Clouds<T>& clouds = job.wrapped;
  const auto pass = [&](const PairRows* rows) {
    for_each_cloud(
        ex, clouds.size(), clouds.items * clouds.num_points, 50 * clouds.dims,
        [&](int64_t c) { return clouds[c].size(); },
        [&](Executor& own, auto bytes, int64_t c) { pair_cloud<bytes>(own, job, rows, c); });
  };
  pass(nullptr);
  const PairRows rows = place_rows(ex, job.tally);
  pass(&rows);
}

template void find_neighbors(Executor&, const NeighborJob<float>&);
template void find_neighbors(Executor&, const NeighborJob<double>&);
template void find_pairs(Executor&, const PairJob<float>&);
template void find_pairs(Executor&, const PairJob<double>&);

}  // namespace jg
