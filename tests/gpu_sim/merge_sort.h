#pragma once

#include "platform.h"

namespace jg::gpu {

template <class T, class Less>
void merge_sort(Stream stream, Arena&, T* items, int64_t size, Less less) {
  const DeviceMemory::Access access(*stream);
  std::sort(items, items + size, less);
}

}  // namespace jg::gpu
