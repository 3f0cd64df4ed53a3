// Numbers ids in order of first appearance, in parallel and with no atomics. Each chunk of the ids
// groups its own by bucket. Each bucket then finds its ids' first places, in a table that fits the
// cache, and each chunk reads the answers back.
#pragma once

#include "ops/call.h"
#include "ops/loops.h"

namespace jg {

// Has the methods of HashRelabeler. It keeps no table: each step begins with the ids known so far.
template <class Id>
class BucketRelabeler {
 public:
  BucketRelabeler(Executor& ex, int64_t num_ids, int64_t most)
      : ex_(ex), num_ids_(num_ids), by_label_(ex.scratch<Id>(most + 1)) {}

  void pin(const Id* ids, Count size) {
    Id* by_label = by_label_;
    ex_.for_each(size, [=](int64_t slot) { by_label[slot] = ids[slot]; });
  }

  const int64_t* extend(Id* ids, Window window, Span<Id> listed, const int64_t* known) {
    const Items items{by_label_, ids + *window.begin, *known, *known + window.size.get()};
    if (items.size == items.known) return known;
    if (items.size >= UINT32_MAX) {
      throw BadArgument("there are 2^32 ids or more to number at once; use smaller batches");
    }
    int64_t* total = ex_.scratch<int64_t>(1);
    const auto scope = ex_.scope();
    const uint32_t* firsts = find_firsts(items);

    // A bit for the first place of each new id.
    const int64_t n = items.size - items.known, words = divide_up(n, 64);
    uint64_t* is_new = ex_.scratch<uint64_t>(words);
    uint32_t* labels = ex_.scratch<uint32_t>(n + 1);
    ex_.for_each(
        words,
        [=](int64_t w) {
          const int64_t first = items.known + 64 * w;
          uint64_t bits = 0;
          for (int64_t j = std::min<int64_t>(items.size - first, 64) - 1; j >= 0; --j) {
            bits = bits << 1 | (firsts[first + j] == first + j);
          }
          is_new[w] = bits;
        },
        64);
    ex_.scan(
        words, [=](int64_t w) -> int64_t { return count_bits(is_new[w]); },
        [=](int64_t w, int64_t before, int64_t) {
          int64_t label = items.known + before;
          for_each_bit(is_new[w], [&](int j) {
            const Id id = items.by_label[label] = items.ids[64 * w + j];
            if (label < listed.size) listed[label] = id;
            labels[64 * w + j] = static_cast<uint32_t>(label++);
          });
        },
        [=](int64_t added) { *total = items.known + added; }, 64);
    labels[n] = kNoPlace;
    ex_.for_each(n, [=](int64_t i) {
      const uint64_t first = firsts[items.known + i];
      const uint64_t later = labels[std::min<uint64_t>(first - items.known, n)];
      // No label is above its first place, and `later` is kNoPlace for an id that was known.
      items.ids[i] = static_cast<Id>(std::min<int64_t>(std::min(first, later), listed.size));
    });
    return total;
  }

 private:
  static constexpr uint32_t kNoPlace = UINT32_MAX;

  // The known ids, and then the ones to label.
  struct Items {
    Id *by_label, *ids;
    int64_t known, size;

    template <class F>
    void visit(int64_t begin, int64_t end, F f) const {
      for (int64_t i = begin; i < std::min(end, known); ++i) f(i, by_label[i]);
      for (int64_t i = std::max(begin, known); i < end; ++i) f(i, ids[i - known]);
    }
  };

  struct Entry {
    Id id;
    uint32_t place;
  };

