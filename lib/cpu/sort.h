// The executor's sort. A large input is first split into buckets that sort within a core's cache.
#pragma once

#include "core/random.h"
#include "core/sorted.h"
#include "cpu/partition.h"

namespace jg {

// Calls `f(key_of, all_kept)` with the simplest function that gives the keys of some items.
template <class Key, class F>
void with_keys(const Key& key, int64_t begin, int64_t end, F f) {
  if constexpr (requires { key.usual(0); }) {
    int all_usual = 1;
    for (int64_t i = begin; i < end; ++i) all_usual &= key.is_usual(i);
    if (all_usual) return f([&](int64_t i) { return key.usual(i); }, std::true_type());
  }
  f(key, std::false_type());
}

template <class Record, class Key>
JG_FLATTEN int64_t list_records(int64_t n, int shift, const Key key, Record* records) {
  constexpr int64_t kBatch = 256;
  int64_t kept = 0;
  for (int64_t begin = 0; begin < n; begin += kBatch) {
    const int64_t end = std::min(begin + kBatch, n);
    with_keys(key, begin, end, [&](const auto& key_of, auto all_kept) {
      for (int64_t i = begin; i < end; ++i) {
        const uint64_t k = key_of(i);
        if (all_kept || k != kNoKey) records[kept++] = make_record<Record>(k, i, shift);
      }
    });
  }
  return kept;
}

// Buckets of equal width over the range that holds nearly all the keys, which for floats or for the
// ids of a roomy graph is a small part of all. The first and the last bucket take the rest.
struct KeyBuckets {
  int width_bits;
  int64_t first, count;  // Of the keys without those bits.

  template <class Key>
  KeyBuckets(int64_t n, const Key& key) {
    constexpr int kSamples = 256;
    uint64_t samples[kSamples + 1] = {};
    int found = 0;
    for (int i = 0; i < kSamples; ++i) found += (samples[found] = key(mix64(i) % n)) != kNoKey;
    std::sort(samples, samples + found);
    const uint64_t low = found ? samples[found / 128] : 0;
    const uint64_t high = found ? samples[found - 1 - found / 128] : 0;
    width_bits = std::max(bit_width(high - low) - std::min(bits_for(n / 8192) + 1, 11), 0);
    const auto span = static_cast<int64_t>((high - low) >> width_bits), margin = span / 32 + 1;
    first = std::max<int64_t>(static_cast<int64_t>(low >> width_bits) - margin, 0);
    count = span + 2 * margin + 2;
  }

  int64_t of(uint64_t key) const {
    return std::clamp<int64_t>(static_cast<int64_t>((key >> width_bits) - first), 0, count - 1);
  }
  bool is_open(int64_t bucket) const { return bucket == 0 || bucket == count - 1; }
};

// A record holds its key from bit `shift` on.
template <class Record, class Ex, class Key>
Span<Record> sort_records(Ex& ex, int64_t n, int bits, int shift, const Key& key) {
  if (n <= kCachedRecords) {
    Record* records = ex.template scratch<Record>(n);
    const int64_t kept = list_records(n, shift, key, records);
    const auto scope = ex.scope();
    radix_sort(records, ex.template scratch<Record>(kept), kept, shift, shift + bits);
    return {records, kept};
  }
  const KeyBuckets ranges(n, key);
  const auto fill = [=](int64_t begin, int64_t end, RecordBatch<Record>& batch) {
    with_keys(key, begin, end, [&](const auto& key_of, auto all_kept) {
      for (int64_t i = begin; i < end; ++i) {
        const uint64_t k = key_of(i);
        const int64_t bucket = all_kept || k != kNoKey ? ranges.of(k) : -1;
        batch.set(i - begin, make_record<Record>(k, i, shift), bucket);
      }
    });
  };
  const Buckets<Record> buckets = partition_batches<Record>(ex, n, ranges.count, fill);
  ex.for_each_task(buckets.count, 4 * n / buckets.count, [&](Ex& own, int64_t bucket) {
    const int64_t begin = buckets.starts[bucket], size = buckets.starts[bucket + 1] - begin;
    const int high = shift + (ranges.is_open(bucket) ? bits : ranges.width_bits);
    radix_sort(buckets.records + begin, own.template scratch<Record>(size), size, shift, high);
  });
  return {buckets.records, buckets.starts[buckets.count]};
}

}  // namespace jg
