// kNN and ball query among wide features, by tiles of all pairs. Each warp has a few queries, and
// each lane sums their distances to a few points in registers.
#pragma once

#include "gpu/warp_list.h"

namespace jg::gpu {

// A block takes successive queries of one item, and goes through the clouds that they search.
template <class T, class Order>
struct ByTiles {
  static constexpr int kWarps = 4, kThreads = kWarps * kWarp, kAxes = 16;
  static constexpr int kQueriesEach = 8, kQueries = kWarps * kQueriesEach;
  static constexpr int kPointsEach = 4, kPoints = kWarp * kPointsEach;
  NeighborJob<T> job;

  struct Query {
    WarpList<T, Order> list;
    int32_t begin, end;  // Of the cloud that it searches, and equal for an absent query.
  };

  // The spare columns spread a point's axes over the banks.
  template <int kColumns>
  using Tile = T[kAxes][kColumns + 4];

  struct Shared {
    alignas(16) Tile<kPoints> points;
    alignas(16) Tile<kQueries> queries;
    Query asked[kQueries];
    MatchQueue<T> queues[kQueries];
  };

  // Copies some axes of `count` rows. A coordinate that is not finite becomes NaN, which fails
  // every comparison, and a missing axis zero, which adds nothing.
  template <int kColumns>
  JG_DEVICE_INLINE static void load(Tile<kColumns>& tile, const T* rows, int count, int dims,
                                    int first_axis) {
    constexpr int kStep = kThreads / kAxes;
    const int axis = thread_index() % kAxes, first = thread_index() / kAxes;
    if (first_axis + axis >= dims) count = 0;
    uint32_t at = first * dims + first_axis + axis;  // There are at most 2^24 axes.
#pragma unroll
    for (int i = 0; i < kColumns; i += kStep, at += kStep * dims) {
      const T value = i < count - first ? rows[at] : 0;
      tile[axis][first + i] = value + value * 0;
    }
  }

  JG_DEVICE void operator()() const {
    const int64_t n = job.queries.num_points, blocks = divide_up(n, kQueries);
    const int64_t item = block_index() / blocks, own_item = item / job.points.repeat;
    const auto first = static_cast<int32_t>(block_index() % blocks * kQueries);
    const auto count = static_cast<int>(std::min<int64_t>(n - first, int{kQueries}));
    const int64_t last_segment = job.queries.segment_of(item, first + count - 1);
    const int32_t begin = job.points.boundary(own_item, job.queries.segment_of(item, first));
    const int32_t end =
        job.points.boundary(own_item, std::min(last_segment + 1, job.points.segments));
    const Cloud<T> all = job.points.cloud(own_item, 0);
    const T* asking = job.queries.points[item].data + int64_t{first} * all.dims;

    Shared& shared = block_shared<Shared>();
    if (thread_index() < kQueries) {
      const int32_t id = first + std::min(thread_index(), count - 1);
      const Cloud<T> own = job.queries.cloud_of(item, id);
      const bool active = thread_index() < count && own.holds(id);
      const Cloud<T> cloud = active ? job.points.cloud(own_item, own.segment) : Cloud<T>{};
      shared.asked[thread_index()] = {WarpList<T, Order>::start(job, item, id), cloud.begin,
                                      cloud.end};
    }
    const int own_queries = warp_index() * kQueriesEach, own_points = lane_index() * kPointsEach;
    for (int64_t start = begin; start < end; start += kPoints) {
      const auto points = static_cast<int>(std::min<int64_t>(end - start, int{kPoints}));
      T sums[kQueriesEach][kPointsEach] = {};
      for (int axis = 0; axis < all.dims; axis += kAxes) {
        sync_block();
        load<kPoints>(shared.points, all.point(start), points, all.dims, axis);
        load<kQueries>(shared.queries, asking, count, all.dims, axis);
        sync_block();
        for (int a = 0; a < kAxes && axis + a < all.dims; a += 4) {
#pragma unroll
          for (int x = a; x < a + 4; ++x) {
#pragma unroll
            for (int q = 0; q < kQueriesEach; ++q) {
#pragma unroll
              for (int p = 0; p < kPointsEach; ++p) {
                sums[q][p] +=
                    square(shared.points[x][own_points + p] - shared.queries[x][own_queries + q]);
              }
            }
          }
        }
      }
      uint32_t present = 0;
      for (int p = 0; p < kPointsEach && own_points + p < points; ++p) {
        present |= (!all.mask || all.mask[start + own_points + p]) << p;
      }
      offer_all(shared, sums, start + own_points, present);
    }
    sync_block();
    for (int q = own_queries; q < own_queries + kQueriesEach; ++q) {
      Query query = shared.asked[q];
      if (query.begin < query.end) query.list.finish(job, shared.queues[q], item * n + first + q);
    }
  }

  // Registers cannot be indexed, and unrolling would copy the merge 32 times, so the sums move up.
  JG_DEVICE_INLINE void offer_all(Shared& shared, T (&sums)[kQueriesEach][kPointsEach],
                                  int64_t first_id, uint32_t present) const {
#pragma unroll 1
    for (int q = warp_index() * kQueriesEach; q < (warp_index() + 1) * kQueriesEach; ++q) {
      Query query = shared.asked[q];
#pragma unroll 1
      for (int p = 0; p < kPointsEach; ++p) {
        const auto id = static_cast<int32_t>(first_id + p);
        const bool real = present >> p & 1 && id >= query.begin && id < query.end;
        query.list.offer(shared.queues[q], real ? Match<T>{sums[0][0], id} : no_match<T>());
        for (int j = 1; j < kPointsEach; ++j) sums[0][j - 1] = sums[0][j];
      }
      sync_warp();
      if (lane_index() == 0) shared.asked[q].list = query.list;
      for (int i = 1; i < kQueriesEach; ++i) {
        for (int j = 0; j < kPointsEach; ++j) sums[i - 1][j] = sums[i][j];
      }
    }
  }
};

}  // namespace jg::gpu
