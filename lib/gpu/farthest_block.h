// How the threads of a block agree on the farthest point, with one barrier.
#pragma once

#include "gpu/collectives.h"

namespace jg::gpu {

// A picked or absent point has a negative distance.
template <class T>
struct alignas(2 * sizeof(T)) Candidate {
  T distance;
  int32_t id;

  JG_INLINE static Candidate none() { return {-1, INT32_MAX}; }
  JG_INLINE bool beats(Candidate other) const {
    return (distance > other.distance) | ((distance == other.distance) & (id < other.id));
  }
  // Returns whether the other was better.
  JG_INLINE bool consider(Candidate other) {
    const bool better = other.beats(*this);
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
};

// Successive calls alternate `round`, so that none needs a second barrier.
template <class T>
JG_DEVICE_INLINE Candidate<T> block_best(Candidate<T> own, int round) {
  Candidate<T>* bests = block_shared<WarpBests<T>>().of[round & 1];
  // All the lanes write and read, since a branch would lengthen every pick.
  bests[warp_index()] = warp_best(own);
  sync_block();
  return warp_best(bests[std::min(lane_index(), block_size() / kWarp - 1)]);
}

}  // namespace jg::gpu
