// Large clouds on the GPU, in the rounds of a RoundPlan: one block samples a round's points in its
// registers, and then a warp for each leaf of the cloud applies the picks near it.
#pragma once

#include "core/atomic.h"
#include "gpu/farthest_block.h"
#include "gpu/spatial_order.h"
#include "gpu/warps.h"
#include "ops/farthest_points.h"

namespace jg::gpu {

// The clouds of a call that are too large for registers, with their points in spatial order.
template <class T>
struct LargeClouds {
  static constexpr int kLeafSize = 128, kEachInLeaf = kLeafSize / kWarp;
  static constexpr int kEachHeld = 32 / sizeof(T), kMostHeld = kEachHeld * kMostPickingThreads;

  struct Progress {
    uint64_t start_bid;
    int32_t count, swept;  // Picks made, and those that `nearest` reflects.
    bool wanted;           // Large, and short of picks.
    RoundPlan<T> plan;
    uint32_t found;  // By the last sweep.
  };

  struct Leaf {
    int64_t cloud;
    Point3<T> low, high;
    Candidate<T> best;
  };

  struct Held {
    Point3<T> point;
    Candidate<T> candidate;
  };

  // No cloud's leaves outnumber the difference of this between its end and its beginning.
  JG_INLINE static int64_t first_leaf(const Cloud<T>& cloud, int64_t c, int leaf_size = kLeafSize) {
    return first_place(cloud) / leaf_size + c;
  }
  JG_INLINE static int64_t first_place(const Cloud<T>& cloud) {
    return cloud.item * cloud.padding + cloud.begin;
  }

  FarthestPointJob<T> job;
  const int32_t* order;  // [items, num_points], as is the next.
  T* nearest;
  T* coordinates;  // For each cloud, [dims][size].
  Progress* progress;
  Leaf* leaves;
  Held* held;  // [clouds, kMostHeld]

  // Copies a leaf's points, and bids for the start.
  JG_DEVICE_INLINE void prepare(int64_t leaf) const {
    const int64_t c =
        first_where(1, job.clouds.size(),
                    [&](int64_t other) { return first_leaf(job.clouds[other], other) > leaf; }) -
        1;
    const Cloud<T> cloud = job.clouds[c];
    const int64_t first = (leaf - first_leaf(cloud, c)) * kLeafSize, place = first_place(cloud);
    const int64_t end = progress[c].wanted ? std::min<int64_t>(first + kLeafSize, cloud.size()) : 0;
    uint64_t bid = ~uint64_t{0};
    Candidate<T> best = Candidate<T>::none();
    T low[3] = {kInfinity<T>, kInfinity<T>, kInfinity<T>}, high[3] = {-low[0], -low[0], -low[0]};
    for (int64_t p = first + lane_index(); p < end; p += kWarp) {
      const int32_t id = order[place + p];
      const bool present = id != cloud.padding;
      nearest[place + p] = present ? kInfinity<T> : -1;
      for (int64_t axis = 0; axis < cloud.dims; ++axis) {
        coordinates[place * cloud.dims + axis * cloud.size() + p] =
            present ? cloud.point(id)[axis] : 0;
      }
      if (!present) continue;
      best.consider({kInfinity<T>, id});
      bid = std::min(bid, job.starts[c].bid(id, cloud.begin));
      for (int axis = 0; axis < 3; ++axis) {
        const T value = axis < cloud.dims ? cloud.point(id)[axis] : 0;
        low[axis] = std::min(low[axis], value), high[axis] = std::max(high[axis], value);
      }
    }
    bid = warp_least(bid), best = warp_best(best);
    for (int axis = 0; axis < 3; ++axis)
      low[axis] = warp_least(low[axis]), high[axis] = -warp_least(-high[axis]);
    if (lane_index() != 0) return;
    atomic_min(&progress[c].start_bid, bid);
    leaves[leaf] = {c, {low[0], low[1], low[2]}, {high[0], high[1], high[2]}, best};
  }

  JG_INLINE void make_first_pick(int64_t c) const {
    Progress& own = progress[c];
    if (~own.start_bid)
      job.indices[c * job.samples + own.count++] = static_cast<int32_t>(own.start_bid);
    own.wanted = own.count > 0 && own.count < job.samples;
  }

