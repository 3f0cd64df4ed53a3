// The first k matches of one query, kept by a warp. New ones wait in a queue, and are merged into
// the query's row of the result 32 at a time, by bitonic networks along the lanes.
#pragma once

#include "gpu/collectives.h"
#include "ops/neighbors.h"

namespace jg::gpu {

template <class T>
struct MatchQueue {
  alignas(2 * sizeof(T)) Match<T> waiting[kWarp];
};

// Every lane holds the same list, and touches only its own columns of the row.
template <class T, class Order>
struct WarpList {
  Match<T> limit;
  T* squared;
  int32_t* ids;
  int32_t self;
  uint32_t room;  // What the row still lacks.
  uint32_t size, queued;

  JG_INLINE static WarpList start(const NeighborJob<T>& job, int64_t item, int32_t id) {
    const int64_t first = (item * job.queries.num_points + id) * job.k;
    const auto room = static_cast<uint32_t>(std::min<int64_t>(job.k, INT32_MAX));
    return {job.limits[item],
            job.distances + first,
            job.indices + first,
            job.skip_self ? id : -1,
            room,
            0,
            0};
  }

  JG_DEVICE_INLINE void offer(MatchQueue<T>& queue, Match<T> match) {
    const bool wanted = within<Order>(match, limit) && match.id != self;
    const uint32_t lanes = ballot(wanted);
    if (!lanes) return;
    const uint32_t slot = queued + lanes_before(lanes);
    if (wanted && slot < kWarp) queue.waiting[slot] = match;
    queued += count_bits(lanes);
    // A row that can be filled is, since that gives the search its first limit.
    if (queued <= std::min<uint32_t>(room - 1, kWarp - 1)) return;
    merge_queue(queue);
    if (wanted && slot >= kWarp) queue.waiting[slot - kWarp] = match;
  }

  JG_DEVICE_INLINE void finish(const NeighborJob<T>& job, MatchQueue<T>& queue, int64_t row) {
    if (queued) merge_queue(queue);
    for (uint32_t i = lane_index(); i < size; i += kWarp) squared[i] = job.distance(squared[i]);
    if (lane_index() == 0) job.counts[row] = static_cast<int32_t>(size);
  }

 private:
  JG_INLINE static Match<T> last() { return {kInfinity<T>, INT32_MAX}; }

  JG_INLINE static bool precedes(Match<T> a, Match<T> b) {
    if constexpr (kById<Order> || sizeof(T) == 8) {
      return Order()(a, b);
    } else {
      return word(a) < word(b);
    }
  }

  JG_DEVICE_INLINE static Match<T> from_lane(Match<T> match, int lane) {
    return {shuffle(match.squared, lane), shuffle(match.id, lane)};
  }

  struct Exchange {
    Match<T>& match;
    bool rising;

    JG_DEVICE_INLINE void operator()(int flip, int upper) const {
      const bool is_lower = !(lane_index() & upper);
      const Match<T> other{shuffle_xor(match.squared, flip), shuffle_xor(match.id, flip)};
      if (precedes(other, match) == (rising == is_lower)) match = other;
    }
  };

  // With the new matches falling, each lane's better one makes a bitonic sequence of the 32 best,
  // and its worse one another, which goes on to the next 32 of the row.
  JG_DEVICE_INLINE void merge_queue(MatchQueue<T>& queue) {
    const uint32_t lane = lane_index(), taken = std::min<uint32_t>(queued, uint32_t{kWarp});
    sync_warp();
    Match<T> moving = lane < taken ? queue.waiting[lane] : last(), kept;
    sync_warp();
    sort_network<kWarp>(Exchange{moving, false});
    const uint32_t grown = size + std::min(taken, room);
    for (uint32_t i = lane;; i += kWarp) {
      kept = i < size ? Match<T>{squared[i], ids[i]} : last();
      const bool ends = (i | (kWarp - 1)) + 1 >= grown, better = precedes(moving, kept);
      if (!ends && !ballot(better)) continue;
      const Match<T> worse = better ? kept : moving;
      if (better) kept = moving;
      bitonic_network(kWarp, Exchange{kept, true});
      if (i < grown) squared[i] = kept.squared, ids[i] = kept.id;
      if (ends) break;
      moving = worse;
      bitonic_network(kWarp, Exchange{moving, false});
    }
    room -= grown - size, size = grown, queued -= taken;
    if (room == 0) tighten<Order>(limit, from_lane(kept, (size - 1) % kWarp));
  }
};

}  // namespace jg::gpu
