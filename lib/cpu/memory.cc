#include "cpu/memory.h"

#include <sys/mman.h>
#include <unistd.h>

namespace jg {

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  const auto address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t begin = (address + kHugePage - 1) / kHugePage * kHugePage;
  const uintptr_t end = (address + bytes) / kHugePage * kHugePage;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

void populate([[maybe_unused]] uintptr_t begin, [[maybe_unused]] uintptr_t end) {
#ifdef MADV_POPULATE_WRITE
  begin -= begin % getpagesize();
  madvise(reinterpret_cast<void*>(begin), end - begin, MADV_POPULATE_WRITE);
#endif
}

Arena::Block map_pages(size_t bytes) {
  bytes = (bytes / kHugePage + 1) * kHugePage;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  prefer_huge_pages(data, bytes);
  return {static_cast<char*>(data), bytes};
}

void unmap_pages(Arena::Block block) {
  ASAN_UNPOISON_MEMORY_REGION(block.data, block.size);
  munmap(block.data, block.size);
}

}  // namespace jg
