// kNN and ball query on the GPU. In few dimensions a warp answers a query or a group of them, from
// a tree or, in a small cloud, from all the points.

#include "ops/neighbors.h"

#include "gpu/box_tree.h"
#include "gpu/grouped_search.h"
#include "gpu/scanned_search.h"
#include "gpu/tiled_search.h"

namespace jg {
namespace {

using namespace gpu;

template <class T>
struct WarpQueues {
  MatchQueue<T> of[kWarpsInBlock];
};

// `search(cloud, point, list, offer)` offers at least the points that the list may keep.
template <class Order, int kDims, class T, class Search>
JG_DEVICE_INLINE void answer(const NeighborJob<T>& job, int64_t item, int32_t id, Search search) {
  const Cloud<T> queries = job.queries.cloud_of(item, id);
  if (!queries.holds(id)) return;
  T own[kDims ? kDims : 1];
  for (int x = 0; x < kDims; ++x) own[x] = queries.point(id)[x];
  MatchQueue<T>& queue = block_shared<WarpQueues<T>>().of[warp_index()];
  auto list = WarpList<T, Order>::start(job, item, id);
  search(job.points.cloud(quotient(item, job.points.repeat), queries.segment),
         kDims ? own : queries.point(id), list, [&](Match<T> match) { list.offer(queue, match); });
  list.finish(job, queue, item * job.queries.num_points + id);
}

template <class T, int kDims, class Order>
struct ByTree {
  NeighborJob<T> job;
  BoxTree<T, kDims> tree;
  const int32_t* order;  // Of the queries. Nearby ones then find the same boxes in the cache.

  JG_DEVICE_INLINE void operator()(int64_t place) const {
    answer<Order, kDims>(job, place / job.queries.num_points, order[place],
                         [&](const Cloud<T>& cloud, const T* point, const auto& list, auto offer) {
                           tree.template search<Order>(cloud, point, list.limit, offer);
                         });
  }
};

template <class T, int kDims, class Order>
struct ByScan {
  NeighborJob<T> job;

  JG_DEVICE_INLINE void operator()(int64_t row) const {
    const int64_t n = job.queries.num_points;
    answer<Order, kDims>(job, row / n, static_cast<int32_t>(row % n),
                         [&](const Cloud<T>& cloud, const T* point, const auto& list, auto offer) {
                           scan_cloud<kDims>(cloud, point, list, offer);
                         });
  }
};

template <int kDims, class Order, class T>
void search(Executor& ex, const NeighborJob<T>& job) {
  constexpr int kMostScanned = 2048, kMostScannedAxes = 4;
  const Clouds<T>& points = job.points;
  const int64_t n = job.queries.num_points, rows = job.queries.items * n;
  // Small clouds with sizes get a tree too, since the host cannot tell that none of them is large.
  if (points.num_points > kMostScanned &&
      boxes_prune(points.num_points / points.segments, points.dims)) {
    const BoxTree<T, kDims> tree = build_tree<kDims>(ex, points);
    const bool ordered = job.own_queries && points.repeat == 1;
    const int32_t* order = ordered ? tree.ids : order_in_space(ex, job.queries);
    if constexpr (std::is_same_v<T, float> && kDims == 3 && !kById<Order>) {
      if (search_in_groups(ex, job, tree, order)) return;
    }
    for_each_by_warp(ex.stream, rows, ByTree<T, kDims, Order>{job, tree, order});
  } else if (points.dims <= kMostScannedAxes) {
    for_each_by_warp(ex.stream, rows, ByScan<T, kDims, Order>{job});
  } else {
    using Tiles = ByTiles<T, Order>;
    launch<Tiles::kThreads>(ex.stream, job.queries.items * divide_up(n, Tiles::kQueries),
                            Tiles::kThreads, Tiles{job});
  }
}

}  // namespace

template <class T>
void find_neighbors(Executor& ex, const NeighborJob<T>& job) {
  if (job.by_id) return (job.points.dims == 3 ? search<3, ById, T> : search<0, ById, T>)(ex, job);
  (job.points.dims == 3 ? search<3, ByDistance, T> : search<0, ByDistance, T>)(ex, job);
}

template void find_neighbors(Executor&, const NeighborJob<float>&);
template void find_neighbors(Executor&, const NeighborJob<double>&);

}  // namespace jg
