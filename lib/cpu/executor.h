// The CPU's executor. lib/gpu/executor.h has the same public methods, and the ops are compiled
// once against each. A `cost` is roughly the nanoseconds that an item takes on a CPU core. A
// cost of zero keeps a loop on one thread.
#pragma once

#include <atomic>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "core/sorted.h"
#include "cpu/memory.h"
#include "cpu/sort.h"
#include "cpu/team.h"

namespace jg {

class Executor {
 public:
  // A thread's share of a row that is so long that several threads read it.
  static constexpr int kLeg = 8192;
  // Whether each range is one item, so that a thread cannot overlap the items' loads.
  static constexpr bool kRangesAreItems = false;

  Executor(const Schedule& schedule, int threads) : team_(schedule, threads) {}

  // Uninitialized, and valid until the innermost live scope() ends.
  template <class T>
  T* scratch(int64_t count) {
    return memory_->arena.allocate<T>(count);
  }
  [[nodiscard]] Arena::Scope scope() { return Arena::Scope(memory_->arena); }

  // Calls `f(begin, end)` on ranges that cover the items, in any order. On a GPU, each range is
  // one item.
  template <class F>
  void for_each_range(Count count, const F& f, int64_t cost = 1) {
    const Split parts = split(count.get(), cost);
    for_each_part(parts, [&](int64_t part) { run_part(parts, part, f); });
  }

  // The same, and the calling thread may call `follow(n)` between its ranges, once the first n
  // items are done. A serial step that comes next can so begin early. A GPU never calls it.
  template <class F, class Follow>
  void for_each_range(Count count, const F& f, int64_t cost, const Follow& follow) {
    const Split parts = split(count.get(), cost);
    const auto caller = std::this_thread::get_id();
    std::vector<std::atomic<bool>> done(parts.count);
    int64_t followed = 0;
    team_.run(parts.count, Team::kInOrder, [&](int64_t part) {
      run_part(parts, part, f);
      done[part] = true;
      if (std::this_thread::get_id() != caller) return;
      while (followed < parts.count && done[followed]) follow(parts.begin(++followed));
    });
  }

  template <class F>
  void for_each(Count count, const F& f, int64_t cost = 1) {
    for_each_range(
        count,
        [f](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) f(i);
        },
        cost);
  }

  // Calls `emit(i, sum of the earlier weights, weight(i))` for each item, and `finish(total)` once.
  // `weight` may be called twice, and any of these calls may overlap. An `emit` that finds the
  // weight by itself may return it, which saves a call.
  template <class Weight, class Emit, class Finish>
  void scan(Count count, const Weight& weight, const Emit& emit, const Finish& finish,
            int64_t cost = 1) {
    const Split parts = split(count.get(), cost).at_most(cached_items(cost));
    const auto sum_part = [&](int64_t part) JG_FLATTEN {
      const Weight own = weight;
      int64_t sum = 0;
      for (int64_t i = parts.begin(part), end = parts.begin(part + 1); i < end; ++i) sum += own(i);
      return sum;
    };
    const auto emit_range = [&](int64_t begin, int64_t end, int64_t sum) JG_FLATTEN {
      const Weight own_weight = weight;
      const Emit own_emit = emit;
      for (int64_t i = begin; i < end; ++i) {
        const int64_t own = own_weight(i);
        if constexpr (std::is_void_v<decltype(own_emit(i, sum, own))>) {
          own_emit(i, sum, own);
          sum += own;
        } else {
          sum += own_emit(i, sum, own);
        }
      }
      return sum;
    };
    const auto emit_part = [&](int64_t part, int64_t before) {
      emit_range(parts.begin(part), parts.begin(part + 1), before);
    };
    if (parts.count == 1 || threads() == 1) return finish(emit_range(0, parts.size, 0));
    if (parts.size > 4 * cached_items(cost) * threads()) {
      Relay relay;
      team_.run(parts.count, Team::kInOrder,
                [&](int64_t part) { emit_part(part, relay.add(part, sum_part(part))); });
      return finish(relay.total());
    }
    // A thread's whole share stays in its cache from one pass to the next.
    std::vector<int64_t> sums(parts.count + 1);
    for_each_part(parts, [&](int64_t part) { sums[part + 1] = sum_part(part); });
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    for_each_part(parts, [&](int64_t part) { emit_part(part, sums[part]); });
    finish(sums.back());
  }

