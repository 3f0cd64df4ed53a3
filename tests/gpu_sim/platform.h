// Stands in for lib/gpu/cuda, so that a C++ compiler builds the GPU kernels and the tests run them.
//
// Blocks run in shuffled order, each until it ends or waits, and their threads are fibers that run
// in shuffled order between barriers. Device memory starts as garbage, and the host cannot touch
// it. This finds missing barriers, order dependence and stray accesses. It says nothing of speed,
// and it is no model of a GPU's memory ordering.
#pragma once

#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/portable.h"
#include "ops/arena.h"

#define JG_DEVICE_INLINE inline

namespace jg::gpu {

class DeviceMemory {
 public:
  // The memory can be read and written only while one of these lives.
  class Access {
   public:
    explicit Access(DeviceMemory& memory) : memory_(memory) { memory_.protect(false); }
    ~Access() { memory_.protect(true); }

   private:
    DeviceMemory& memory_;
  };

  DeviceMemory();
  ~DeviceMemory();

  Arena arena;

 private:
  void protect(bool closed);
};

using Stream = DeviceMemory*;

constexpr int kWarp = 32;
// So that small inputs make blocks loop, and small batches take several launches.
constexpr int kMostBlocks = 3, kMostItemsInLaunch = 4;

enum class Start { kAsUsual, kTogether, kInOrder };

inline int blocks_at_once() { return 3; }

void run_grid(int64_t blocks, int threads, Start start, const std::function<void()>& body);

template <int kMostThreads, class Body>
void launch(Stream stream, int64_t blocks, int threads, const Body& body,
            Start start = Start::kAsUsual) {
  static_assert(sizeof(Body) <= 4096 && std::is_trivially_copy_constructible_v<Body>);
  if (threads <= 0 || threads % kWarp || threads > kMostThreads || kMostThreads > 1024) {
    throw std::logic_error("a launch has a bad block size");
  }
  if (start == Start::kTogether && blocks > blocks_at_once()) {
    throw std::logic_error("more blocks would start together than can");
  }
  if (requires { Body::kWaitsForEarlierBlocks; }) start = Start::kInOrder;
  const DeviceMemory::Access access(*stream);
  run_grid(blocks, threads, start, std::cref(body));
}

template <int kMostThreads, class Body>
void launch_each(Stream stream, int64_t blocks, int threads, const Body* bodies, int64_t items) {
  for (int64_t i = items; i-- > 0;) launch<kMostThreads>(stream, blocks, threads, bodies[i]);
}

int thread_index();
int block_size();
int64_t block_index();
void sync_block();

void wait_for_other_block();
inline void fence() {}

void* shared_memory(const void* owner, size_t bytes);

template <class T>
T& block_shared() {
  static const char owner = 0;
  return *static_cast<T*>(shared_memory(&owner, sizeof(T)));
}

// Waits for the whole warp, and returns the word of each lane.
const uint64_t* exchange_in_warp(uint64_t word);

inline void sync_warp() { exchange_in_warp(0); }

template <class T>
T shuffle(T value, int lane) {
  static_assert(std::is_arithmetic_v<T>);
  uint64_t word = 0;
  memcpy(&word, &value, sizeof value);
  memcpy(&value, exchange_in_warp(word) + (lane & (kWarp - 1)), sizeof value);
  return value;
}

template <class T>
T shuffle_xor(T value, int flip) {
  return shuffle(value, thread_index() ^ flip);
}

inline uint32_t ballot(bool vote) {
  const uint64_t* votes = exchange_in_warp(uint64_t{vote} << thread_index() % kWarp);
  return static_cast<uint32_t>(std::accumulate(votes, votes + kWarp, uint64_t{0}));
}

inline uint32_t lanes_alike(uint8_t value) {
  const uint64_t* values = exchange_in_warp(value);
  uint32_t lanes = 0;
  for (int lane = 0; lane < kWarp; ++lane) lanes |= uint32_t{values[lane] == value} << lane;
  return lanes;
}

inline int32_t warp_max(int32_t value) {
  const auto* values = reinterpret_cast<const int64_t*>(exchange_in_warp(int64_t{value}));
  return static_cast<int32_t>(*std::max_element(values, values + kWarp));
}

inline void copy_to_host(Stream stream, void* to, const void* from, size_t bytes) {
  const DeviceMemory::Access access(*stream);
  memcpy(to, from, bytes);
}

inline void copy_to_device(Stream stream, void* to, const void* from, size_t bytes) {
  copy_to_host(stream, to, from, bytes);
}

inline void radix_sort(Stream stream, Arena&, uint64_t* const (&keys)[2],
                       uint64_t* const (&values)[2], int64_t size, int low, int high, int result) {
  const DeviceMemory::Access access(*stream);
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  const auto digits = [&](int64_t i) { return keys[0][i] >> low & low_bits(high - low); };
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return digits(a) < digits(b); });
  for (uint64_t* const* pair : {keys, values}) {
    if (!pair[0]) continue;
    for (int64_t i = 0; i < size; ++i) pair[1][i] = pair[0][order[i]];
    if (result == 0) std::swap_ranges(pair[0], pair[0] + size, pair[1]);
  }
}

}  // namespace jg::gpu
