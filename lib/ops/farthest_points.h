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
};

template <class T>
struct FarthestPointJob {
  Clouds<T> clouds;
  const StartRule* starts;  // One a cloud.
  int32_t samples;
  int32_t* indices;  // [clouds, samples], padded behind the picks.
  int32_t* counts;
};

// Each back end's step.
template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job);

}  // namespace jg
