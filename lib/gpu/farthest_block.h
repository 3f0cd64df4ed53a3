// How the threads of a block agree on the farthest point, with one barrier.
#pragma once

#include "core/cloud.h"
#include "gpu/collectives.h"

namespace jg::gpu {

constexpr int kMostPickingThreads = 512;  // Leaves each thread 128 registers.

// A picked or absent point has a negative distance.
template <class T>
struct alignas(2 * sizeof(T)) Candidate {
  T distance;
  int32_t id;

  JG_INLINE static Candidate none() { return {-1, INT32_MAX}; }
  // Returns whether the other was better.
  JG_INLINE bool consider(Candidate other) {
    const bool better =
        (other.distance > distance) | ((other.distance == distance) & (other.id < id));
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

// Of the warps' own bests. Successive calls alternate `round`, so that none needs a second barrier.
// A `note`, which is the same in a warp and not negative, becomes that of the winning warp.
template <class T>
JG_DEVICE_INLINE Candidate<T> best_of_warps(Candidate<T> in_warp, int round,
                                            int32_t* note = nullptr) {
  WarpBests<T>& shared = block_shared<WarpBests<T>>();
  // All the lanes write and read, since a branch would lengthen every pick.
  shared.of[round & 1][warp_index()] = in_warp;
  if (note) shared.notes[round & 1][warp_index()] = *note;
  sync_block();
  const int warp = std::min(lane_index(), block_size() / kWarp - 1);
  const Candidate<T> other = shared.of[round & 1][warp];
  const int32_t noted = note ? shared.notes[round & 1][warp] : 0;
  const Candidate<T> best = warp_best(other);
  if (note) *note = warp_max(other.id == best.id ? noted : 0);
  return best;
}

template <class T>
JG_DEVICE_INLINE Candidate<T> block_best(Candidate<T> own, int round) {
  return best_of_warps(warp_best(own), round);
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