  // Calls `emit(i, its place among the kept)` for each item that `keep(i)` accepts, and
  // `finish(how many)` once. `keep` may be called twice, and any of these calls may overlap.
  template <class Keep, class Emit, class Finish>
  void compact(Count count, const Keep& keep, const Emit& emit, const Finish& finish) {
    const Split parts = split(count.get(), 2).at_most(kCachedItems);
    Relay relay;
    team_.run(parts.count, Team::kInOrder, [&](int64_t part) JG_FLATTEN {
      const Keep own_keep = keep;
      const Emit own_emit = emit;
      const int64_t begin = parts.begin(part), size = parts.begin(part + 1) - begin;
      uint64_t kept[kCachedItems / 64];  // Walking set bits takes no branch for each item.
      int64_t place = 0;
      for (int64_t at = 0; at < size; at += 64) {
        uint8_t flags[64] = {};  // Bytes, so that a simple `keep` is vectorized.
        for (int64_t i = 0, n = std::min<int64_t>(size - at, 64); i < n; ++i) {
          flags[i] = own_keep(begin + at + i);
        }
        place += count_bits(kept[at / 64] = pack_flags(flags));
      }
      place = relay.add(part, place);
      for (int64_t at = 0; at < size; at += 64) {
        for_each_bit(kept[at / 64], [&](int i) { own_emit(begin + at + i, place++); });
      }
    });
    finish(relay.total());
  }

  // The same count, with the least bound that is known without waiting for the device.
  Count tighten(Count count) const { return std::max<int64_t>(count.get(), 0); }

  // Sorts the items by `key(i)`, which has `bits` bits or is kNoKey, and may be called again. A
  // key may also have `usual(i)`, which is the same where `is_usual(i)`, and has no branch.
  template <class Key>
  Sorted sort(Count count, int bits, const Key& key) {
    const int64_t n = count.get();
    const int index_bits = bits_for(n);
    if (bits + index_bits <= 64) {
      const auto words = sort_records<uint64_t>(*this, n, bits, index_bits, key);
      return Sorted::packed(words.data, index_bits, words.size);
    }
    const auto pairs = sort_records<KeyedIndex>(*this, n, bits, 0, key);
    return Sorted::paired(&pairs.data->key, &pairs.data->index, 2, pairs.size);
  }

  // Calls `f(executor, i)` for work that has loops of its own.
  template <class F>
  void for_each_task(int64_t tasks, int64_t cost, const F& f) {
    const Split parts = split(tasks, cost);
    const auto run = [&](Executor& ex, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto scope = ex.scope();
        f(ex, i);
      }
    };
    if (parts.count <= 1) return run(*this, 0, tasks);
    const Team::Order order = parts.count <= threads() ? Team::kOwnShareFirst : Team::kInOrder;
    team_.run(parts.count, order, [&](int64_t part) {
      Executor own(team_.schedule(), static_cast<int>(divide_up(threads(), parts.count)));
      run(own, parts.begin(part), parts.begin(part + 1));
    });
  }

  template <class T>
  std::vector<T> read_back(const T* data, size_t count) {
    return {data, data + count};
  }

  // The rest is for the CPU's own steps.

  int threads() const { return team_.threads(); }

  // Calls `f(part)`. A thread gets the same parts of one loop after another.
  template <class F>
  void for_each_part(Split parts, const F& f) {
    team_.run(parts.count, Team::kOwnShareFirst, f);
  }

 private:
  template <class F>
  JG_FLATTEN static void run_part(Split parts, int64_t part, const F& f) {
    const F own = f;  // A local copy, which no store can alias, stays in registers.
    own(parts.begin(part), parts.begin(part + 1));
  }

  Split split(int64_t n, int64_t cost) const { return Split::among(threads(), n, cost); }

  // So few items that a second pass over them finds them in the core's own cache.
  static constexpr int64_t kCachedItems = 16384;
  static int64_t cached_items(int64_t cost) {
    return divide_up(4 * kCachedItems, std::max<int64_t>(cost, 4));
  }

  // The product moves the low bits of eight bytes into its top byte.
  static uint64_t pack_flags(const uint8_t (&flags)[64]) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 8) {
      uint64_t bytes;
      memcpy(&bytes, flags + i, sizeof bytes);
      bits |= bytes * 0x0102040810204080 >> 56 << i;
    }
    return bits;
  }

  Team team_;
  Lease<HostArena> memory_;
  Arena::Scope whole_life_{memory_->arena};
};

}  // namespace jg
