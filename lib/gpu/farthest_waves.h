// Large clouds of up to three axes, in waves of many picks at once.
//
// Distances only fall. So if no better candidate lies within a point's own distance of it, no
// earlier pick can change that distance, and it will be picked with it. A wave picks every leaf's
// best point that is safe in this way. Sorting the picks by distance and id restores their order.
#pragma once

#include <utility>

#include "gpu/box3.h"
#include "gpu/cloud_teams.h"
#include "gpu/spatial_order.h"

namespace jg::gpu {

template <class T>
struct alignas(16) Site {
  Point3<T> point;
  T distance;  // Squared, to the nearest pick. Negative once picked, and if absent.
};

// A run of the points in spatial order. A group is a run of 32 leaves.
template <class T>
struct Leaf {
  Site<T> best;
  Box3<T> box;
  int32_t best_id;
  bool picked;  // In this wave.

  JG_INLINE Candidate<T> candidate() const { return {best.distance, best_id}; }
};

// The arrays are a whole call's, or one cloud's part of them.
template <class T>
struct WaveMemory {
  const int32_t* ids;
  Site<T>* sites;
  Candidate<T>*picks, *spare_picks;
  Leaf<T>* leaves;
  Site<T>* wave;  // The latest picks.
  Box3<T>* groups;
  uint32_t* count;  // Of the picks, less the start.

  static WaveMemory make(Executor& ex, const Clouds<T>& clouds) {
    const int64_t points = clouds.items * clouds.num_points;
    const int64_t leaves = points / kWarp + clouds.size();
    return {order_in_space(ex, clouds),       ex.scratch<Site<T>>(points),
            ex.scratch<Candidate<T>>(points), ex.scratch<Candidate<T>>(points),
            ex.scratch<Leaf<T>>(leaves),      ex.scratch<Site<T>>(leaves),
            ex.scratch<Box3<T>>(leaves),      ex.scratch<uint32_t>(clouds.size())};
  }

  JG_INLINE WaveMemory of(const Cloud<T>& cloud, int64_t c) const {
    const int64_t place = cloud.place(), leaf = place / kWarp + c;
    return {ids + place,   sites + place, picks + place, spare_picks + place,
            leaves + leaf, wave + leaf,   groups + leaf, count + c};
  }
};

template <class T>
class Waves : WaveMemory<T> {
 public:
  JG_DEVICE_INLINE Waves(const WaveMemory<T>& memory, Team& team, int32_t size)
      : WaveMemory<T>(memory),
        team_(team),
        size_(size),
        leaf_size_(static_cast<uint32_t>(divide_up(size, kMostLeaves * kWarp)) * kWarp),
        num_leaves_(static_cast<int>(divide_up(size, leaf_size_))) {}

  // Writes up to `wanted` picks that follow the start, and returns how many.
  JG_DEVICE_INLINE uint32_t sample(const Cloud<T>& cloud, int32_t start, uint32_t wanted,
                                   int32_t* indices) {
    Candidate<T> farthest = build(cloud, start);
    uint32_t made = 0;
    while (farthest.distance >= 0) {
      // Points far below the farthest may never be needed.
      const T floor = farthest.distance / 2;
      for (int leaf = team_.warp(); leaf < num_leaves_; leaf += team_.warps()) {
        const Leaf<T> own = leaves[leaf];
        if (own.best.distance < floor || !is_safe(leaf, own) || lane_index() != 0) continue;
        const uint32_t nth = atomic_add(count, 1);
        picks[nth] = own.candidate(), wave[nth - made] = own.best;
        leaves[leaf].picked = true;
      }
      uint32_t settled = 0;
      for (uint32_t i = team_.thread(); made >= wanted && i < made; i += team_.threads()) {
        settled += picks[i].beats(farthest);
      }
      if (team_.sum(settled) >= wanted) break;
      const uint32_t before = std::exchange(made, *count);
      Candidate<T> best = Candidate<T>::none();
      for (int leaf = team_.warp(); leaf < num_leaves_; leaf += team_.warps()) {
        best.consider(apply_wave(leaf, made - before));
      }
      farthest = team_.best(best);
    }
    const Candidate<T>* sorted = sort_picks(made);
    made = std::min(made, wanted);
    for (uint32_t i = team_.thread(); i < made; i += team_.threads()) indices[i] = sorted[i].id;
    return made;
  }

 private:
  static constexpr int kMostLeaves = 8192;

  using Memory = WaveMemory<T>;
  using Memory::ids, Memory::sites, Memory::picks, Memory::spare_picks, Memory::leaves,
      Memory::wave, Memory::groups, Memory::count;

  JG_INLINE uint32_t end_of(int leaf) const { return std::min((leaf + 1) * leaf_size_, size_); }
  JG_INLINE int num_groups() const { return (num_leaves_ + kWarp - 1) / kWarp; }

  // Sets each site of a leaf to `renew(place, id)`, and finds the best again.
  template <class Renew>
  JG_DEVICE_INLINE Candidate<T> rewrite(int leaf, Renew renew) const {
    Candidate<T> own = Candidate<T>::none();
    Point3<T> point{};
    for (uint32_t p = leaf * leaf_size_ + lane_index(); p < end_of(leaf); p += kWarp) {
      const int32_t id = ids[p];
      const Site<T> site = renew(p, id);
      if (own.consider({site.distance, id})) point = site.point;
    }
    const Candidate<T> best = warp_best(own);
    if (lane_index() == lowest_lane(ballot(own.id == best.id))) {
      leaves[leaf].best = {point, best.distance}, leaves[leaf].best_id = best.id;
      leaves[leaf].picked = false;
    }
    return best;
  }

