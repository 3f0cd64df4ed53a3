// Memory that outlives a call, since fresh pages cost more than most ops do.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ops/arena.h"

namespace jg {

constexpr size_t kHugePage = size_t{2} << 20;

// First writes to a large fresh buffer are several times faster on huge pages.
void prefer_huge_pages(void* data, size_t bytes);

// Maps all the pages between two addresses at once, where the system can.
void populate(uintptr_t begin, uintptr_t end);

// Borrows a T from a process-wide stock, which keeps at most T::kMostKept bytes.
template <class T>
class Lease {
 public:
  Lease() {
    Stock& all = stock();
    const std::lock_guard lock(all.mutex);
    if (all.idle.empty()) {
      held_ = std::make_unique<T>();
    } else {
      held_ = std::move(all.idle.back());
      all.idle.pop_back();
      all.bytes -= held_->bytes();
    }
  }
  ~Lease() {
    Stock& all = stock();
    const std::lock_guard lock(all.mutex);
    if (all.bytes + held_->bytes() > T::kMostKept || all.idle.size() == kMostIdle) return;
    all.bytes += held_->bytes();
    all.idle.push_back(std::move(held_));
  }

  T* operator->() const { return held_.get(); }

 private:
  static constexpr size_t kMostIdle = 256;

  struct Stock {
    Stock() { idle.reserve(kMostIdle); }
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> idle;
    size_t bytes = 0;
  };

  // Never destroyed: a call may still be running when the process exits.
  static Stock& stock() {
    static Stock* all = new Stock;
    return *all;
  }

  std::unique_ptr<T> held_;
};

// Zeroed pages, mapped when first touched.
Arena::Block map_pages(size_t bytes);
void unmap_pages(Arena::Block block);

struct HostArena {
  static constexpr size_t kMostKept = size_t{256} << 20;

  Arena arena{map_pages};

  ~HostArena() {
    for (const Arena::Block& block : arena.blocks()) unmap_pages(block);
  }
  size_t bytes() const {
    size_t total = 0;
    for (const Arena::Block& block : arena.blocks()) total += block.size;
    return total;
  }
};

}  // namespace jg
