// The GPU's executor. lib/cpu/executor.h documents the methods. Everything is queued on one
// stream, and a size that only the device knows is read by the kernels themselves.
#pragma once

#include <vector>

#include "core/sorted.h"
#include "gpu/collectives.h"

namespace jg {

class Executor {
 public:
  static constexpr int kThreads = 256;
  static constexpr int kLeg = 64;
  static constexpr bool kRangesAreItems = true;

  Executor(gpu::Stream stream, Arena& arena) : stream(stream), arena(arena) {}

  template <class T>
  T* scratch(int64_t count) {
    return arena.allocate<T>(count);
  }
  [[nodiscard]] Arena::Scope scope() { return Arena::Scope(arena); }

  template <class F>
  void for_each(Count count, F f, int64_t = 1) {
    const int64_t blocks = blocks_for(count.bound, kThreads);
    const int64_t warps = divide_up(std::clamp<int64_t>(count.bound, 1, int{kThreads}), gpu::kWarp);
    gpu::launch<kThreads>(stream, blocks, static_cast<int>(warps) * gpu::kWarp, [=] JG_DEVICE() {
      const int64_t n = count.get(), first = gpu::block_index() * kThreads + gpu::thread_index();
      for (int64_t i = first; i < n; i += blocks * kThreads) f(i);
    });
  }

  template <class F>
  void for_each_range(Count count, F f, int64_t = 1) {
    for_each(count, [=] JG_HD(int64_t i) { f(i, i + 1); });
  }

  template <class F, class Follow>
  void for_each_range(Count count, F f, int64_t, const Follow&) {
    for_each_range(count, f);
  }

  // Each block sums its share of the items, and then scans it from the sum of the earlier shares.
  template <class Weight, class Emit, class Finish>
  void scan(Count count, Weight weight, Emit emit, Finish finish, int64_t = 1) {
    const int64_t blocks = std::max<int64_t>(blocks_for(count.bound, 4 * kThreads), 1);
    const auto scope = this->scope();
    int64_t* shares = scratch<int64_t>(blocks);
    gpu::launch<kThreads>(stream, blocks - 1, kThreads, [=] JG_DEVICE() {
      const Share share(count.get(), blocks);
      int64_t sum = 0;
      for (int64_t i = share.begin + gpu::thread_index(); i < share.end; i += kThreads) {
        sum += weight(i);
      }
      sum = gpu::block_sums(sum).total;
      if (gpu::thread_index() == 0) shares[gpu::block_index()] = sum;
    });
    gpu::launch<kThreads>(stream, blocks, kThreads, [=] JG_DEVICE() {
      const Share share(count.get(), blocks);
      int64_t sum = 0;
      for (int64_t b = gpu::thread_index(); b < gpu::block_index(); b += kThreads) sum += shares[b];
      sum = gpu::block_sums(sum).total;
      for (int64_t tile = share.begin; tile < share.end; tile += kThreads) {
        const int64_t i = tile + gpu::thread_index(), own = i < share.end ? weight(i) : 0;
        const gpu::Sums sums = gpu::block_sums(own);
        if (i < share.end) emit(i, sum + sums.before, own);
        sum += sums.total;
      }
      if (gpu::block_index() == blocks - 1 && gpu::thread_index() == 0) finish(sum);
    });
  }

  template <class Keep, class Emit, class Finish>
  void compact(Count count, Keep keep, Emit emit, Finish finish) {
    scan(
        count, [=] JG_HD(int64_t i) -> int64_t { return keep(i); },
        [=] JG_HD(int64_t i, int64_t place, int64_t kept) {
          if (kept) emit(i, place);
        },
        finish);
  }

  Count tighten(Count count) const { return count; }

  // Items that are left out get a bit above the key's, and so sort last.
  template <class Key>
  Sorted sort(Count count, int bits, Key key) {
    const int64_t n = count.bound;
    const bool packed = bits + 1 + bits_for(n) <= 64;
    const int shift = packed ? bits_for(n) : 0;
    uint64_t* keys[2] = {scratch<uint64_t>(n), scratch<uint64_t>(n)};
    uint64_t* indices[2] = {};
    if (!packed) indices[0] = scratch<uint64_t>(n), indices[1] = scratch<uint64_t>(n);
    uint64_t *first_keys = keys[0], *first_indices = indices[0];
    for_each(n, [=] JG_HD(int64_t i) {
      const uint64_t k = std::min<uint64_t>(i < count.get() ? key(i) : kNoKey, uint64_t{1} << bits);
      first_keys[i] = packed ? k << shift | i : k;
      if (!packed) first_indices[i] = i;
    });
    if (n > 1) gpu::radix_sort(stream, arena, keys, indices, n, shift, shift + bits + 1);
    int64_t* kept = scratch<int64_t>(1);
    const Sorted sorted = packed ? Sorted::packed(keys[0], shift, {n, kept})
                                 : Sorted::paired(keys[0], indices[0], 1, {n, kept});
    for_each(n + 1, [=] JG_HD(int64_t p) {
      const bool after_real = p == 0 || !(sorted.key(p - 1) >> bits);
      if (after_real && (p == n || sorted.key(p) >> bits)) *kept = p;
    });
    return sorted;
  }

  template <class F>
  void for_each_task(int64_t tasks, int64_t, const F& f) {
    for (int64_t i = 0; i < tasks; ++i) {
      const auto scope = this->scope();
      f(*this, i);
    }
  }

  template <class T>
  std::vector<T> read_back(const T* data, size_t count) {
    std::vector<T> values(count);
    gpu::copy_to_host(stream, values.data(), data, count * sizeof(T));
    return values;
  }

  // The rest is for the GPU's own steps.

  const gpu::Stream stream;
  Arena& arena;

  static int64_t blocks_for(int64_t items, int64_t items_a_block) {
    return std::min<int64_t>(divide_up(items, items_a_block), gpu::kMostBlocks);
  }

  // This block's even share of n items.
  struct Share {
    int64_t begin, end;

    JG_DEVICE_INLINE Share(int64_t n, int64_t blocks) {
      const int64_t size = divide_up(n, blocks * kThreads) * kThreads;
      begin = gpu::block_index() * size;
      end = std::min(begin + size, n);
    }
  };
};

}  // namespace jg
