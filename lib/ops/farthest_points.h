// Farthest point sampling: what the back ends' loops are given.
#pragma once

#include "core/cloud.h"
#include "core/random.h"
#include "executor.h"

namespace jg {

// A cloud starts at the present point with the highest score, and the lowest id among equals.
struct StartRule {
  int32_t wanted;  // Or -1.
  bool keyed;
  Random random;

  static constexpr int32_t kWantedScore = INT32_MAX;

  JG_INLINE int32_t score(int32_t id, int32_t begin) const {
    if (id == wanted) return kWantedScore;
    return keyed ? static_cast<int32_t>(random.below(id - begin, kWantedScore)) : 0;
  }

  // The lowest bid is the start's, and its low half is the id.
  JG_INLINE uint64_t bid(int32_t id, int32_t begin) const {
    return uint64_t(kWantedScore - score(id, begin)) << 32 | static_cast<uint32_t>(id);
  }
};

template <class T>
struct FarthestPointJob {
  Clouds<T> clouds;
  const StartRule* starts;  // One a cloud.
  int32_t samples;
  int32_t* indices;  // [clouds, samples], padded behind the picks.
  int32_t* counts;
};

// A large cloud is sampled in rounds. Distances only fall, so while the farthest point is above
// some floor, the next pick is among the few that were above it at first. A round samples those
// alone. Then its picks are swept through the cloud in parallel, which finds the next round's
// points.
template <class T>
struct RoundPlan {
  T floor = kInfinity<T>;  // Squared, as is the reach.
  T reach = kInfinity<T>;  // The last round left every point nearer than this to some pick.
  T drop = 0.5;            // From one floor to the next, relatively.

  // Follows a sweep that `found` some points above the floor, which were `sampled` or too many.
  JG_INLINE void advance(int64_t found, T farthest, bool sampled, int64_t wanted, T least_drop) {
    if (found > wanted) drop = std::max(drop * (sampled ? T{0.75} : T{0.5}), least_drop);
    if (found < wanted / 2) drop = std::min(drop * (found < wanted / 8 ? T{1.5} : T{1.2}), T{0.5});
    if (sampled) reach = floor;
    floor =
        std::max((sampled ? floor : farthest) * (1 - drop), std::numeric_limits<T>::denorm_min());
  }
};

// Each back end's step.
template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job);

}  // namespace jg
