// kNN and ball query on the GPU. In few dimensions a warp answers each query, from a tree or, in a
// small cloud, from all the points. Its lanes hold the 32 best, and a longer row takes more passes.

#include "ops/neighbors.h"

#include "gpu/box_tree.h"
#include "gpu/tiled_search.h"

namespace jg {
namespace {

using namespace gpu;

// The first `room` matches that follow `after`, in order along the lanes.
template <class T, class Order>
struct WarpList {
  Match<T> after, limit;
  int32_t self;
  int room, size = 0;
  Match<T> own{kInfinity<T>, INT32_MAX};

  JG_DEVICE_INLINE void offer(Match<T> match) {
    const bool wanted = match.id != self && Order()(after, match);
    const uint32_t lanes = ballot(wanted && within<Order>(match, limit));
    if (!lanes) return;
    if (count_bits(lanes) > 12) {
      merge(lanes >> lane_index() & 1 ? match : Match<T>{kInfinity<T>, INT32_MAX});
    } else {
      for_each_bit(lanes, [&](int lane) { insert(from_lane(match, lane)); });
    }
    size = std::min(size + count_bits(lanes), room);
    if (size == room) tighten<Order>(limit, from_lane(own, room - 1));
  }

  JG_DEVICE_INLINE static Match<T> from_lane(Match<T> match, int lane) {
    if constexpr (sizeof(T) == 4)
      return bit_cast<Match<T>>(shuffle(bit_cast<uint64_t>(match), lane));
    else
      return {shuffle(match.squared, lane), shuffle(match.id, lane)};
  }

 private:
  JG_DEVICE_INLINE void insert(Match<T> match) {
    const Match<T> earlier = from_lane(own, (lane_index() - 1) & (kWarp - 1));
    if (Order()(match, own)) own = lane_index() > 0 && Order()(match, earlier) ? earlier : match;
  }

  // One step of a bitonic network.
  JG_DEVICE_INLINE static void exchange(Match<T>& match, int step, bool rising) {
    const Match<T> other = from_lane(match, lane_index() ^ step);
    if (Order()(other, match) == (rising == !(lane_index() & step))) match = other;
  }

  // With the new matches falling, each lane's better one makes a bitonic sequence of the 32 best.
  JG_DEVICE_INLINE void merge(Match<T> match) {
    for (int run = 2; run <= kWarp; run *= 2) {
      for (int step = run / 2; step; step /= 2) exchange(match, step, lane_index() & run);
    }
    if (Order()(match, own)) own = match;
    for (int step = kWarp / 2; step; step /= 2) exchange(own, step, true);
  }
};

// `search(cloud, point, list)` offers the list at least the points that it may keep.
template <class Order, int kDims, class T, class Search>
JG_DEVICE_INLINE void answer(const NeighborJob<T>& job, int64_t item, int32_t id, Search search) {
  const Cloud<T> queries = job.queries.cloud_of(item, id);
  if (!queries.holds(id)) return;
  const Cloud<T> cloud = job.points.cloud(item / job.points.repeat, queries.segment);
  T own[kDims ? kDims : 1];
  for (int x = 0; x < kDims; ++x) own[x] = queries.point(id)[x];
  const int64_t row = item * job.queries.num_points + id;
  int64_t count = 0;
  for (Match<T> after{-1, -1};;) {
    const int room = static_cast<int>(std::min<int64_t>(job.k - count, int{kWarp}));
    WarpList<T, Order> list{after, job.limits[item], job.skip_self ? id : -1, room};
    search(cloud, kDims ? own : queries.point(id), list);
    if (lane_index() < list.size) {
      job.indices[row * job.k + count + lane_index()] = list.own.id;
      job.distances[row * job.k + count + lane_index()] = job.distance(list.own.squared);
    }
    count += list.size;
    if (list.size < room || count == job.k) break;
    after = list.from_lane(list.own, kWarp - 1);
  }
  if (lane_index() == 0) job.counts[row] = static_cast<int32_t>(count);
}

template <class T, int kDims, class Order>
struct ByTree {
  NeighborJob<T> job;
  BoxTree<T, kDims> tree;
  const int32_t* order;  // Of the queries. Nearby ones then find the same boxes in the cache.

  JG_DEVICE_INLINE void operator()(int64_t place) const {
    answer<Order, kDims>(job, place / job.queries.num_points, order[place],
                         [&](const Cloud<T>& cloud, const T* point, WarpList<T, Order>& list) {
                           tree.template search<Order>(cloud, point, list.limit,
                                                       kById<Order> ? 0 : list.after.squared,
                                                       [&](Match<T> match) { list.offer(match); });
                         });
  }
};

template <class T, int kDims, class Order>
struct ByScan {
  NeighborJob<T> job;

  JG_DEVICE_INLINE void operator()(int64_t row) const {
    const int64_t n = job.queries.num_points;
    answer<Order, kDims>(
        job, row / n, static_cast<int32_t>(row % n),
        [&](const Cloud<T>& cloud, const T* point, WarpList<T, Order>& list) {
          int32_t first = kById<Order> ? std::max(cloud.begin, list.after.id + 1) : cloud.begin;
          for (; first < cloud.end && !(kById<Order> && list.size == list.room); first += kWarp) {
            const int32_t id = std::min(first + lane_index(), cloud.end - 1);
            bool present = id == first + lane_index() && (!cloud.mask || cloud.mask[id]);
            T sum = 0;
            for (int x = 0; x < (kDims ? kDims : cloud.dims); ++x) {
              const T value = cloud.point(id)[x];
              sum += square(value - point[x]), present &= value * 0 == 0;
            }
            list.offer(present ? Match<T>{sum, id} : BoxTree<T, kDims>::no_match());
          }
        });
  }
};

template <int kDims, class Order, class T>
void search(Executor& ex, const NeighborJob<T>& job) {
  constexpr int kMostScanned = 2048, kMostScannedAxes = 8;
  const Clouds<T>& points = job.points;
  const int64_t n = job.queries.num_points, rows = job.queries.items * n;
  // Small clouds with sizes get a tree too, since the host cannot tell that none of them is large.
  if (points.num_points > kMostScanned &&
      boxes_prune(points.num_points / points.segments, points.dims)) {
    const BoxTree<T, kDims> tree = build_tree<kDims>(ex, points);
    const bool ordered = job.own_queries && points.repeat == 1;
    const int32_t* order = ordered ? tree.ids : order_in_space(ex, job.queries);
    for_each_by_warp(ex.stream, rows, ByTree<T, kDims, Order>{job, tree, order});
  } else if (points.dims <= kMostScannedAxes) {
    for_each_by_warp(ex.stream, rows, ByScan<T, kDims, Order>{job});
  } else {
    constexpr int kThreads = ByTiles<T, Order>::kThreads;
    launch<kThreads>(ex.stream, job.queries.items * divide_up(n, kThreads), kThreads,
                     ByTiles<T, Order>{job});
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
