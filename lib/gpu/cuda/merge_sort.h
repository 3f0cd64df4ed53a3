// Apart from platform.h, because CUB's headers are slow to compile.
#pragma once

#include <cub/device/device_merge_sort.cuh>

#include "platform.h"

namespace jg::gpu {

// Sorts in place, by the items' operator<.
template <class T>
void merge_sort(Stream stream, Arena& arena, T* items, int64_t size) {
  run_cub(arena, [&](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, items, size, cuda::std::less<T>(),
                                          stream);
  });
}

}  // namespace jg::gpu
