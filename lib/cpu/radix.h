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

// Sorts on bits [low, high). The bits above must be equal, and the records in order of index.
template <class Record>
void radix_sort(Record* records, Record* spare, int64_t n, int low, int high);

}  // namespace jg
