// Numbers ids in order of first appearance, in parallel: every appearance bids its position for
// its id's entry in a table, the lowest bid wins, and a scan numbers the winners.
#pragma once

#include <utility>

#include "core/atomic.h"
#include "core/random.h"
#include "ops/loops.h"

namespace jg {

// Open addressing, or one entry an id where that is no larger.
template <class Id>
struct IdTable {
  using Label = std::make_unsigned_t<Id>;
  static constexpr Label kFirstBid = Label{1} << (8 * sizeof(Id) - 1);  // Labels are below it.
  static constexpr Label kUnseen = ~Label{0};

  Id* ids;  // Null when an id is its own entry.
  Label* labels;
  int64_t size;

  JG_INLINE Label* entry(Id id) const {
    if (!ids) return labels + id;
    for (uint64_t at = mix64(id);; ++at) {
      Id* held = ids + (at & (size - 1));
      Id found = atomic_load(held);
      if (found == -1) found = compare_and_swap(held, -1, id);
      if (found == id || found == -1) return labels + (held - ids);
    }
  }

  // The label of an id in range, or kUnseen. It adds no entry.
  JG_INLINE Label find(Id id) const {
    if (!ids) return labels[id];
    for (uint64_t at = mix64(id);; ++at) {
      const Id found = ids[at & (size - 1)];
      if (found == id || found == -1) return labels[at & (size - 1)];
    }
  }
};

template <class Id>
class HashRelabeler {
 public:
  // Ids outside [0, num_ids) are passed over. At most `most` different ones may ever be given.
  HashRelabeler(Executor& ex, int64_t num_ids, int64_t most) : ex_(ex), num_ids_(num_ids) {
    const int64_t hashed = int64_t{1} << bits_for(most + most / 2 + 1);
    const bool direct = num_ids <= 2 * hashed;
    const int64_t size = direct ? num_ids : hashed;
    table_ = {direct ? nullptr : ex.scratch<Id>(size), ex.scratch<Label>(size), size};
    const IdTable<Id> table = table_;
    ex.for_each_range(size, Clear{table});
  }

  IdTable<Id> table() const { return table_; }

  // Labels each of `ids` with the first slot that holds it. They bid along with the next `extend`.
  void pin(const Id* ids, Count size) { pinned_ = ids, num_pinned_ = size; }

  // Replaces `ids` by their labels. New ones are numbered from `*known` and listed in `listed`,
  // whose size stands for any label that does not fit. Returns the new count, which may exceed it.
  const int64_t* extend(Id* ids, Window window, Span<Id> listed, const int64_t* known) {
    const IdTable<Id> table = table_;
    const int64_t num_ids = num_ids_;
    int64_t* total = ex_.scratch<int64_t>(1);
    const auto scope = ex_.scope();
    Label** entries = ex_.scratch<Label*>(window.size.bound);
    const Id* pinned = pinned_;
    const Count num_pinned = std::exchange(num_pinned_, Count(0));
    ex_.for_each(
        num_pinned.bound ? Count(std::max(window.size.bound, num_pinned.bound)) : window.size,
        [=] JG_DEVICE(int64_t i) {
          if (i < num_pinned.get() && in_range(pinned[i], num_ids))
            atomic_min(table.entry(pinned[i]), i);
          if (i >= window.size.get()) return;
          const Id id = ids[*window.begin + i];
          entries[i] = in_range(id, num_ids) ? table.entry(id) : nullptr;
          if (entries[i]) atomic_min(entries[i], IdTable<Id>::kFirstBid + i);
        },
        8);
    ex_.scan(
        window.size,
        [=] JG_DEVICE(int64_t i) -> int64_t {
          return entries[i] && atomic_load(entries[i]) == IdTable<Id>::kFirstBid + Label(i);
        },
        [=] JG_DEVICE(int64_t i, int64_t before, int64_t wins) {
          if (!wins) return;
          const int64_t label = *known + before;
          atomic_store(entries[i], static_cast<Label>(label));
          if (label < listed.size) listed[label] = ids[*window.begin + i];
        },
        [=] JG_DEVICE(int64_t added) { *total = *known + added; }, 4);
    ex_.for_each(window.size, [=] JG_DEVICE(int64_t i) {
      const int64_t label = entries[i] ? *entries[i] : listed.size;
      ids[*window.begin + i] = static_cast<Id>(std::min(label, listed.size));
    });
    return total;
  }

  // May begin on the first `n` ids of the coming `extend`, whose window starts at `ids`.
  void begin_early(Id*, int64_t, Span<Id>, const int64_t*) {}

  using Label = typename IdTable<Id>::Label;

  // nvcc allows no device lambda in a constructor.
  struct Clear {
    IdTable<Id> table;

    JG_INLINE void operator()(int64_t begin, int64_t end) const {
      for (int64_t at = begin; at < end; ++at) {
        if (table.ids) table.ids[at] = -1;
        table.labels[at] = table.kUnseen;
      }
    }
  };

 private:
  Executor& ex_;
  int64_t num_ids_;
  IdTable<Id> table_;
  const Id* pinned_ = nullptr;
  Count num_pinned_{0};
};

}  // namespace jg
