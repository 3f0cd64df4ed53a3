// The lowest words that one lane is offered, in order and in registers. New ones wait on a stack,
// and all the lanes merge a batch of theirs at once, by networks that take no branch.
#pragma once

#include "gpu/collectives.h"

namespace jg::gpu {

template <int kRoom>
class LaneList {
 public:
  static constexpr int kBatch = kRoom < 16 ? kRoom : 16;
  using Stacks = uint64_t[2 * kBatch][kWarp];

  // It is full from the start: of zeros that stay, and of `k` copies of the limit.
  JG_DEVICE_INLINE LaneList(Stacks& stacks, int k, uint64_t limit) : stacks_(stacks) {
#pragma unroll
    for (int i = 0; i < kRoom; ++i) words_[i] = i < kRoom - k ? 0 : limit;
  }

  // It ignores what is still waiting.
  JG_INLINE uint64_t highest() const { return words_[kRoom - 1]; }

  // Follow every kBatch offers with `settle(kBatch)`.
  JG_DEVICE_INLINE void offer(uint64_t word) { stacks_[waiting_++][lane_index()] = word; }

  // Leaves every lane with fewer than `most` waiting.
  JG_DEVICE_INLINE void settle(int most) {
    while (ballot(waiting_ >= most)) merge_batch();
  }

  // Puts each lane's list, with its zeros, where the whole warp can read it.
  JG_DEVICE_INLINE void publish() const {
#pragma unroll
    for (int i = 0; i < kRoom; ++i) stacks_[i][lane_index()] = words_[i];
    sync_warp();
  }

 private:
  // By halves. nvcc would see a minimum and a maximum of whole words, and compare them twice.
  JG_INLINE static uint64_t choose(bool first, uint64_t a, uint64_t b) {
    struct Halves {
      float low, high;
    };
    const auto x = bit_cast<Halves>(a), y = bit_cast<Halves>(b);
    return bit_cast<uint64_t>(Halves{first ? x.low : y.low, first ? x.high : y.high});
  }

  template <int kSize>
  JG_INLINE static void exchange_all(uint64_t (&words)[kSize], int flip) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (i > (i ^ flip)) continue;
      const uint64_t a = words[i], b = words[i ^ flip];
      words[i] = choose(a < b, a, b), words[i ^ flip] = choose(a < b, b, a);
    }
  }

  JG_DEVICE_INLINE void merge_batch() {
    uint64_t batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      batch[i] = i < waiting_ ? stacks_[waiting_ - 1 - i][lane_index()] : ~uint64_t{0};
    }
    waiting_ = std::max(waiting_ - kBatch, 0);
    sort_network<kBatch>([&](int flip, int) { exchange_all(batch, flip); });
    // Against the reversed batch, the lower of each pair make a bitonic sequence of the lowest.
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      words_[kRoom - 1 - i] = std::min(words_[kRoom - 1 - i], batch[i]);
    bitonic_network(kRoom, [&](int flip, int) { exchange_all(words_, flip); });
  }

  Stacks& stacks_;
  int waiting_ = 0;
  uint64_t words_[kRoom];
};

}  // namespace jg::gpu