  JG_DEVICE_INLINE Candidate<T> build(const Cloud<T>& cloud, int32_t start) {
    const auto first = Point3<T>::read(cloud.point(start), cloud.dims);
    Candidate<T> best = Candidate<T>::none();
    if (team_.thread() == 0) *count = 0;
    for (int leaf = team_.warp(); leaf < num_leaves_; leaf += team_.warps()) {
      Box3<T> box = Box3<T>::empty();
      best.consider(rewrite(leaf, [&](uint32_t p, int32_t id) {
        if (id == cloud.padding || id == start) return sites[p] = {{}, -1};
        const auto point = Point3<T>::read(cloud.point(id), cloud.dims);
        box.include({point, point});
        return sites[p] = {point, point.squared_to(first)};
      }));
      box = box.of_warp();
      if (lane_index() == 0) leaves[leaf].box = box;
    }
    best = team_.best(best);
    for (int group = team_.warp(); group < num_groups(); group += team_.warps()) {
      const int leaf = std::min(group * kWarp + lane_index(), num_leaves_ - 1);
      const Box3<T> box = leaves[leaf].box.of_warp();
      if (lane_index() == 0) groups[group] = box;
    }
    team_.sync();
    return best;
  }

  // Most points have a rival in their own group, so that goes first.
  JG_DEVICE_INLINE bool is_safe(int leaf, const Leaf<T>& own) const {
    if (has_rival(leaf / kWarp, own)) return false;
    for (int first = 0; first < num_groups(); first += kWarp) {
      const int group = first + lane_index();
      uint32_t near = ballot(group < num_groups() && group != leaf / kWarp &&
                             groups[group].squared_to(own.best.point) < own.best.distance);
      for (; near; near &= near - 1) {
        if (has_rival(first + lowest_lane(near), own)) return false;
      }
    }
    return true;
  }

  JG_DEVICE_INLINE bool has_rival(int group, const Leaf<T>& own) const {
    const auto is_rival = [&](Site<T> site, int32_t id) {
      return Candidate<T>{site.distance, id}.beats(own.candidate()) &
             (site.point.squared_to(own.best.point) < own.best.distance);
    };
    const int leaf = group * kWarp + lane_index();
    const Leaf<T> other = leaves[std::min(leaf, num_leaves_ - 1)];
    if (ballot(is_rival(other.best, other.best_id))) return true;
    uint32_t suspects = ballot((leaf < num_leaves_) & other.candidate().beats(own.candidate()) &
                               (other.box.squared_to(own.best.point) < own.best.distance));
    bool found = false;
    for (; suspects && !ballot(found); suspects &= suspects - 1) {
      const int suspect = group * kWarp + lowest_lane(suspects);
#pragma unroll 4
      for (uint32_t p = suspect * leaf_size_ + lane_index(); p < end_of(suspect); p += kWarp) {
        found |= is_rival(sites[p], ids[p]);
      }
    }
    return ballot(found);
  }

  // A pick leaves alone what is beyond its own distance: such a point is either picked before it,
  // or is by then nearer to another pick.
  JG_DEVICE_INLINE Candidate<T> apply_wave(int leaf, uint32_t size) const {
    const Leaf<T>& own = leaves[leaf];
    Candidate<T> best = own.candidate();
    const int32_t picked = own.picked ? own.best_id : -1;
    for (uint32_t first = 0; first < size; first += kWarp) {
      const Site<T> pick = wave[std::min(first + lane_index(), size - 1)];
      const uint32_t near =
          ballot((first + lane_index() < size) &
                 (own.box.squared_to(pick.point) < least_of(pick.distance, best.distance)));
      if (!near && (best.id != picked || first + kWarp < size)) continue;
      best = rewrite(leaf, [&](uint32_t p, int32_t id) {
        Site<T> site = sites[p];
        for_each_bit(near, [&](int lane) {
          const Site<T> other = wave[first + lane];
          const T squared = site.point.squared_to(other.point);
          if (squared < other.distance) site.distance = least_of(site.distance, squared);
        });
        sites[p].distance = site.distance = id == picked ? -1 : site.distance;
        return site;
      });
    }
    return best;
  }

  // A merge sort in which each pick finds its own place, by a search of the other run.
  JG_DEVICE_INLINE const Candidate<T>* sort_picks(uint32_t size) {
    Candidate<T>*from = picks, *to = spare_picks;
    for (uint32_t run = 1; run < size; run *= 2, to = std::exchange(from, to)) {
      for (uint32_t i = team_.thread(); i < size; i += team_.threads()) {
        const Candidate<T> own = from[i];
        const uint32_t other = std::min((i ^ run) & -run, size);
        const int64_t later = first_where(other, std::min(other + run, size),
                                          [&](int64_t j) { return own.beats(from[j]); });
        to[(i & ~run) + later - other] = own;
      }
      team_.sync();
    }
    return from;
  }

  Team& team_;
  uint32_t size_, leaf_size_;
  int num_leaves_;
};

}  // namespace jg::gpu
