#include "cpu/radix.h"

#include <utility>
#include <vector>

namespace jg {
namespace {

uint64_t word(uint64_t record) { return record; }
uint64_t word(const KeyedIndex& record) { return record.key; }

constexpr int kMostDigitBits = 12, kMostPasses = 3, kFewRecords = 24;

template <class Record>
void insertion_sort(Record* records, int64_t n) {
  for (int64_t i = 1; i < n; ++i) {
    const Record record = records[i];
    int64_t j = i;
    for (; j > 0 && word(record) < word(records[j - 1]); --j) records[j] = records[j - 1];
    records[j] = record;
  }
}

// Least significant digit first, with all the digits counted in one sweep.
template <int kPasses, class Record>
void sort_by_digits(Record* records, Record* spare, int64_t n, int low, int high) {
  const int bits = (high - low + kPasses - 1) / kPasses;
  const uint64_t mask = low_bits(bits);
  uint32_t cursors[kPasses][(1 << kMostDigitBits) + 336];  // Offset, so as not to share cache sets.
  for (auto& cursor : cursors) std::fill_n(cursor, mask + 1, 0);
  const auto count = [&](int64_t i) {
    uint64_t digits = word(records[i]) >> low;
    for (auto& cursor : cursors) ++cursor[digits & mask], digits >>= bits;
  };
  // Neighbors often share a digit, and each count of it would wait for the last.
  const int64_t quarter = n / 4;
  for (int64_t i = 0; i < quarter; ++i) {
    for (int part = 0; part < 4; ++part) count(i + part * quarter);
  }
  for (int64_t i = 4 * quarter; i < n; ++i) count(i);
  // An odd number of passes starts from the spare array, so as to end in the right one.
  if (kPasses % 2) std::copy_n(records, n, spare);
  uint32_t sums[kPasses] = {};
  for (uint64_t digit = 0; digit <= mask; ++digit) {
    for (int p = 0; p < kPasses; ++p) sums[p] += std::exchange(cursors[p][digit], sums[p]);
  }
  if (kPasses % 2) std::swap(records, spare);
  for (auto& cursor : cursors) {
    scatter(
        records, n, [&](Record record) { return cursor[word(record) >> low & mask]++; },
        [&](uint32_t place, Record record) { spare[place] = record; });
    std::swap(records, spare);
    low += bits;
  }
}

// For long keys: two digits tell nearly all the records apart, and the rest are sorted afterwards.
template <class Record>
void sort_by_top_bits(Record* records, Record* spare, int64_t n, int low, int high) {
  const int rest = high - 2 * std::min(bits_for(n), 10);
  sort_by_digits<2>(records, spare, n, rest, high);
  for (int64_t begin = 0, end; begin < n; begin = end) {
    const uint64_t first = word(records[begin]);
    uint64_t differ = 0;
    for (end = begin + 1; end < n && (word(records[end]) ^ first) >> rest == 0; ++end) {
      differ |= word(records[end]) ^ first;
    }
    if (differ >> low) radix_sort(records + begin, spare + begin, end - begin, low, rest);
  }
}

// For many records: splits on the highest digit, and sorts each part.
template <class Record>
void sort_by_top_digit(Record* records, Record* spare, int64_t n, int low, int high) {
  const int bits = std::min({high - low, bits_for(n / 2048), 11}), rest = high - bits;
  const uint64_t mask = low_bits(bits);
  std::vector<int64_t> cursors(mask + 1);
  for (int64_t i = 0; i < n; ++i) ++cursors[word(spare[i] = records[i]) >> rest & mask];
  int64_t sum = 0;
  for (int64_t& cursor : cursors) sum += std::exchange(cursor, sum);
  scatter(
      spare, n,
      [&, next = cursors.data()](Record record) { return next[word(record) >> rest & mask]++; },
      [&](int64_t place, Record record) { records[place] = record; });
  int64_t begin = 0;
  for (const int64_t end : cursors) {
    if (end - begin > 1) radix_sort(records + begin, spare + begin, end - begin, low, rest);
    begin = end;
  }
}

}  // namespace

template <class Record>
void radix_sort(Record* records, Record* spare, int64_t n, int low, int high) {
  if (high <= low) return;
  if (n <= kFewRecords) return insertion_sort(records, n);
  const auto by_word = [](const Record& a, const Record& b) { return word(a) < word(b); };
  if (std::is_sorted(records, records + n, by_word)) return;
  const int64_t passes = divide_up(high - low, std::min(bits_for(n), kMostDigitBits));
  if (n > kCachedRecords || passes > kMostPasses) {
    uint64_t differ = 0;
    for (int64_t i = 1; i < n; ++i) differ |= word(records[i]) ^ word(records[0]);
    if (bit_width(differ) < high) return radix_sort(records, spare, n, low, bit_width(differ));
    (n > kCachedRecords ? sort_by_top_digit<Record> : sort_by_top_bits<Record>)(records, spare, n,
                                                                                low, high);
  } else if (passes == 1) {
    sort_by_digits<1>(records, spare, n, low, high);
  } else if (passes == 2) {
    sort_by_digits<2>(records, spare, n, low, high);
  } else {
    sort_by_digits<3>(records, spare, n, low, high);
  }
}

template void radix_sort(uint64_t*, uint64_t*, int64_t, int, int);
template void radix_sort(KeyedIndex*, KeyedIndex*, int64_t, int, int);

}  // namespace jg
