// All that the GPU code uses of CUDA and CUB. tests/gpu_sim has a second version of this folder.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "core/portable.h"
#include "ops/arena.h"

#define JG_DEVICE __device__
#define JG_DEVICE_INLINE __device__ __forceinline__

namespace jg::gpu {

using Stream = cudaStream_t;

constexpr int kWarp = 32;
constexpr int kMostBlocks = 2048;  // In a loop's grid: enough to fill any GPU.
constexpr unsigned kAllLanes = 0xFFFFFFFFu;

inline void check(cudaError_t error) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(error));
  }
}

template <int kMostThreads, class Body>
__global__ void __launch_bounds__(kMostThreads, 1) run_body(const __grid_constant__ Body body) {
  body();
}

// `threads` is a multiple of kWarp.
template <int kMostThreads, class Body>
void launch(Stream stream, int64_t blocks, int threads, const Body& body) {
  if (blocks > INT32_MAX) throw std::length_error("the batch is too large for one CUDA grid");
  if (blocks <= 0) return;
  run_body<kMostThreads><<<static_cast<unsigned>(blocks), threads, 0, stream>>>(body);
  check(cudaGetLastError());
}

JG_DEVICE_INLINE int thread_index() { return threadIdx.x; }
JG_DEVICE_INLINE int block_size() { return blockDim.x; }
JG_DEVICE_INLINE int64_t block_index() { return blockIdx.x; }
JG_DEVICE_INLINE void sync_block() { __syncthreads(); }
JG_DEVICE_INLINE void sync_warp() { __syncwarp(); }

// One uninitialized T for each block.
template <class T>
JG_DEVICE_INLINE T& block_shared() {
  __shared__ T shared;
  return shared;
}

// Every lane of a warp must reach each of these.
template <class T>
JG_DEVICE_INLINE T shuffle(T value, int lane) {
  return __shfl_sync(kAllLanes, value, lane);
}
JG_DEVICE_INLINE uint32_t ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }
JG_DEVICE_INLINE int32_t warp_max(int32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  for (int step = 1; step < kWarp; step *= 2) {
    value = max(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
#endif
}

// Waits for the stream.
inline void copy_to_host(Stream stream, void* to, const void* from, size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
}

// Calls a CUB algorithm once for the size of its scratch space, and again to run it.
template <class Algorithm>
void run_cub(Arena& arena, Algorithm algorithm) {
  const Arena::Scope scope(arena);
  size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(arena.allocate<char>(bytes), bytes));
}

// Sorts stably on bits [low, high) of `keys[0]`, taking along `values[0]` unless it is null.
// `keys[1]` and `values[1]` are spare. The pairs may be swapped, and the result is in the first.
void radix_sort(Stream stream, Arena& arena, uint64_t* (&keys)[2], uint64_t* (&values)[2],
                int64_t size, int low, int high);

}  // namespace jg::gpu
