#pragma once

#include "platform.h"

namespace jg::gpu {

template <class T>
void merge_sort(Stream stream, Arena&, T* items, int64_t size) {
  const DeviceMemory::Access access(*stream);
  std::sort(items, items + size);
}

}  // namespace jg::gpu
