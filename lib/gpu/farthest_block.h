// How the threads of a block agree on the farthest point, with one barrier.
#pragma once

#include "core/cloud.h"
#include "gpu/collectives.h"

namespace jg::gpu {

constexpr int kMostPickingThreads = 512;  // Leaves each thread 128 registers.

// A picked or absent point has a negative distance.
template <class T>
struct Candidate {
  T distance;
  int32_t id;

  JG_INLINE static Candidate none() { return {-1, INT32_MAX}; }
  // Returns whether the other was better.
  JG_INLINE bool consider(Candidate other) {
    const bool better = other.distance > distance || (other.distance == distance && other.id < id);
    if (better) *this = other;
    return better;
  }
};

// Word by word, on the hardware's integer reduction: floats of one sign order as their bits do.
template <class T>
JG_DEVICE_INLINE Candidate<T> warp_best(Candidate<T> own) {
  const BitsOf<T> bits = bit_cast<BitsOf<T>>(own.distance);
  BitsOf<T> most;
  if constexpr (sizeof(T) == 4) {
    most = warp_max(bits);
  } else {
    const int32_t high = warp_max(static_cast<int32_t>(bits >> 32));
    const int32_t low = bits >> 32 == high ? static_cast<int32_t>(bits) ^ INT32_MIN : INT32_MIN;
    most = int64_t{high} << 32 | static_cast<uint32_t>(warp_max(low) ^ INT32_MIN);
  }
  return {bit_cast<T>(most), -warp_max(bits == most ? -own.id : -INT32_MAX)};
}

template <class T>
struct WarpBests {
  Candidate<T> of[2][kWarp];
  int32_t notes[2][kWarp];
};

// Successive calls alternate `round`, so that none needs a second barrier. A `note`, which is not
// negative, becomes that of the winning thread.
template <class T>
JG_DEVICE_INLINE Candidate<T> block_best(Candidate<T> own, int round, int32_t* note = nullptr) {
  WarpBests<T>& shared = block_shared<WarpBests<T>>();
  const Candidate<T> in_warp = warp_best(own);
  if (lane_index() == 0) shared.of[round % 2][warp_index()] = in_warp;
  if (note && own.id == in_warp.id && own.distance >= 0)
    shared.notes[round % 2][warp_index()] = *note;
  sync_block();
  own = lane_index() < block_size() / kWarp ? shared.of[round % 2][lane_index()] : own.none();
  const Candidate<T> best = warp_best(own);
  if (note)
    *note = warp_max(own.id == best.id && own.distance >= 0 ? shared.notes[round % 2][lane_index()]
                                                            : 0);
  return best;
}

// A missing axis is zero, which adds nothing to a distance.
template <class T>
struct Point3 {
  T x, y, z;

  JG_INLINE static Point3 read(const T* values, int dims, int64_t stride = 1) {
    return {values[0], dims > 1 ? values[stride] : 0, dims > 2 ? values[2 * stride] : 0};
  }
  JG_INLINE T squared_to(Point3 other) const {
    return square(x - other.x) + square(y - other.y) + square(z - other.z);
  }
};

}  // namespace jg::gpu
