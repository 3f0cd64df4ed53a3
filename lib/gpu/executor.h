// The GPU's executor. lib/cpu/executor.h documents the methods. Everything is queued on one
// stream, and a size that only the device knows is read by the kernels themselves.
#pragma once

#include <vector>

#include "core/sorted.h"
#include "gpu/scan.h"
#include "gpu/sort.h"

namespace jg {

class Executor {
 public:
  static constexpr int kThreads = 256;
  static constexpr int kLeg = 64;
  static constexpr bool kRangesAreItems = true;

  Executor(gpu::Stream stream, Arena& arena, gpu::Lockstep* lockstep = nullptr)
      : stream(stream), queue{stream, lockstep}, arena(arena) {}

  template <class T>
  T* scratch(int64_t count) {
    return arena.allocate<T>(count);
  }
  [[nodiscard]] Arena::Scope scope() { return Arena::Scope(arena); }

  template <class F>
  void for_each(Count count, const F& f, int64_t = 1) {
    const int64_t blocks = std::min<int64_t>(divide_up(count.bound, kThreads), gpu::kMostBlocks);
    const int64_t warps = divide_up(std::clamp<int64_t>(count.bound, 1, int{kThreads}), gpu::kWarp);
    gpu::launch<kThreads>(queue, blocks, static_cast<int>(warps) * gpu::kWarp, [=] JG_DEVICE() {
      const int64_t n = count.get(), first = gpu::block_index() * kThreads + gpu::thread_index();
      for (int64_t i = first; i < n; i += blocks * kThreads) f(i);
    });
  }

  template <class F>
  void for_each_range(Count count, const F& f, int64_t = 1) {
    for_each(count, [=] JG_DEVICE(int64_t i) { f(i, i + 1); });
  }

  template <class F, class Follow>
  void for_each_range(Count count, const F& f, int64_t, const Follow&) {
    for_each_range(count, f);
  }

  template <class Weight, class Emit, class Finish>
  void scan(Count count, const Weight& weight, const Emit& emit, const Finish& finish,
            int64_t = 1) {
    using namespace gpu;
    const int64_t each = std::clamp<int64_t>(
        count.bound / (kScanThreads * divide_up(kMostBlocks, 4)), 1, kMostScannedEach);
    const int64_t tiles = std::max<int64_t>(divide_up(count.bound, each * kScanThreads), 1);
    const auto scope = this->scope();
    launch<kScanThreads>(
        queue, tiles, kScanThreads,
        Scan<Weight, Emit, Finish>{count, static_cast<int>(each), scratch<Post<int64_t>>(tiles),
                                   new_seal(), weight, emit, finish});
  }

  template <class Keep, class Emit, class Finish>
  void compact(Count count, const Keep& keep, const Emit& emit, const Finish& finish) {
    scan(
        count, [=] JG_DEVICE(int64_t i) -> int64_t { return keep(i); },
        [=] JG_DEVICE(int64_t i, int64_t place, int64_t kept) {
          if (kept) emit(i, place);
        },
        finish);
  }

  Count tighten(Count count) const { return count; }

  // Items that are left out get a bit above the key's, and so sort last.
  template <class Key>
  Sorted sort(Count count, int bits, const Key& key) {
    const int64_t n = count.bound;
    const bool packed = bits + 1 + bits_for(n) <= 64;
    const int shift = packed ? bits_for(n) : 0;
    const auto words = [&](bool wanted) { return wanted ? scratch<uint64_t>(n) : nullptr; };
    const gpu::SortJob job{
        {words(true), words(true)}, {words(!packed), words(!packed)}, n, shift, shift + bits + 1};
    for_each(n, [=] JG_DEVICE(int64_t i) {
      const uint64_t k = std::min<uint64_t>(i < count.get() ? key(i) : kNoKey, uint64_t{1} << bits);
      job.keys[0][i] = packed ? k << shift | i : k;
      if (!packed) job.values[0][i] = i;
    });
    gpu::sort_words(queue, arena, job);
    int64_t* kept = scratch<int64_t>(1);
    const uint64_t* keys = job.keys[job.result()];
    const Sorted sorted = packed ? Sorted::packed(keys, shift, {n, kept})
                                 : Sorted::paired(keys, job.values[job.result()], 1, {n, kept});
    constexpr int64_t kStride = 32;
    for_each(n / kStride + 1, [=] JG_DEVICE(int64_t i) {
      const auto left_out = [&](int64_t p) { return p >= n || sorted.key(p) >> bits; };
      const int64_t begin = i * kStride, last = begin + kStride - 1;
      if ((i == 0 || !left_out(begin - 1)) && left_out(last)) {
        *kept = first_where(begin, last, left_out);
      }
    });
    return sorted;
  }

  // Tasks must make the same launches. As many as fit in some memory share each of them.
  template <class F>
  void for_each_task(int64_t tasks, int64_t, const F& f) {
    constexpr size_t kMostBytes = 256 << 20;
    for (int64_t i = 0; i < tasks;) {
      const auto scope = this->scope();
      if (i + 1 == tasks) return f(*this, i);
      gpu::Lockstep lockstep;
      const int64_t end = std::min(i + gpu::kMostItemsInLaunch, tasks);
      for (size_t used = 0; i < end && used + lockstep.bytes() < kMostBytes; ++i) {
        Arena memory([&](size_t bytes) {
          used += bytes;
          return Arena::Block{arena.allocate<char>(bytes), bytes};
        });
        Executor own(stream, memory, &lockstep);
        lockstep.begin_item();
        f(own, i);
        // The launches run later, also those in memory that the item has since divided anew.
        memory.drop_guards();
      }
      lockstep.run(stream, arena);
    }
  }

  template <class T>
  std::vector<T> read_back(const T* data, size_t count) {
    std::vector<T> values(count);
    gpu::copy_to_host(stream, values.data(), data, count * sizeof(T));
    return values;
  }

  // The rest is for the GPU's own steps.

  const gpu::Stream stream;  // Only for a kernel that takes the whole batch. A task uses the queue.
  const gpu::Queue queue;
  Arena& arena;
};

}  // namespace jg
