// A stable radix sort on one thread.
#pragma once

#include "core/portable.h"

namespace jg {

// How many records, with as many again to spare, stay in a core's own cache.
constexpr int64_t kCachedRecords = 32768;

// A record is this, or one word with the index below the key.
struct KeyedIndex {
  uint64_t key, index;
};

template <class Record>
Record make_record(uint64_t key, uint64_t index, int shift) {
  if constexpr (std::is_same_v<Record, KeyedIndex>) {
    return {key, index};
  } else {
    return key << shift | index;
  }
}

// Calls `write(place(record), record)` for each record, where `place` advances a cursor. A CPU that
// has seen a cursor reloaded too early makes each later load of it wait for the addresses of all
// earlier stores. Taking several places before any write keeps that from chaining the records.
template <class Records, class Place, class Write>
JG_INLINE void scatter(const Records& records, int64_t n, Place place, Write write) {
  int64_t i = 0;
  for (; i + 4 <= n; i += 4) {
    const auto a = records[i], b = records[i + 1], c = records[i + 2], d = records[i + 3];
    const auto at_a = place(a), at_b = place(b), at_c = place(c), at_d = place(d);
    write(at_a, a), write(at_b, b), write(at_c, c), write(at_d, d);
  }
  for (; i < n; ++i) write(place(records[i]), records[i]);
}

// Sorts on bits [low, high). The bits above must be equal, and the records in order of index.
template <class Record>
void radix_sort(Record* records, Record* spare, int64_t n, int low, int high);

}  // namespace jg
