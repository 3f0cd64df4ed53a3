// Counter-based random numbers: a draw is a pure function of (key, item, draw), in integer
// arithmetic alone, so it is the same on every device and under any split of the work.
// The mixer is that of SplitMix64 (Steele, Lea and Flood, 2014).
#pragma once

#include "core/portable.h"

namespace jg {

constexpr uint64_t kGolden = 0x9E3779B97F4A7C15u;  // 2^64 over the golden ratio.

JG_INLINE uint64_t mix64(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9u;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBu;
  return x ^ (x >> 31);
}

// A bijection of 32-bit words: MurmurHash3's finalizer.
JG_INLINE uint32_t mix32(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x85EBCA6Bu;
  x = (x ^ (x >> 13)) * 0xC2B2AE35u;
  return x ^ (x >> 16);
}

JG_INLINE uint32_t unmix32(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7ED1B41Du;
  x = (x ^ (x >> 13) ^ (x >> 26)) * 0xA5CB9243u;
  return x ^ (x >> 16);
}

struct Random {
  uint64_t state = 0;

  // From the words of a JAX key of any implementation.
  JG_INLINE static Random from_key(Span<const uint32_t> key) {
    Random random;
    for (int64_t i = 0; i < key.size; ++i) random = random.fork(key[i]);
    return random;
  }

  JG_INLINE uint64_t bits(uint64_t draw) const { return mix64(state + (draw + 1) * kGolden); }

  // An independent stream for `item`.
  JG_INLINE Random fork(uint64_t item) const { return {bits(item)}; }

  // A stream that is independent of all the draws that this one is used for.
  JG_INLINE Random aside() const { return fork(~uint64_t{0} - 1); }

  // Uniform in [0, n), with a bias below n / 2^64.
  JG_INLINE int64_t below(uint64_t draw, int64_t n) const {
#ifdef __CUDA_ARCH__
    return __umul64hi(bits(draw), n);
#else
    return static_cast<int64_t>((__uint128_t{bits(draw)} * static_cast<uint64_t>(n)) >> 64);
#endif
  }

  // Uniform in [0, 1).
  JG_INLINE double unit(uint64_t draw) const {
    return static_cast<double>(static_cast<int64_t>(bits(draw) >> 11)) * 0x1p-53;
  }

  // A random bijection of 32-bit words, so that no two items tie.
  JG_INLINE uint32_t permute(uint32_t x) const {
    return mix32(mix32(x ^ static_cast<uint32_t>(state)) + static_cast<uint32_t>(state >> 32));
  }
  JG_INLINE uint32_t unpermute(uint32_t x) const {
    return unmix32(unmix32(x) - static_cast<uint32_t>(state >> 32)) ^ static_cast<uint32_t>(state);
  }
};

}  // namespace jg
