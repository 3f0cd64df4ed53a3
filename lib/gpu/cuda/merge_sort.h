// Apart from platform.h, because CUB's headers are slow to compile.
#pragma once

#include <cub/version.cuh>

// On sm_90, these versions start a merge before its partitions are written (NVIDIA/cccl#5297).
// They have no public switch for that early launch.
#if CUB_VERSION >= 200800 && CUB_VERSION <= 300001
#include <cuda/std/__cccl/cuda_capabilities.h>
#undef _CCCL_HAS_PDL
#define _CCCL_HAS_PDL 0
#endif

#include <cub/device/device_merge_sort.cuh>

#include "platform.h"

namespace jg::gpu {

template <class T, class Less>
void merge_sort(Stream stream, Arena& arena, T* items, int64_t size, Less less) {
  run_cub(arena, [&](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, items, size, less, stream);
  });
}

}  // namespace jg::gpu
