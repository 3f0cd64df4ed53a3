// Message passing with no per-edge copy of the features. The edges are grouped by receiver, which
// costs a sort only if they are not yet, and each result is then written once. A batch is treated
// as one graph, unless its items share their edges.

#include "ops/aggregate.h"

#include "ops/item_ranges.h"
#include "ops/loops.h"

namespace jg {
namespace {

// The real edges of `graphs` items in order of (row, position). Both count through all the items.
struct Grouped {
  int64_t graphs;
  const uint64_t* given_rows;
  const int64_t* to_sort;  // Zero if the edges came in that order.
  Sorted sorted;
  Count size;

  JG_INLINE int64_t row(int64_t p) const { return *to_sort ? sorted.key(p) : given_rows[p]; }
  JG_INLINE int64_t position(int64_t p) const { return *to_sort ? sorted.index(p) : p; }
};

Grouped group_by_receiver(Executor& ex, const BatchEdges& batch, int64_t graphs) {
  const int64_t each = batch.per_item(), n = graphs * each;
  uint64_t* rows = ex.scratch<uint64_t>(n);
  int64_t* to_sort = ex.scratch<int64_t>(2);
  int64_t* real = to_sort + 1;
  fill(ex, to_sort, 1, 0);
  const auto find_rows = [=] JG_DEVICE(int64_t item, int64_t begin, int64_t end) {
    const MessageEdges edges = batch[item];
    for (int64_t e = begin; e < end; ++e) {
      const int64_t receiver = edges.receivers[e];
      const bool is_real = edges.real(edges.senders[e], receiver);
      rows[item * each + e] = is_real ? item * edges.to.size + receiver : kNoKey;
    }
  };
  for_each_range_of_items(ex, graphs, each, find_rows, 2);
  ex.for_each_range(n, [=] JG_DEVICE(int64_t begin, int64_t end) {
    for (int64_t i = std::max<int64_t>(begin, 1); i < end; ++i) {
      if (rows[i] < rows[i - 1]) return atomic_store(to_sort, n);
    }
  });
  const Sorted sorted = ex.sort(Count(n, to_sort), bits_for(graphs * batch.to.size),
                                [=] JG_DEVICE(int64_t i) { return rows[i]; });
  once(ex, [=] JG_DEVICE() {
    const auto is_padding = [&](int64_t i) { return rows[i] == kNoKey; };
    *real = *to_sort ? sorted.size.get() : first_where(0, n, is_padding);
  });
  return {graphs, rows, to_sort, sorted, Count(n, real)};
}

ListedEdges list_edges(Executor& ex, const BatchEdges& batch, const Grouped& grouped,
                       bool with_ids) {
  int64_t* senders = ex.scratch<int64_t>(grouped.size.bound);
  int64_t* ids = with_ids ? ex.scratch<int64_t>(grouped.size.bound) : nullptr;
  ex.for_each_range(
      grouped.size,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        Ids given = batch.senders.first;
        for (int64_t p = begin, first = 0; p < end; ++p) {
          const int64_t position = grouped.position(p);
          if (position >= first + given.size) {
            given = batch.senders[position / given.size];
            first = position / given.size * given.size;
          }
          senders[p] = given[position - first];
          if (ids) ids[p] = position - first;
        }
      },
      2);
  return {grouped.size, senders, ids};
}

// Tile t is the one that begins in [t * kTile, (t + 1) * kTile), if a row has a whole one there.
template <class T>
Reduced<T> reduce_tiles(Executor& ex, ReductionJob<T> job, const Grouped& grouped) {
  const int64_t* offsets = job.offsets;
  const int64_t receivers = job.spans;
  Terms* terms = ex.scratch<Terms>(job.tiles_an_item);
  ex.for_each(
      job.tiles_an_item,
      [=] JG_DEVICE(int64_t t) {
        const int64_t last = (t + 1) * kTile - 1;
        terms[t] = {};
        if (last >= grouped.size.get()) return;
        const int64_t row = grouped.row(last), begin = last - (last - offsets[row]) % kTile;
        if (begin + kTile > offsets[row + 1]) return;
        terms[t] = {row / receivers, row % receivers, 0, 0, begin, begin + kTile};
      },
      10);
  job.items /= grouped.graphs, job.spans = job.tiles_an_item;
  job.tile_terms = terms, job.counts = nullptr;
  const int64_t size = job.items * job.spans * job.messages.width;
  job.out = {ex.scratch<T>(size), job.out.winners ? ex.scratch<BitsOf<T>>(size) : nullptr};
  reduce_spans(ex, job);
  return job.out;
}

template <class T>
void reduce_edges(Executor& ex, Call& call) {
  const BatchEdges batch(call, call.dim("values", 0), call.integer("rows"));
  ReductionJob<T> job{
      .messages = BatchMessages<T>(call),
      .edges = {0, nullptr, nullptr},
      .items = call.items(),
      .spans = batch.to.size,
      .shared = batch.shared(),
      .tile_terms = nullptr,
      .offsets = nullptr,
      .tiles_an_item = 0,
      .tiles = {},
      .out = {call.out<T>("result").first.data, call.out<BitsOf<T>>("winners").first.data},
      .no_edge = static_cast<BitsOf<T>>(batch.per_item()),
      .counts = call.out<T>("counts").first.data};
  if constexpr (kMayBeSummed<T>) {
    if (try_scatter(ex, batch, job)) return;
  }

  const Grouped grouped = group_by_receiver(ex, batch, job.shared ? 1 : job.items);
  const int64_t rows = grouped.graphs * job.spans;
  int64_t* offsets = ex.scratch<int64_t>(rows + 1);
  const auto row_of = [=] JG_DEVICE(int64_t p) { return grouped.row(p); };
  find_row_offsets(ex, grouped.size, row_of, rows + 1, Ids{offsets, rows + 1, true, true});
  const bool with_ids =
      job.out.winners || job.messages.weights.first.given || job.messages.gates.first.given;
  job.edges = list_edges(ex, batch, grouped, with_ids);
  job.offsets = offsets, job.tiles_an_item = grouped.size.bound / kTile;
  job.tiles = reduce_tiles(ex, job, grouped);
  reduce_spans(ex, job);
}

template <class Float, class Integer>
void reduce_either(Executor& ex, Call& call) {
  (call.flag("integral") ? reduce_edges<Integer> : reduce_edges<Float>)(ex, call);
}

const Kernel sums("edge_sums", "result", reduce_either<float, uint32_t>,
                  reduce_either<double, uint64_t>);
const Kernel means("edge_means", "result", reduce_edges<float>, reduce_edges<double>);
const Kernel maxima("edge_maxima", "result", reduce_either<float, int32_t>,
                    reduce_either<double, int64_t>);

}  // namespace
}  // namespace jg
