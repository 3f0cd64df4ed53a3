// A short row is one thread's work, and the long ones are sorted together, by radix.

#include "ops/row_sort.h"

#include "core/heap.h"
#include "ops/call.h"
#include "ops/loops.h"

namespace jg {
namespace {

using Entry = KeyedEntries::Entry;

// A word that orders as the key does. A 32-bit key fills its upper half.
JG_INLINE uint64_t rank(Numbers keys, int64_t key) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const uint64_t word = static_cast<uint64_t>(key) << (keys.words.wide ? 0 : 32);
  if (keys.integral) return word ^ kSign;
  return word <= kSign ? word | kSign : ~word;  // Minus zero is zero.
}

JG_INLINE void sort_alone(const KeyedEntries& all, Row row) {
  Numbers keys = all.keys;
  // Sorting words that hold the key and the place is several times faster than moving entries.
  constexpr int kFew = by_device(256, 16);
  if (row.degree <= kFew && keys.words.wide && keys.integral) {
    keys.words.wide = false;  // From here on, that only says how to rank.
    for (int64_t p = row.begin; p < row.end(); ++p) {
      keys.words.wide |= all.keys.words[p] != static_cast<int32_t>(all.keys.words[p]);
    }
  }
  if (row.degree <= kFew && !keys.words.wide) {
    uint64_t words[kFew];
    Entry entries[kFew];
    const int n = static_cast<int>(row.degree);
    for (int j = 0; j < n; ++j) {
      entries[j] = all.read(row.begin + j);
      const uint64_t word = (rank(keys, entries[j].key) & ~low_bits(32)) | j;
      int at = j;
      for (; at > 0 && words[at - 1] > word; --at) words[at] = words[at - 1];
      for (; at > 0 && (words[at - 1] ^ word) >> 32 == 0; --at) {
        if (entries[words[at - 1] % kFew].edge_id <= entries[j].edge_id) break;
        words[at] = words[at - 1];
      }
      words[at] = word;
    }
    for (int j = 0; j < n; ++j) all.write(row.begin + j, entries[words[j] % kFew]);
    return;
  }
  const auto less = [&](Entry a, Entry b) {
    const uint64_t first = rank(keys, a.key), second = rank(keys, b.key);
    return (first < second) | ((first == second) & (a.edge_id < b.edge_id));
  };
  heap_sort(
      row.degree, [&](int64_t j) { return all.read(row.begin + j); },
      [&](int64_t j, Entry entry) { all.write(row.begin + j, entry); }, less);
}

constexpr int64_t kLongestSortedAlone = Executor::kLeg < 256 ? 256 : Executor::kLeg / 8;

// Sorts `*order` by `key(item)`, keeping the order of ties. `*spare` is as long.
template <class Key>
void reorder(Executor& ex, Count size, int bits, Key key, int64_t** order, int64_t** spare) {
  const auto scope = ex.scope();
  const int64_t* from = *order;
  int64_t* to = *spare;
  const Sorted sorted =
      ex.sort(size, bits, [=] JG_DEVICE(int64_t i) -> uint64_t { return key(from[i]); });
  ex.for_each(size, [=] JG_DEVICE(int64_t i) { to[i] = from[sorted.index(i)]; }, 4);
  std::swap(*order, *spare);
}

void sort_long_rows(Executor& ex, PackedRows rows, int64_t bound, const KeyedEntries& entries) {
  if (rows.size.bound > INT32_MAX) throw BadArgument("only fewer than 2^31 rows can be sorted");
  const auto scope = ex.scope();
  const PrefixSums sums = sum_up(ex, rows.size, [=] JG_DEVICE(int64_t r) -> int64_t {
    return rows[r].degree > kLongestSortedAlone ? rows[r].degree : 0;
  });
  const int64_t* starts = sums.before;
  const Count size = ex.tighten(Count(bound, sums.total));
  int64_t* places = ex.scratch<int64_t>(size.bound);
  int64_t *order = ex.scratch<int64_t>(size.bound), *spare = ex.scratch<int64_t>(size.bound);
  int64_t* unsorted = order;
  uint32_t* row_of = ex.scratch<uint32_t>(size.bound);
  for_each_in_segments(ex, starts, rows.size, size, [=] JG_DEVICE(int64_t r, int64_t j, int64_t i) {
    places[i] = rows[r].begin + j;
    row_of[i] = static_cast<uint32_t>(r);
    unsorted[i] = i;
  });
  const auto by_id = [=] JG_DEVICE(int64_t i) -> uint64_t { return entries.edge_ids[places[i]]; };
  const auto by_low_half = [=] JG_DEVICE(int64_t i) -> uint64_t {
    return rank(entries.keys, entries.keys.words[places[i]]) & low_bits(32);
  };
  const auto by_row_and_high_half = [=] JG_DEVICE(int64_t i) -> uint64_t {
    return uint64_t{row_of[i]} << 32 | rank(entries.keys, entries.keys.words[places[i]]) >> 32;
  };
  reorder(ex, size, bits_for(entries.num_edge_ids + 1), by_id, &order, &spare);
  if (entries.keys.words.wide) reorder(ex, size, 32, by_low_half, &order, &spare);
  reorder(ex, size, bits_for(rows.size.bound) + 32, by_row_and_high_half, &order, &spare);
  auto* moved = ex.scratch<Entry>(size.bound);
  const int64_t* source = order;
  ex.for_each(size, [=] JG_DEVICE(int64_t i) { moved[i] = entries.read(places[source[i]]); }, 4);
  ex.for_each(size, [=] JG_DEVICE(int64_t i) { entries.write(places[i], moved[i]); }, 2);
}

}  // namespace

void sort_rows(Executor& ex, PackedRows rows, int64_t bound, int64_t longest,
               const KeyedEntries& entries) {
  ex.for_each(
      rows.size,
      [=] JG_DEVICE(int64_t r) {
        if (rows[r].degree <= kLongestSortedAlone) sort_alone(entries, rows[r]);
      },
      10 + 15 * (bound / (rows.size.bound + 1)));
  if (std::min(bound, longest) > kLongestSortedAlone) sort_long_rows(ex, rows, bound, entries);
}

}  // namespace jg
