// A value that one block hands to others within a launch.
#pragma once

#include <atomic>
#include <random>

#include "core/atomic.h"
#include "core/random.h"
#include "platform.h"

namespace jg::gpu {

// Clearing a post would take a launch, so a value is known from what the memory held before by a
// seal, which is random and used once.
inline uint64_t new_seal() {
  static std::atomic<uint64_t> next{uint64_t{std::random_device()()} << 32};
  return mix64(++next);
}

template <class Value>
class Post {
 public:
  JG_DEVICE_INLINE void send(Value value, uint64_t seal) {
    const auto words = bit_cast<Words>(value);
    for (int i = 0; i < kWords; ++i) atomic_store(words_.of + i, words.of[i]);
    atomic_store(&sealed_, words.digest() ^ seal);
  }

  JG_DEVICE_INLINE Value receive(uint64_t seal) const {
    for (Words words;; wait_for_other_block()) {
      for (int i = 0; i < kWords; ++i) words.of[i] = atomic_load(words_.of + i);
      if ((atomic_load(&sealed_) ^ words.digest()) == seal) return bit_cast<Value>(words);
    }
  }

 private:
  static constexpr int kWords = sizeof(Value) / 8;

  struct Words {
    uint64_t of[kWords];

    JG_INLINE uint64_t digest() const {
      uint64_t all = of[0];
      for (int i = 1; i < kWords; ++i) all = mix64(all) ^ of[i];
      return all;
    }
  };

  Words words_;
  uint64_t sealed_;
};

}  // namespace jg::gpu
