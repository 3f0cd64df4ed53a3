// How a kernel reports bad data. It never stops: it notes the fault and writes a well-formed
// result, and the handler raises afterwards if the caller asked for checks.
#pragma once

#include "core/atomic.h"

namespace jg {

// The words of the status that every result carries. jaxgraph/_status.py reads them.
enum StatusWord { kOk, kNeededNodes, kNeededEdges, kStatusWords };

// The largest value reported for one kind of fault, over the whole batch. Keeping the largest
// makes the message independent of thread order, and makes a needed size enough for every item.
struct FaultRecord {
  uint64_t raised = 0;
  uint64_t flipped_value = ~uint64_t{0};

  static constexpr uint64_t kFlip = ~uint64_t{0} >> 1;  // Reverses the order of signed values.
  int64_t value() const { return static_cast<int64_t>(flipped_value ^ kFlip); }
};

JG_COLD void report_fault(int32_t* status, FaultRecord* record, int64_t value) {
  atomic_store(status + kOk, 0);
  atomic_store(&record->raised, 1);
  atomic_min(&record->flipped_value, static_cast<uint64_t>(value) ^ FaultRecord::kFlip);
}

struct Fault {
  int32_t* status;
  FaultRecord* record;

  JG_INLINE void report(int64_t value) const { report_fault(status, record, value); }
  // The same fault of a later item of the batch.
  JG_INLINE Fault of(int64_t item) const { return {status + item * kStatusWords, record}; }
  // For damage inside an argument, which one whose `ok` is false has owned up to already.
  JG_INLINE void report_damage(int64_t value) const {
    if (atomic_load(status + kOk)) report(value);
  }
  // For a message that holds {real}.
  JG_INLINE void report_real(double value) const { report(bit_cast<int64_t>(value)); }
};

// The ids of one argument: below `size` they are real, `size` is padding, and all else is a fault.
struct IdSpace {
  int64_t size;
  Fault fault;

  JG_INLINE bool real(int64_t id) const {
    if (in_range(id, size)) [[likely]] {
      return true;
    }
    if (id != size) fault.report(id);
    return false;
  }
};

struct Capacity {
  int64_t size;
  Fault fault;

  // Records the need in `word` of `status`, and returns how much of it fits.
  JG_INLINE int64_t fit(int64_t needed, int32_t* word) const {
    *word = static_cast<int32_t>(std::min<int64_t>(needed, INT32_MAX));
    if (needed <= size) return needed;
    fault.report(needed);
    return size;
  }
  JG_INLINE int64_t fit(int64_t needed, StatusWord word) const {
    return fit(needed, fault.status + word);
  }
};

}  // namespace jg