  // The place of the first item with the same id as each, or kNoPlace for an id out of range.
  const uint32_t* find_firsts(Items items) {
    const int bits = std::min(bits_for(items.size / 4096), 11);
    const int64_t buckets = int64_t{1} << bits, stride = buckets + 2, num_ids = num_ids_;
    const int64_t length = std::max<int64_t>(8192, 128 * buckets);
    const int64_t chunks = divide_up(items.size, length);
    Entry* entries = ex_.scratch<Entry>(items.size);
    uint32_t* answers = ex_.scratch<uint32_t>(items.size);  // By entry.
    uint32_t* firsts = ex_.scratch<uint32_t>(items.size);
    uint32_t* starts = ex_.scratch<uint32_t>(chunks * stride);

    ex_.for_each(
        chunks,
        [=](int64_t c) {
          // Ids out of range go last. The bucket and `id >> bits` together tell the id.
          // `firsts` holds each item's bucket, and then its entry.
          const int64_t begin = c * length, end = std::min(begin + length, items.size);
          uint32_t cursors[2048 + 1];
          std::fill_n(cursors, buckets + 1, 0);
          items.visit(begin, end, [&](int64_t i, Id id) {
            const uint64_t bucket = (id + (static_cast<uint64_t>(id >> bits) * kGolden >> 53));
            firsts[i] = in_range(id, num_ids) ? bucket & (buckets - 1) : buckets;
          });
          for (int64_t i = begin; i < end; ++i) ++cursors[firsts[i]];
          // Other cores have read these lines, and one sweep takes them back faster than a scatter.
          std::fill(entries + begin, entries + end, Entry{});
          uint32_t next = static_cast<uint32_t>(begin);
          for (int64_t b = 0; b <= buckets; ++b) {
            starts[c * stride + b] = next;
            next += std::exchange(cursors[b], next);
          }
          for (int64_t i = begin; i < end; ++i) firsts[i] = cursors[firsts[i]]++;
          items.visit(begin, end, [&](int64_t i, Id id) {
            entries[firsts[i]] = {id, static_cast<uint32_t>(i)};
          });
          std::fill(answers + starts[c * stride + buckets], answers + end, kNoPlace);
        },
        3 * length);
    ex_.for_each_task(buckets, 3 * items.size / buckets, [&](Executor& own, int64_t b) {
      answer_bucket(own, entries, starts + b, stride, chunks, bits, answers);
    });
    ex_.for_each(items.size, [=](int64_t i) { firsts[i] = answers[firsts[i]]; });
    return firsts;
  }

  void answer_bucket(Executor& ex, const Entry* entries, const uint32_t* starts, int64_t stride,
                     int64_t chunks, int bits, uint32_t* answers) const {
    int64_t size = 0;
    for (int64_t c = 0; c < chunks; ++c) size += starts[c * stride + 1] - starts[c * stride];
    // Where the bucket's ids are few, each gets an entry of its own.
    const int own_bits = bits_for((num_ids_ >> bits) + 1);
    const int table_bits = std::max(std::min(own_bits, bits_for(4 * size)), 1);
    const uint64_t factor = table_bits >= own_bits ? uint64_t{1} << (64 - table_bits) : kMixer;
    const uint64_t mask = low_bits(table_bits);
    Entry* table = ex.scratch<Entry>(mask + 1);
    std::memset(table, 0xFF, (mask + 1) * sizeof(Entry));
    for (int64_t c = 0; c < chunks; ++c) {
      if (c + 2 < chunks) prefetch_row(entries + starts[(c + 2) * stride], 64);
      for (uint32_t e = starts[c * stride], end = starts[c * stride + 1]; e < end; ++e) {
        const Entry entry = entries[e];
        uint64_t at = static_cast<uint64_t>(entry.id >> bits) * factor >> (64 - table_bits);
        // One test for both ends of a search, since which of them it will be is unpredictable.
        while (std::min<uint64_t>(table[at].id ^ entry.id, ~table[at].id)) at = (at + 1) & mask;
        table[at] = {entry.id, answers[e] = std::min(table[at].place, entry.place)};
      }
    }
  }

  static constexpr uint64_t kMixer = 0xBF58476D1CE4E5B9u;

  Executor& ex_;
  int64_t num_ids_;
  Id* by_label_;
};

}  // namespace jg
