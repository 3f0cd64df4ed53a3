// Scratch memory, handed out as a stack from blocks that a back end supplies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

namespace jg {

class Arena {
 public:
  static constexpr size_t kAlignment = 256;

  struct Block {
    char* data;
    size_t size;
  };

  // Gives back, at its end, all that was allocated during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), block_(arena.block_), used_(arena.used_) {}
    Scope(const Scope&) = delete;
    ~Scope() { arena_.block_ = block_, arena_.used_ = used_; }

   private:
    Arena& arena_;
    size_t block_, used_;
  };

  // `supply(bytes)` returns an aligned block of at least that size, which the caller still owns.
  explicit Arena(std::function<Block(size_t)> supply) : supply_(std::move(supply)) {}

  template <class T>
  T* allocate(int64_t count) {
    if (static_cast<uint64_t>(count) > (uint64_t{1} << 48) / sizeof(T)) throw std::bad_alloc();
    const size_t bytes = count * sizeof(T), padded = (bytes / kAlignment + 1) * kAlignment;
    while (block_ < blocks_.size() && used_ + padded > blocks_[block_].size) ++block_, used_ = 0;
    if (block_ == blocks_.size()) blocks_.push_back(supply_(padded));
    char* data = blocks_[block_].data + used_;
    used_ += padded;
    ASAN_POISON_MEMORY_REGION(data, padded);
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    return reinterpret_cast<T*>(data);
  }

  // Under ASan, opens the gaps between allocations.
  void drop_guards() {
    for ([[maybe_unused]] const Block& block : blocks_) {
      ASAN_UNPOISON_MEMORY_REGION(block.data, block.size);
    }
  }

  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::function<Block(size_t)> supply_;
  std::vector<Block> blocks_;
  size_t block_ = 0, used_ = 0;
};

}  // namespace jg