  JG_DEVICE_INLINE void sweep(int64_t index) const {
    Leaf leaf = leaves[index];
    Progress& own = progress[leaf.cloud];
    if (!own.wanted || leaf.best.distance < 0) return;
    const Cloud<T> cloud = job.clouds[leaf.cloud];
    const int64_t place = first_place(cloud);
    const int64_t first = (index - first_leaf(cloud, leaf.cloud)) * kLeafSize + lane_index();
    const T floor = own.plan.floor, reach = std::min(own.plan.reach, leaf.best.distance);
    Held points[kEachInLeaf];
    bool loaded = false;
    const auto load = [&] {
#pragma unroll
      for (int j = 0; j < kEachInLeaf; ++j) {
        const int64_t p = first + j * kWarp;
        points[j] = {{}, Candidate<T>::none()};
        if (p >= cloud.size()) continue;
        points[j] = {
            Point3<T>::read(coordinates + place * cloud.dims + p, cloud.dims, cloud.size()),
            {nearest[place + p], order[place + p]}};
      }
      loaded = true;
    };

    const int32_t* picks = job.indices + leaf.cloud * job.samples;
    for (int32_t at = own.swept, end = own.count; at < end; at += kWarp) {
      const int32_t id = picks[std::min(at + lane_index(), end - 1)];
      const auto pick = Point3<T>::read(cloud.point(id), cloud.dims);
      const T bound = square(gap(pick.x, leaf.low.x, leaf.high.x)) +
                      square(gap(pick.y, leaf.low.y, leaf.high.y)) +
                      square(gap(pick.z, leaf.low.z, leaf.high.z));
      const uint32_t near = ballot(at + lane_index() < end && bound < reach);
      if (near && !loaded) load();
      for (uint32_t rest = near; rest; rest &= rest - 1) {
        const int lane = lowest_lane(rest);
        const Point3<T> other = from_lane(pick, lane);
        const int32_t other_id = shuffle(id, lane);
#pragma unroll
        for (Held& point : points) {
          T& distance = point.candidate.distance;
          const T squared = point.point.squared_to(other);
          distance = least_of(distance, point.candidate.id == other_id ? T{-1} : squared);
        }
      }
    }
    if (loaded) {
      Candidate<T> best = Candidate<T>::none();
#pragma unroll
      for (int j = 0; j < kEachInLeaf; ++j) {
        if (first + j * kWarp < cloud.size())
          nearest[place + first + j * kWarp] = points[j].candidate.distance;
        best.consider(points[j].candidate);
      }
      leaf.best = warp_best(best);
      if (lane_index() == 0) leaves[index].best = leaf.best;
    }
    if (leaf.best.distance < floor) return;
    if (!loaded) load();
    hand_in(leaf.cloud, points, floor);
  }

  // Lists a leaf's points that reach the floor. A copy of an earlier point cannot be picked yet,
  // and a scan's thousands of copies of the origin would crowd the rest out.
  JG_DEVICE_INLINE void hand_in(int64_t c, const Held (&points)[kEachInLeaf], T floor) const {
    uint32_t chosen[kEachInLeaf], slot = 0;
#pragma unroll
    for (int j = 0; j < kEachInLeaf; ++j) {
      const Point3<T> own = points[j].point,
                      earlier = from_lane(own, (lane_index() - 1) & (kWarp - 1));
      const bool copy =
          lane_index() > 0 && own.x == earlier.x && own.y == earlier.y && own.z == earlier.z;
      slot += count_bits(chosen[j] = ballot(points[j].candidate.distance >= floor && !copy));
    }
    slot = shuffle(lane_index() == 0 ? atomic_add(&progress[c].found, slot) : 0, 0);
#pragma unroll
    for (int j = 0; j < kEachInLeaf; ++j) {
      const uint32_t at = slot + lanes_before(chosen[j]);
      if (chosen[j] >> lane_index() & 1 && at < kMostHeld) held[c * kMostHeld + at] = points[j];
      slot += count_bits(chosen[j]);
    }
  }

  JG_DEVICE_INLINE static Point3<T> from_lane(Point3<T> point, int lane) {
    return {shuffle(point.x, lane), shuffle(point.y, lane), shuffle(point.z, lane)};
  }

  // By a whole block. With no points or too many, the leaves still tell the next pick.
  JG_DEVICE_INLINE void run_round(int64_t c) const {
    Progress own = progress[c];
    if (!own.wanted) return;
    own.swept = own.count;
    const bool sampled = own.found > 0 && own.found <= kMostHeld;
    Candidate<T> best = Candidate<T>::none();
    if (sampled) {
      sample_held(c, own);
    } else {
      const Cloud<T> cloud = job.clouds[c];
      const Leaf* all = leaves + first_leaf(cloud, c);
      for (int64_t i = thread_index(); i * kLeafSize < cloud.size(); i += kMostPickingThreads)
        best.consider(all[i].best);
      best = block_best(best, 0);
    }
    if (thread_index() != 0) return;
    if (best.distance > 0) job.indices[c * job.samples + own.count++] = best.id;
    own.plan.advance(own.found, best.distance, sampled, kMostHeld / 2, T{1} / 65536);
    own.wanted = own.count < job.samples, own.found = 0;
    progress[c] = own;
  }

