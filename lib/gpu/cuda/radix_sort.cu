#include <cub/device/device_radix_sort.cuh>

#include "platform.h"

namespace jg::gpu {

void radix_sort(Stream stream, Arena& arena, uint64_t* const (&keys)[2],
                uint64_t* const (&values)[2], int64_t size, int low, int high, int result) {
  cub::DoubleBuffer<uint64_t> key_pair(keys[0], keys[1]), value_pair(values[0], values[1]);
  run_cub(arena, [&](void* scratch, size_t& bytes) {
    using Sort = cub::DeviceRadixSort;
    return values[0]
               ? Sort::SortPairs(scratch, bytes, key_pair, value_pair, size, low, high, stream)
               : Sort::SortKeys(scratch, bytes, key_pair, size, low, high, stream);
  });
  for (uint64_t* const* pair : {keys, values}) {
    if (!pair[0] || key_pair.selector == result) continue;
    check(cudaMemcpyAsync(pair[result], pair[1 - result], size * sizeof(uint64_t),
                          cudaMemcpyDeviceToDevice, stream));
  }
}

}  // namespace jg::gpu
