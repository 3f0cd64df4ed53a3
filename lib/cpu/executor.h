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
#include "cpu/radix.h"
#include "cpu/team.h"

// Inlines all that a loop calls. Left to its size limits, the compiler makes a call for each item.
#define JG_FLATTEN __attribute__((flatten, noinline))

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
    team_.run(parts.count, Team::kOwnShareFirst, [&](int64_t part) { run_part(parts, part, f); });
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
  // `weight` may be called twice, and any of these calls may overlap.
  template <class Weight, class Emit, class Finish>
  void scan(Count count, const Weight& weight, const Emit& emit, const Finish& finish,
            int64_t cost = 1) {
    const Split parts = split_for_cache(count.get(), cost);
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
        own_emit(i, sum, own);
        sum += own;
      }
      return sum;
    };
    const auto emit_part = [&](int64_t part, int64_t before) {
      emit_range(parts.begin(part), parts.begin(part + 1), before);
    };
    if (parts.count == 1 || threads() == 1) return finish(emit_range(0, parts.size, 0));
    if (parts.size > 4 * kCachedItems * threads()) {
      Relay relay;
      team_.run(parts.count, Team::kInOrder,
                [&](int64_t part) { emit_part(part, relay.add(part, sum_part(part))); });
      return finish(relay.total());
    }
    // A thread's whole share stays in its cache from one pass to the next.
    std::vector<int64_t> sums(parts.count + 1);
    team_.run(parts.count, Team::kOwnShareFirst,
              [&](int64_t part) { sums[part + 1] = sum_part(part); });
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    team_.run(parts.count, Team::kOwnShareFirst,
              [&](int64_t part) { emit_part(part, sums[part]); });
    finish(sums.back());
  }

  // Calls `emit(i, its place among the kept)` for each item that `keep(i)` accepts, and
  // `finish(how many)` once. `keep` may be called twice, and any of these calls may overlap.
  template <class Keep, class Emit, class Finish>
  void compact(Count count, const Keep& keep, const Emit& emit, const Finish& finish) {
    const Split parts = split_for_cache(count.get(), 2);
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

  // Sorts the items by `key(i)`, which has `bits` bits or is kNoKey, and may be called twice.
  template <class Key>
  Sorted sort(Count count, int bits, const Key& key) {
    const int64_t n = count.get();
    const int index_bits = bits_for(n);
    if (bits + index_bits <= 64) {
      const auto words = sort_records<uint64_t>(n, bits, index_bits, key);
      return Sorted::packed(words.data, index_bits, words.size);
    }
    const auto pairs = sort_records<KeyedIndex>(n, bits, 0, key);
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

  template <class Record>
  struct Buckets {
    Record* records;
    const int64_t* starts;
    int64_t count;
  };

  // Groups the items, keeping their order. `make(i, record)` fills in a record and returns its
  // bucket, or -1 to leave the item out. It is called twice.
  template <class Record, class Make>
  Buckets<Record> partition(int64_t n, int64_t buckets, const Make& make) {
    const Split parts = split(n, 4, 2);
    int64_t* starts = scratch<int64_t>(buckets + 1);
    const int64_t stride = buckets + 16;  // No two threads' cursors share a cache line.
    int64_t* cursors = scratch<int64_t>(parts.count * stride);
    struct Addressed {
      Record record;
      uint32_t bucket;
    };
    // Making and placing each get a loop, for the reason given at `scatter`.
    const auto sweep = [&](auto write) {
      team_.run(parts.count, Team::kOwnShareFirst, [&](int64_t part) JG_FLATTEN {
        const Make own = make;
        int64_t* cursor = cursors + part * stride;
        constexpr int kBatch = 128;
        for (int64_t i = parts.begin(part), end = parts.begin(part + 1); i < end; i += kBatch) {
          Addressed batch[kBatch];
          const int64_t size = std::min<int64_t>(kBatch, end - i);
          for (int64_t j = 0; j < size; ++j) batch[j].bucket = own(i + j, batch[j].record) + 1;
          scatter(batch, size, [=](const Addressed& a) { return cursor[a.bucket]++; }, write);
        }
      });
    };
    std::fill_n(cursors, parts.count * stride, 0);
    sweep([](int64_t, const Addressed&) {});
    int64_t total = 0;
    for (int64_t bucket = 0; bucket <= buckets; ++bucket) {
      starts[bucket] = total;
      // What is left out has the first cursor, and goes behind the rest.
      for (int64_t part = 0; part < parts.count; ++part) {
        total += std::exchange(cursors[part * stride + (bucket + 1) % (buckets + 1)], total);
      }
    }
    Record* records = scratch<Record>(total + 128 / sizeof(Record));
    sweep([records](int64_t place, const Addressed& addressed) {
      records[place] = addressed.record;
      // The hardware cannot follow hundreds of streams at once.
      __builtin_prefetch(records + place + 128 / sizeof(Record), 1);
    });
    return {records, starts, buckets};
  }

 private:
  struct Split {
    int64_t size, count;

    int64_t begin(int64_t part) const { return size / count * part + std::min(part, size % count); }
  };

  template <class F>
  JG_FLATTEN static void run_part(Split parts, int64_t part, const F& f) {
    const F own = f;  // A local copy, which no store can alias, stays in registers.
    own(parts.begin(part), parts.begin(part + 1));
  }

  // Work is shared only where it outweighs the hand-over. There is always one part.
  Split split(int64_t n, int64_t cost, int parts_a_thread = 16) const {
    constexpr double kLeastShared = 24000, kLeastPart = 6000;
    n = std::max<int64_t>(n, 0);
    const double work = static_cast<double>(n) * static_cast<double>(cost);
    if (threads() == 1 || work < kLeastShared) return {n, 1};
    const double parts = std::min<double>(work / kLeastPart, threads() * parts_a_thread);
    return {n, std::min(n, static_cast<int64_t>(parts))};
  }

  // Parts small enough that a second pass over one finds it in the core's own cache.
  static constexpr int64_t kCachedItems = 16384;
  Split split_for_cache(int64_t n, int64_t cost) const {
    const Split parts = split(n, cost);
    return {parts.size, std::max(parts.count, divide_up(parts.size, kCachedItems))};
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

  template <class Record, class Key>
  JG_FLATTEN static int64_t list_records(int64_t n, int shift, const Key key, Record* records) {
    int64_t kept = 0;
    for (int64_t i = 0; i < n; ++i) {
      if (const uint64_t k = key(i); k != kNoKey)
        records[kept++] = make_record<Record>(k, i, shift);
    }
    return kept;
  }

  // Large inputs are first split on their top bits, into buckets that sort within a core's cache.
  template <class Record, class Key>
  Span<Record> sort_records(int64_t n, int bits, int shift, const Key& key) {
    if (n <= kCachedRecords) {
      Record* records = scratch<Record>(n);
      const int64_t kept = list_records(n, shift, key, records);
      const auto scope = this->scope();
      radix_sort(records, scratch<Record>(kept), kept, shift, shift + bits);
      return {records, kept};
    }
    const int top = std::min({bits, bits_for(n / 8192) + 1, 11}), rest = bits - top;
    const auto buckets = partition<Record>(n, 1 << top, [=](int64_t i, Record& record) {
      const uint64_t k = key(i);
      record = make_record<Record>(k, i, shift);
      return k == kNoKey ? -1 : static_cast<int64_t>(k >> rest);
    });
    for_each_task(buckets.count, 4 * n / buckets.count, [&](Executor& ex, int64_t bucket) {
      const int64_t begin = buckets.starts[bucket], size = buckets.starts[bucket + 1] - begin;
      radix_sort(buckets.records + begin, ex.scratch<Record>(size), size, shift, shift + rest);
    });
    return {buckets.records, buckets.starts[buckets.count]};
  }

  Team team_;
  Lease<HostArena> memory_;
  Arena::Scope whole_life_{memory_->arena};
};

}  // namespace jg