  JG_DEVICE_INLINE void sample_held(int64_t c, Progress& own) const {
    const Held* all = held + c * kMostHeld;
    const auto found = static_cast<int>(own.found);
    Held points[kEachHeld];
#pragma unroll
    for (int j = 0; j < kEachHeld; ++j) {
      const int slot = j * kMostPickingThreads + thread_index();
      points[j] = slot < found ? all[slot] : Held{{}, Candidate<T>::none()};
    }
    // At first no pick is known, and one infinitely far away changes nothing.
    Point3<T> pick{kInfinity<T>, 0, 0};
    Candidate<T> in_warp;
    int32_t warp_slot = 0;
    for (bool changed = true; own.count < job.samples; ++own.count, changed = false) {
#pragma unroll
      for (int j = 0; j < kEachHeld; ++j) {
        if (j % 2 == 0 && j * kMostPickingThreads >= found) break;
        const T squared = points[j].point.squared_to(pick);
        changed |= squared < points[j].candidate.distance;
        points[j].candidate.distance = least_of(points[j].candidate.distance, squared);
      }
      // A pick is near the points of few warps.
      if (ballot(changed)) {
        Candidate<T> best = Candidate<T>::none();
#pragma unroll
        for (int j = 0; j < kEachHeld; ++j) {
          if (j % 2 == 0 && j * kMostPickingThreads >= found) break;
          if (best.consider(points[j].candidate))
            warp_slot = j * kMostPickingThreads + thread_index();
        }
        in_warp = warp_best(best);
        warp_slot = warp_max(best.id == in_warp.id ? warp_slot : 0);
      }
      int32_t slot = warp_slot;
      const Candidate<T> best = best_of_warps(in_warp, own.count, &slot);
      if (best.distance < own.plan.floor) break;
      if (thread_index() == 0) job.indices[c * job.samples + own.count] = best.id;
      pick = all[slot].point;
    }
  }
};

// The host cannot see when the rounds are done, so it queues about twice as many as scans need.
inline int64_t rounds_to_queue(int64_t points, int64_t samples, int64_t most_held) {
  return static_cast<int64_t>((2 + std::cbrt(points / most_held)) * bit_width(samples)) +
         8 * samples / most_held;
}

// Makes the first pick of each cloud that `is_large`, and with `in_rounds` as many more as it can.
template <class T, class IsLarge>
LargeClouds<T> begin_large_clouds(Executor& ex, const FarthestPointJob<T>& job, bool in_rounds,
                                  IsLarge is_large) {
  using Large = LargeClouds<T>;
  const int64_t clouds = job.clouds.size(), total = job.clouds.items * job.clouds.num_points;
  const int64_t leaves = total / Large::kLeafSize + clouds;
  const Large large{job,
                    order_in_space(ex, job.clouds),
                    ex.scratch<T>(total),
                    ex.scratch<T>(total * job.clouds.dims),
                    ex.scratch<typename Large::Progress>(clouds),
                    ex.scratch<typename Large::Leaf>(leaves),
                    ex.scratch<typename Large::Held>(in_rounds ? clouds * Large::kMostHeld : 0)};
  ex.for_each(clouds, [=] JG_DEVICE(int64_t c) {
    large.progress[c] = {~uint64_t{0}, 0, 0, is_large(large.job.clouds[c]), {}, 0};
  });
  for_each_by_warp(ex.stream, leaves, [=] JG_DEVICE(int64_t leaf) { large.prepare(leaf); });
  ex.for_each(clouds, [=] JG_DEVICE(int64_t c) { large.make_first_pick(c); });
  if (!in_rounds) return large;
  for (int64_t left = rounds_to_queue(job.clouds.num_points / job.clouds.segments, job.samples,
                                      Large::kMostHeld);
       ; --left) {
    for_each_by_warp(ex.stream, leaves, [=] JG_DEVICE(int64_t leaf) { large.sweep(leaf); });
    if (left == 0) return large;
    launch<kMostPickingThreads>(ex.stream, clouds, kMostPickingThreads,
                                [=] JG_DEVICE() { large.run_round(block_index()); });
  }
}

}  // namespace jg::gpu
