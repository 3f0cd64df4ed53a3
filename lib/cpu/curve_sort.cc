#include "cpu/curve_sort.h"

#include <mutex>

namespace jg {
namespace {

constexpr int kKeyBits = 22, kSampleEvery = 32;

// A stretch of the curve.
struct Stretch {
  uint32_t first_code;
  int bits, dropped;
};

// Returns the stretches, and writes that of each of `2 ** cell_bits` cells.
std::vector<Stretch> cut_curve(const uint32_t* codes, int bits, int64_t n, int cell_bits,
                               int32_t* of_cell) {
  const int below = bits - cell_bits;
  const int64_t cells = int64_t{1} << cell_bits,
                most = std::max<int64_t>(8192, n / 512) / kSampleEvery;
  std::fill_n(of_cell, cells, 0);
  for (int64_t i = 0; i < n; i += kSampleEvery - 1) ++of_cell[codes[i] >> below];
  std::vector<Stretch> stretches;
  for (int64_t first = 0, end = 0; first < cells; first = end) {
    for (int64_t held = 0; end < cells && (held == 0 || held + of_cell[end] <= most); ++end) {
      held += std::exchange(of_cell[end], static_cast<int32_t>(stretches.size()));
    }
    const int span = bits_for(end - first) + below, kept = std::min(span, kKeyBits);
    stretches.push_back({static_cast<uint32_t>(first << below), kept, span - kept});
  }
  return stretches;
}

// Sorts records of key and id, and appends the runs of equal keys, counted from `offset`.
void finish(Executor& ex, uint64_t* records, int64_t n, int bits, int64_t offset, int32_t* ids,
            int64_t grain, Runs& runs) {
  radix_sort(records, ex.scratch<uint64_t>(n), n, 32, 32 + bits);
  for (int64_t p = 0; p < n; ++p) ids[offset + p] = static_cast<int32_t>(records[p]);
  for (int64_t p = 0; p + grain < n; p += grain) {
    const uint64_t key = records[p] >> 32;
    if (records[p + grain] >> 32 != key) continue;
    const int64_t begin = first_where(0, p, [&](int64_t q) { return records[q] >> 32 >= key; });
    const int64_t end = first_where(p, n, [&](int64_t q) { return records[q] >> 32 > key; });
    runs.push_back({offset + begin, end - begin});
    p = end - grain;
  }
}

}  // namespace

Runs sort_along_curve(Executor& ex, const uint32_t* codes, int bits, int32_t* ids, int64_t n,
                      int64_t grain) {
  const auto scope = ex.scope();
  Runs runs;
  if (n <= kCachedRecords) {
    uint64_t* records = ex.scratch<uint64_t>(n);
    for (int64_t i = 0; i < n; ++i) records[i] = uint64_t{codes[i]} << 32 | ids[i];
    finish(ex, records, n, bits, 0, ids, grain, runs);
    return runs;
  }
  const int cell_bits = std::min(bits_for(n) - 4, 18), below = bits - cell_bits;
  int32_t* of_cell = ex.scratch<int32_t>(int64_t{1} << cell_bits);
  const std::vector<Stretch> stretches = cut_curve(codes, bits, n, cell_bits, of_cell);
  const auto buckets = partition<uint64_t>(
      ex, n, stretches.size(), [=, all = stretches.data()](int64_t i, uint64_t& record) {
        const int32_t bucket = of_cell[codes[i] >> below];
        record =
            uint64_t{(codes[i] - all[bucket].first_code) >> all[bucket].dropped} << 32 | ids[i];
        return bucket;
      });
  const auto size = [&](int64_t b) { return buckets.starts[b + 1] - buckets.starts[b]; };
  std::mutex mutex;
  ex.for_each_task(buckets.count, 4 * n / buckets.count, [&](Executor& own, int64_t b) {
    Runs found;
    const int64_t begin = buckets.starts[b];
    finish(own, buckets.records + begin, size(b), stretches[b].bits, begin, ids, grain, found);
    const std::lock_guard lock(mutex);
    runs.insert(runs.end(), found.begin(), found.end());
  });
  return runs;
}

}  // namespace jg
