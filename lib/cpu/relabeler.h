// Numbers ids in order of first appearance, in one sweep over a table with an entry for each id.
// The table is kept between calls and never cleared: each use writes above all earlier values.
#pragma once

#include <cmath>
#include <memory>

#include "cpu/bucket_relabeler.h"

namespace jg {

struct StampTable {
  static constexpr int64_t kMostIds = int64_t{1} << 24;
  static constexpr size_t kMostKept = size_t{160} << 20;

  Arena::Block block{nullptr, 0};
  uint32_t next = 1;

  ~StampTable() { release(); }
  size_t bytes() const { return block.size; }
  void release() {
    if (block.data) unmap_pages(std::exchange(block, {nullptr, 0}));
  }

  // Returns a base above every entry, with `stamps` values free from there on.
  uint32_t reserve(int64_t entries, int64_t stamps) {
    if (block.size < entries * sizeof(uint32_t) || stamps > UINT32_MAX - next) {
      release();
      block = map_pages(entries * sizeof(uint32_t));
      next = 1;
    }
    return std::exchange(next, next + static_cast<uint32_t>(stamps));
  }
};

// Has the methods of HashRelabeler, and gives way to buckets where the id space is too large for a
// table, or where there are threads enough to repay their fivefold work.
template <class Id>
class Relabeler {
 public:
  Relabeler(Executor& ex, int64_t num_ids, int64_t most) : ex_(ex), num_ids_(num_ids) {
    const bool parallel = ex.threads() >= 10 && most >= 1 << 17;
    if (num_ids > StampTable::kMostIds || most > INT32_MAX || parallel) {
      buckets_ = std::make_unique<BucketRelabeler<Id>>(ex, num_ids, most);
    } else {
      reserve(most);
    }
  }

  void pin(const Id* ids, Count size) {
    if (buckets_) return buckets_->pin(ids, size);
    for (int64_t slot = size.get() - 1; slot >= 0; --slot) {
      if (in_range(ids[slot], num_ids_)) stamps_[ids[slot]] = base_ + static_cast<uint32_t>(slot);
    }
  }

  const int64_t* extend(Id* ids, Window window, Span<Id> listed, const int64_t* known) {
    if (buckets_) return buckets_->extend(ids, window, listed, known);
    const int64_t n = window.size.get();
    // Each further part adds a serial sweep of up to all the ids.
    const auto parts = std::min<int64_t>(std::sqrt(n / (num_ids_ + 4096)), ex_.threads());
    if (parts > 1 && swept_ == 0) {
      sweep_parts(ids + *window.begin, {n, parts}, listed, known);
    } else {
      begin_early(ids + *window.begin, n, listed, known);
    }
    swept_ = 0;
    return &(*ex_.scratch<int64_t>(1) = next_);
  }

  void begin_early(Id* ids, int64_t n, Span<Id> listed, const int64_t* known) {
    if (buckets_) return;
    if (swept_ == 0) next_ = static_cast<uint32_t>(*known);
    next_ = sweep(ids + swept_, n - swept_, listed, next_);
    swept_ = n;
  }

 private:
  Relabeler(Executor& ex, int64_t num_ids) : ex_(ex), num_ids_(num_ids) { reserve(num_ids); }

  void reserve(int64_t most) {
    base_ = table_->reserve(num_ids_ + 1, most + 1);
    stamps_ = reinterpret_cast<uint32_t*>(table_->block.data);
  }

  // Where ids repeat often, each later part numbers its own, and only its distinct ones come here.
  void sweep_parts(Id* ids, Split parts, Span<Id> listed, const int64_t* known) {
    const auto scope = ex_.scope();
    const int64_t room = num_ids_ + 1, zero = 0;
    Id* distinct = ex_.scratch<Id>(parts.count * room);
    int64_t* counts = ex_.scratch<int64_t>(parts.count);
    ex_.for_each_part(parts, [&](int64_t part) {
      const int64_t begin = parts.begin(part), size = parts.begin(part + 1) - begin;
      if (part == 0) return begin_early(ids, size, listed, known);
      Relabeler own(ex_, num_ids_);
      own.begin_early(ids + begin, size, {distinct + part * room, num_ids_}, &zero);
      counts[part] = own.next_;
    });
    for (int64_t part = 1; part < parts.count; ++part) {
      Id *labels = distinct + part * room, *own = ids + parts.begin(part);
      next_ = sweep(labels, counts[part], listed, next_);
      labels[num_ids_] = static_cast<Id>(listed.size);
      ex_.for_each(parts.begin(part + 1) - parts.begin(part),
                   [=](int64_t i) { own[i] = labels[own[i]]; });
    }
  }

  // Returns the next label.
  uint32_t sweep(Id* ids, int64_t n, Span<Id> listed, uint32_t next) const {
    constexpr int kAhead = 32, kBatch = 64;
    uint32_t* const stamps = stamps_;
    const uintptr_t address = reinterpret_cast<uintptr_t>(stamps);
    const int64_t num_ids = num_ids_;
    const uint32_t room = static_cast<uint32_t>(std::min<int64_t>(listed.size, UINT32_MAX));
    const uint32_t base = base_;
    // Whether an id is new is unpredictable, so both cases do the same stores. The list is written
    // in a loop of its own, for the reason given at `scatter`.
    for (int64_t first = 0; first < n; first += kBatch) {
      const int size = static_cast<int>(std::min<int64_t>(kBatch, n - first));
      const int ahead = first + kBatch + kAhead <= n ? kAhead : 0;
      Id* const own = ids + first;
      uint32_t labels[kBatch];
      const uint32_t before = next;
      for (int j = 0; j < size; ++j) {
        prefetch(reinterpret_cast<void*>(address + sizeof(uint32_t) * own[j + ahead]));
        if (!in_range(own[j], num_ids)) [[unlikely]] {
          labels[j] = UINT32_MAX;
          continue;
        }
        // A stale stamp wraps around to more than any label.
        const uint32_t held = stamps[own[j]] - base;
        stamps[own[j]] = base + (labels[j] = std::min(held, next));
        next += held >= next;
      }
      Id fresh[kBatch + 1];
      for (int j = 0; j < size; ++j) fresh[std::min<uint32_t>(labels[j] - before, kBatch)] = own[j];
      for (int j = 0; j < size; ++j) own[j] = static_cast<Id>(std::min(labels[j], room));
      if (before < room) std::copy_n(fresh, std::min(next, room) - before, listed.data + before);
    }
    return next;
  }

  Executor& ex_;
  int64_t num_ids_;
  std::unique_ptr<BucketRelabeler<Id>> buckets_;
  Lease<StampTable> table_;
  uint32_t* stamps_ = nullptr;
  uint32_t base_ = 0, next_ = 0;
  int64_t swept_ = 0;
};

}  // namespace jg
