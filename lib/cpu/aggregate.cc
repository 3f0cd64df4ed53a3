// Reducing messages on the CPU: spans go to threads, and features to the widest vectors. A few
// features are cheaper to add up where they arrive, in one pass, than to group.

#include "cpu/aggregate.h"

#include <array>

#include "cpu/settings.h"
#include "ops/item_ranges.h"

namespace jg {
namespace {

// `sums` holds each row's unfinished tile, and `tiles` the sum of its finished ones, if it has any.
template <class T, int kWidth>
JG_FLATTEN void add_in_place(const MessageEdges edges, const Messages<T> messages,
                             T* __restrict sums, T* __restrict tiles, uint32_t* __restrict counts) {
  const T* __restrict values = messages.row(0);
  std::fill_n(sums, edges.to.size * kWidth, 0);
  std::fill_n(counts, edges.to.size, 0);
  bool has_tiles = false;
  for (int64_t e = 0; e < edges.senders.size; ++e) {
    const int64_t sender = edges.senders[e], row = edges.receivers[e];
    if (!edges.real(sender, row)) continue;
    const T weight = messages.weights ? messages.weights[e] : T{1};
    for (int64_t f = 0; f < kWidth; ++f) {
      sums[row * kWidth + f] += weight * values[sender * kWidth + f];
    }
    if (++counts[row] % kTile == 0) [[unlikely]] {
      for (int64_t i = row * kWidth; i < (row + 1) * kWidth; ++i) {
        tiles[i] = (counts[row] == kTile ? 0 : tiles[i]) + std::exchange(sums[i], 0);
      }
      has_tiles = true;
    }
  }
  for (int64_t row = 0; has_tiles && row < edges.to.size; ++row) {
    if (counts[row] < kTile) continue;
    for (int64_t i = row * kWidth; i < (row + 1) * kWidth; ++i) sums[i] = tiles[i] + sums[i];
  }
}

}  // namespace

template <class T>
bool try_scatter(Executor& ex, const BatchEdges& batch, const ReductionJob<T>& job) {
  // An item's pass is serial and waits for memory, so it loses to many threads and on many rows.
  constexpr int64_t kCachedBytes = 4 << 20;
  constexpr std::array passes{add_in_place<T, 0>, add_in_place<T, 1>, add_in_place<T, 2>,
                              add_in_place<T, 3>, add_in_place<T, 4>};
  const int64_t width = job.messages.width, rows = job.spans;
  const int64_t bytes = std::max(rows, batch.from.size) * width * sizeof(T);
  if (width >= std::ssize(passes) || job.out.winners || job.messages.gates.first.given ||
      batch.per_item() > INT32_MAX || bytes > kCachedBytes ||
      ex.threads() > job.items * (width <= 1 ? 4 : 2)) {
    return false;
  }
  ex.for_each_task(job.items, 2 * batch.per_item() + rows, [&](Executor& own, int64_t item) {
    T* sums = job.out.values + item * rows * width;
    uint32_t* counts = own.scratch<uint32_t>(rows);
    passes[width](batch[item], job.messages[item], sums, own.scratch<T>(rows * width), counts);
    for (int64_t row = 0; job.counts && row < rows; ++row) {
      const T count = job.counts[item * rows + row] = static_cast<T>(counts[row]);
      for (int64_t f = 0; f < width; ++f) sums[row * width + f] /= std::max<T>(count, 1);
    }
  });
  return true;
}

template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job) {
  if (job.spans == 0 || job.messages.width == 0) return;
  const int64_t edges = job.edges.size.get() / (job.shared ? 1 : job.items);
  const int64_t cost = (1 + edges / job.spans) * (1 + job.messages.width / 16);
  with_vector_width([&](auto bytes) {
    const auto reduce = reduce_span_range<bytes, T>;
    for_each_range_of_items(
        ex, job.items, job.spans, [&](auto... range) { reduce(job, range...); }, cost);
  });
}

JG_FOR_EACH_REDUCED_TYPE(JG_DEFINE_REDUCE_SPANS)
JG_FOR_EACH_SUMMED_TYPE(JG_DEFINE_TRY_SCATTER)

}  // namespace jg
