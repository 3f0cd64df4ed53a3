// Groups items into buckets in parallel, keeping their order. `Ex` is the Executor.
#pragma once

#include <utility>

#include "cpu/radix.h"
#include "cpu/split.h"

namespace jg {

template <class Record>
struct Buckets {
  Record* records;
  const int64_t* starts;
  int64_t count;
};

template <class Record>
struct RecordBatch {
  static constexpr int kSize = 128;

  struct Addressed {
    Record record;
    uint32_t cursor;
  };

  Record records[kSize];
  uint32_t cursors[kSize];

  // A bucket of -1 leaves the record out.
  void set(int64_t j, Record record, int64_t bucket) {
    records[j] = record, cursors[j] = static_cast<uint32_t>(bucket) + 1;
  }
  Addressed operator[](int64_t j) const { return {records[j], cursors[j]}; }
};

// `fill(begin, end, batch)` sets the records of some items. It is called twice for each.
template <class Record, class Ex, class Fill>
Buckets<Record> partition_batches(Ex& ex, int64_t n, int64_t buckets, const Fill& fill) {
  using Batch = RecordBatch<Record>;
  using Addressed = typename Batch::Addressed;
  const Split parts = Split::among(ex.threads(), n, 4, 2);
  int64_t* starts = ex.template scratch<int64_t>(buckets + 1);
  const int64_t stride = buckets + 16;  // No two threads' cursors share a cache line.
  int64_t* cursors = ex.template scratch<int64_t>(parts.count * stride);
  // Making and placing each get a loop, for the reason given at `scatter`.
  const auto sweep = [&](auto write) {
    ex.for_each_part(parts, [&](int64_t part) JG_FLATTEN {
      const Fill own = fill;
      int64_t* cursor = cursors + part * stride;
      for (int64_t i = parts.begin(part), end = parts.begin(part + 1); i < end; i += Batch::kSize) {
        Batch batch;
        const int64_t size = std::min<int64_t>(Batch::kSize, end - i);
        own(i, i + size, batch);
        scatter(batch, size, [=](const Addressed& a) { return cursor[a.cursor]++; }, write);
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
  Record* records = ex.template scratch<Record>(total + 128 / sizeof(Record));
  sweep([records](int64_t place, const Addressed& addressed) {
    records[place] = addressed.record;
    // The hardware cannot follow hundreds of streams at once.
    __builtin_prefetch(records + place + 128 / sizeof(Record), 1);
  });
  return {records, starts, buckets};
}

// `make(i, record)` fills in a record and returns its bucket, or -1 to leave the item out.
template <class Record, class Ex, class Make>
Buckets<Record> partition(Ex& ex, int64_t n, int64_t buckets, const Make& make) {
  const auto fill = [make](int64_t begin, int64_t end, RecordBatch<Record>& batch) {
    for (int64_t i = begin; i < end; ++i) {
      Record record;
      const int64_t bucket = make(i, record);
      batch.set(i - begin, record, bucket);
    }
  };
  return partition_batches<Record>(ex, n, buckets, fill);
}

}  // namespace jg
