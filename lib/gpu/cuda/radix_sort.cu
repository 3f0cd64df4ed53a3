#include <cub/device/device_radix_sort.cuh>

#include "platform.h"

namespace jg::gpu {

void radix_sort(Stream stream, Arena& arena, uint64_t* (&keys)[2], uint64_t* (&values)[2],
                int64_t size, int low, int high) {
  cub::DoubleBuffer<uint64_t> key_pair(keys[0], keys[1]), value_pair(values[0], values[1]);
  run_cub(arena, [&](void* scratch, size_t& bytes) {
    using Sort = cub::DeviceRadixSort;
    return values[0]
               ? Sort::SortPairs(scratch, bytes, key_pair, value_pair, size, low, high, stream)
               : Sort::SortKeys(scratch, bytes, key_pair, size, low, high, stream);
  });
  if (key_pair.selector) std::swap(keys[0], keys[1]);
  if (value_pair.selector) std::swap(values[0], values[1]);
}

}  // namespace jg::gpu
