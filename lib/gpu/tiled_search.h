// kNN and ball query among wide features, with a thread for each query and tiles of all pairs.
#pragma once

#include "gpu/heap.h"
#include "gpu/warps.h"
#include "ops/neighbors.h"

namespace jg::gpu {

// A short row is kept in the thread's own memory, which a warp reads as one. A long one stays in
// the result.
template <class T>
struct MatchRow {
  static constexpr int kMostLocal = 32;
  T* squared;
  int32_t* ids;

  JG_INLINE Match<T> get(int64_t i) const { return {squared[i], ids[i]}; }
  JG_INLINE void set(int64_t i, Match<T> match) const {
    squared[i] = match.squared, ids[i] = match.id;
  }
};

template <class T>
struct LocalMatches {
  T squared[MatchRow<T>::kMostLocal];
  int32_t ids[MatchRow<T>::kMostLocal];
};

template <class T, class Order>
struct Query {
  JG_INLINE Query(const NeighborJob<T>& job, int64_t item, int32_t id, LocalMatches<T>& local)
      : row(item * job.queries.num_points + id),
        self(job.skip_self ? id : -1),
        limit(job.limits[item]),
        heap{job.k <= MatchRow<T>::kMostLocal
                 ? MatchRow<T>{local.squared, local.ids}
                 : MatchRow<T>{job.distances + row * job.k, job.indices + row * job.k},
             job.k} {}

  // For a match that is within the limit.
  JG_INLINE void offer(Match<T> match) {
    if (match.id == self) return;
    heap.offer(match);
    if (heap.size == heap.room) tighten<Order>(limit, heap.row.get(0));
  }

  JG_INLINE void finish(const NeighborJob<T>& job) {
    heap.sort();
    for (int64_t i = 0; i < heap.size; ++i) {
      const Match<T> match = heap.row.get(i);
      job.indices[row * job.k + i] = match.id;
      job.distances[row * job.k + i] = job.distance(match.squared);
    }
    job.counts[row] = static_cast<int32_t>(heap.size);
  }

  int64_t row;
  int32_t self;
  Match<T> limit;
  Heap<MatchRow<T>, Order> heap;
};

// A block takes successive queries of one item, and goes through the clouds that they search. Each
// thread sums its distances to a tile of points in registers, some axes at a time.
template <class T, class Order>
struct ByTiles {
  static constexpr int kPoints = 128 / sizeof(T), kAxes = 16, kThreads = 128;
  NeighborJob<T> job;

  struct Tile {
    alignas(16) T points[kAxes][kPoints + 4];
    T queries[kAxes][kThreads + 1];  // The odd length spreads a column over the banks.
    T sums[kPoints][kThreads];
  };

  JG_DEVICE void operator()() const {
    const int64_t n = job.queries.num_points, blocks = divide_up(n, kThreads);
    const int64_t item = block_index() / blocks;
    const auto first = static_cast<int32_t>(block_index() % blocks * kThreads);
    const auto count = static_cast<int>(std::min<int64_t>(n - first, int{kThreads}));
    const int32_t id = first + std::min(thread_index(), count - 1);
    const Cloud<T> queries = job.queries.cloud_of(item, id);
    const bool active = thread_index() < count && queries.holds(id);
    const int64_t own_item = item / job.points.repeat, segments = job.points.segments;
    const Cloud<T> cloud = job.points.cloud(own_item, std::min(queries.segment, segments - 1));
    const int32_t begin = job.points.boundary(own_item, job.queries.segment_of(item, first));
    const int32_t end = job.points.boundary(
        own_item, std::min(job.queries.segment_of(item, first + count - 1) + 1, segments));
    const int dims = cloud.dims;
    const T* asking = job.queries.points[item].data + int64_t{first} * dims;

    LocalMatches<T> local;
    Query<T, Order> query(job, item, id, local);
    Tile& tile = block_shared<Tile>();
    for (int32_t start = begin; start < end; start += kPoints) {
      T sums[kPoints] = {};
      for (int axis = 0; axis < dims; axis += kAxes) {
        const int axes = std::min(dims - axis, int{kAxes});
        sync_block();
        // An absent point's NaN fails every comparison.
        for (int i = thread_index(); i < kPoints * axes; i += kThreads) {
          const int32_t p = start + i / axes;
          const T value = p < end && (!cloud.mask || cloud.mask[p])
                              ? cloud.point(p)[axis + i % axes]
                              : kInfinity<T>;
          tile.points[i % axes][i / axes] = value + value * 0;
        }
        for (int i = thread_index(); (start == begin || dims > kAxes) && i < count * axes;
             i += kThreads) {
          tile.queries[i % axes][i / axes] = asking[int64_t{i / axes} * dims + axis + i % axes];
        }
        sync_block();
        for (int a = 0; active && a < axes; ++a) {
          const T own = tile.queries[a][thread_index()];
#pragma unroll
          for (int p = 0; p < kPoints; ++p) sums[p] += square(tile.points[a][p] - own);
        }
      }
      // Few are kept, so they are marked first, and the heap's code is not unrolled.
      uint32_t kept = 0;
#pragma unroll
      for (int p = 0; p < kPoints; ++p) {
        if (!active || !within<Order>(Match<T>{sums[p], start + p}, query.limit)) continue;
        tile.sums[p][thread_index()] = sums[p];
        kept |= 1u << p;
      }
      for (; kept; kept &= kept - 1) {
        const int p = lowest_lane(kept);
        const Match<T> match{tile.sums[p][thread_index()], start + p};
        if (match.id >= cloud.begin && match.id < cloud.end) query.offer(match);
      }
    }
    if (active) query.finish(job);
  }
};

}  // namespace jg::gpu
