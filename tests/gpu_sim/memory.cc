#include <sys/mman.h>

#include "platform.h"

namespace jg::gpu {
namespace {

Arena::Block map_garbage(size_t bytes) {
  constexpr size_t kPages = 1 << 16;
  bytes = (bytes / kPages + 1) * kPages;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  memset(data, 0xA5, bytes);
  mprotect(data, bytes, PROT_NONE);
  return {static_cast<char*>(data), bytes};
}

}  // namespace

DeviceMemory::DeviceMemory() : arena(map_garbage) {}

DeviceMemory::~DeviceMemory() {
  arena.drop_guards();
  for (const Arena::Block& block : arena.blocks()) munmap(block.data, block.size);
}

void DeviceMemory::protect(bool closed) {
  for (const Arena::Block& block : arena.blocks()) {
    mprotect(block.data, block.size, closed ? PROT_NONE : PROT_READ | PROT_WRITE);
  }
}

}  // namespace jg::gpu
