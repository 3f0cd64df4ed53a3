// All that the GPU code uses of CUDA and CUB. tests/gpu_sim has a second version of this folder.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "core/portable.h"
#include "ops/arena.h"

#define JG_DEVICE_INLINE __device__ __forceinline__

namespace jg::gpu {

using Stream = cudaStream_t;

constexpr int kWarp = 32;
constexpr int kMostBlocks = 2048;  // In a loop's grid: enough to fill any GPU.
constexpr int kMostItemsInLaunch = 65535;
constexpr unsigned kAllLanes = 0xFFFFFFFFu;

inline void check(cudaError_t error) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(error));
  }
}

// From sm_90 on, a kernel is set up while the one before it ends, and waits here. None lets the
// next begin any sooner, since that one may be another library's.
JG_DEVICE_INLINE void follow_last_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

template <int kMostThreads, class Body>
__global__ void __launch_bounds__(kMostThreads, 1) run_body(const __grid_constant__ Body body) {
  follow_last_kernel();
  body();
}

template <int kMostThreads, class Body>
__global__ void __launch_bounds__(kMostThreads, 1) run_body_of_item(const Body* __restrict bodies) {
  follow_last_kernel();
  bodies[blockIdx.y]();
}

// Only code that was compiled for sm_90 waits, whichever GPU runs it.
inline bool may_start_early(const void* kernel) {
  static const bool waits = [&] {
    int devices = 0, major = 0;
    check(cudaGetDeviceCount(&devices));
    while (devices--) {
      check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, devices));
      if (major < 9) return false;
    }
    cudaFuncAttributes compiled;
    check(cudaFuncGetAttributes(&compiled, kernel));
    return compiled.ptxVersion >= 90;
  }();
  return waits;
}

// Blocks that start together may wait for each other. There may be `blocks_at_once()` of them.
enum class Start { kAsUsual, kTogether };

inline int blocks_at_once() {
  int device = 0, multiprocessors = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  return multiprocessors;
}

template <class Argument>
void start_grid(Stream stream, void (*kernel)(Argument), int64_t blocks, int64_t items, int threads,
                const Argument& argument, Start start = Start::kAsUsual) {
  if (blocks > INT32_MAX) throw std::length_error("the batch is too large for one CUDA grid");
  if (blocks <= 0) return;
  cudaLaunchAttribute how{};
  if (start == Start::kTogether) {
    how.id = cudaLaunchAttributeCooperative, how.val.cooperative = 1;
  } else if (may_start_early(reinterpret_cast<const void*>(kernel))) {
    how.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    how.val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{
      dim3(blocks, items), dim3(threads), 0, stream, &how, how.id != cudaLaunchAttributeIgnore};
  check(cudaLaunchKernelEx(&config, kernel, argument));
}

// `threads` is a multiple of kWarp.
template <int kMostThreads, class Body>
void launch(Stream stream, int64_t blocks, int threads, const Body& body,
            Start start = Start::kAsUsual) {
  start_grid<Body>(stream, run_body<kMostThreads, Body>, blocks, 1, threads, body, start);
}

// One launch that gives each of the `bodies`, which are on the device, its own `blocks`.
template <int kMostThreads, class Body>
void launch_each(Stream stream, int64_t blocks, int threads, const Body* bodies, int64_t items) {
  start_grid<const Body*>(stream, run_body_of_item<kMostThreads, Body>, blocks, items, threads,
                          bodies);
}

JG_DEVICE_INLINE int thread_index() { return threadIdx.x; }
JG_DEVICE_INLINE int block_size() { return blockDim.x; }
JG_DEVICE_INLINE int64_t block_index() { return blockIdx.x; }
JG_DEVICE_INLINE void sync_block() { __syncthreads(); }
JG_DEVICE_INLINE void sync_warp() { __syncwarp(); }

// Any block may wait for an earlier one, since they start in order; CUB's scans rely on that too.
// A body that does has a member `kWaitsForEarlierBlocks`, for the simulator.
JG_DEVICE_INLINE void wait_for_other_block() {}

// Orders this thread's reads and writes, and those that it has seen, for the whole device.
JG_DEVICE_INLINE void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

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
template <class T>
JG_DEVICE_INLINE T shuffle_xor(T value, int flip) {
  return __shfl_xor_sync(kAllLanes, value, flip);
}
JG_DEVICE_INLINE uint32_t ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }
// The lanes that have this lane's value. The hardware's own match is slow when many differ.
JG_DEVICE_INLINE uint32_t lanes_alike(uint8_t value) {
  uint32_t lanes = kAllLanes;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) lanes &= ballot(value >> bit & 1) ^ ((value >> bit & 1) - 1);
  return lanes;
}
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

// `from` may be freed at once.
inline void copy_to_device(Stream stream, void* to, const void* from, size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream));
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
// Both arrays of a pair are used, and `result` says in which to end.
void radix_sort(Stream stream, Arena& arena, uint64_t* const (&keys)[2],
                uint64_t* const (&values)[2], int64_t size, int low, int high, int result);

}  // namespace jg::gpu
