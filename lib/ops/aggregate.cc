// Message passing with no per-edge copy of the features. The edges are grouped by receiver, which
// costs a sort only if they are not yet, and each result is then written once. `edge_sums` and
// `edge_dots` are each other's derivatives. A batch is treated as one graph.

#include "ops/aggregate.h"

#include "ops/call.h"
#include "ops/loops.h"

namespace jg {
namespace {

// The edges of every item, one after another.
struct BatchEdges {
  struct Edge {
    int64_t item, id, sender, receiver;
  };

  BatchedIds senders, receivers;
  int64_t items, sender_slots, receiver_slots;
  Fault bad_sender, bad_receiver;

  BatchEdges(Call& call, int64_t sender_slots, int64_t receiver_slots)
      : senders(call.in_ids("senders")),
        receivers(call.in_ids("receivers")),
        items(call.items()),
        sender_slots(sender_slots),
        receiver_slots(receiver_slots),
        bad_sender(call.fault(bad_id_message(call.text("sender_name"), sender_slots))),
        bad_receiver(call.fault(bad_id_message(call.text("receiver_name"), receiver_slots))) {}

  JG_INLINE int64_t size() const { return items * senders.first.size; }

  JG_INLINE Edge operator[](int64_t i) const {
    if (items == 1) return {0, i, senders.first[i], receivers.first[i]};
    const int64_t item = i / senders.first.size, id = i % senders.first.size;
    return {item, id, senders[item][id], receivers[item][id]};
  }
  // False for padding, and for an edge with a bad id.
  JG_INLINE bool real(const Edge& edge) const {
    const IdSpace from{sender_slots, Call::fault_of(bad_sender, edge.item)};
    const IdSpace to{receiver_slots, Call::fault_of(bad_receiver, edge.item)};
    const bool sender_is_real = from.real(edge.sender);
    return to.real(edge.receiver) && sender_is_real;
  }
  JG_INLINE uint64_t row(int64_t i) const {
    const Edge edge = (*this)[i];
    return real(edge) ? edge.item * receiver_slots + edge.receiver : kNoKey;
  }
};

// The real edges in order of (row, position).
struct Grouped {
  const uint64_t* given_rows;
  const int64_t* to_sort;  // Zero if the edges came in that order.
  Sorted sorted;
  Count size;

  JG_INLINE int64_t row(int64_t p) const { return *to_sort ? sorted.key(p) : given_rows[p]; }
  JG_INLINE int64_t edge(int64_t p) const { return *to_sort ? sorted.index(p) : p; }
};

Grouped group_by_receiver(Executor& ex, const BatchEdges& edges) {
  const int64_t n = edges.size();
  uint64_t* rows = ex.scratch<uint64_t>(n);
  int64_t* to_sort = ex.scratch<int64_t>(2);
  int64_t* real = to_sort + 1;
  fill(ex, to_sort, 1, 0);
  ex.for_each_range(
      n,
      [=] JG_HD(int64_t begin, int64_t end) {
        bool falls = false;
        uint64_t before = begin ? edges.row(begin - 1) : 0;
        for (int64_t i = begin; i < end; ++i) {
          const uint64_t row = rows[i] = edges.row(i);
          falls |= row < before;
          before = row;
        }
        if (falls) atomic_store(to_sort, n);
      },
      2);
  const Sorted sorted = ex.sort(Count(n, to_sort), bits_for(edges.items * edges.receiver_slots),
                                [=] JG_HD(int64_t i) { return rows[i]; });
  once(ex, [=] JG_HD() {
    const auto is_padding = [&](int64_t i) { return rows[i] == kNoKey; };
    *real = *to_sort ? sorted.size.get() : first_where(0, n, is_padding);
  });
  return {rows, to_sort, sorted, Count(n, real)};
}

template <class T>
Messages<T> list_messages(Executor& ex, const Call& call, const BatchEdges& edges,
                          const Grouped& grouped, bool with_ids) {
  const Batched<const T> values = call.in<T>("values"), given = call.in<T>("weights");
  int64_t* senders = ex.scratch<int64_t>(edges.size());
  T* weights = given.first.given ? ex.scratch<T>(edges.size()) : nullptr;
  BitsOf<T>* ids = with_ids ? ex.scratch<BitsOf<T>>(edges.size()) : nullptr;
  ex.for_each(
      grouped.size,
      [=] JG_HD(int64_t p) {
        const BatchEdges::Edge edge = edges[grouped.edge(p)];
        senders[p] = values.map(edge.item) * edges.sender_slots + edge.sender;
        if (weights) weights[p] = given[edge.item][edge.id];
        if (ids) ids[p] = static_cast<BitsOf<T>>(edge.id);
      },
      2);
  const T* table = values.first.data;
  return {grouped.size, call.dim("values", 1), table, senders, weights, ids};
}

// Tile t is the one that begins in [t * kTile, (t + 1) * kTile), if a row has a whole one there.
template <class T>
Reduced<T> reduce_tiles(Executor& ex, ReductionJob<T> job, const Grouped& grouped) {
  const int64_t tiles = grouped.size.bound / kTile, size = tiles * job.messages.width;
  const int64_t* offsets = job.begins;
  int64_t *begins = ex.scratch<int64_t>(tiles), *ends = ex.scratch<int64_t>(tiles);
  ex.for_each(
      tiles,
      [=] JG_HD(int64_t t) {
        const int64_t last = (t + 1) * kTile - 1;
        begins[t] = ends[t] = 0;
        if (last >= grouped.size.get()) return;
        const int64_t row = grouped.row(last), begin = last - (last - offsets[row]) % kTile;
        if (begin + kTile <= offsets[row + 1]) begins[t] = begin, ends[t] = begin + kTile;
      },
      10);
  job.spans = tiles, job.begins = begins, job.ends = ends;
  job.out = {ex.scratch<T>(size), job.out.winners ? ex.scratch<BitsOf<T>>(size) : nullptr};
  reduce_spans(ex, job);
  return job.out;
}

template <class T>
void reduce_edges(Executor& ex, Call& call) {
  const BatchEdges edges(call, call.dim("values", 0), call.integer("rows"));
  const Grouped grouped = group_by_receiver(ex, edges);
  const int64_t rows = edges.items * edges.receiver_slots;
  int64_t* offsets = ex.scratch<int64_t>(rows + 1);
  const auto row_of = [=] JG_HD(int64_t p) { return grouped.row(p); };
  find_row_offsets(ex, grouped.size, row_of, rows + 1, Ids{offsets, rows + 1, true, true});
  if (T* counts = call.out<T>("counts").first.data) {
    ex.for_each(rows, [=] JG_HD(int64_t r) { counts[r] = T(offsets[r + 1] - offsets[r]); });
  }

  Reduced<T> out;
  out.values = call.out<T>("result").first.data;
  out.winners = call.out<BitsOf<T>>("winners").first.data;
  const Messages<T> messages = list_messages<T>(ex, call, edges, grouped, out.winners);
  const auto no_edge = static_cast<BitsOf<T>>(edges.senders.first.size);
  ReductionJob<T> job{messages, rows, offsets, offsets + 1, {}, out, no_edge};
  job.tiles = reduce_tiles(ex, job, grouped);
  reduce_spans(ex, job);
}

// Summed in a fixed number of lanes, which a compiler can keep in vectors of any width.
template <class T>
JG_INLINE T dot(const T* a, const T* b, int64_t size) {
  constexpr int kLanes = 8;
  T lanes[kLanes] = {}, sum = 0;
  int64_t f = 0;
  for (; f + kLanes <= size; f += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += a[f + lane] * b[f + lane];
  }
  for (; f < size; ++f) sum += a[f] * b[f];
  for (int lane = 0; lane < kLanes; ++lane) sum += lanes[lane];
  return sum;
}

template <class T>
void edge_dots(Executor& ex, Call& call) {
  const BatchEdges edges(call, call.dim("values", 0), call.dim("others", 0));
  const Batched<const T> values = call.in<T>("values"), others = call.in<T>("others");
  const int64_t width = call.dim("values", 1);
  T* dots = call.out<T>("result").first.data;
  ex.for_each_range(
      edges.size(),
      [=] JG_HD(int64_t begin, int64_t end) {
        constexpr int64_t kAhead = 6;
        const auto from = [&](auto edge) { return &values[edge.item][edge.sender * width]; };
        const auto to = [&](auto edge) { return &others[edge.item][edge.receiver * width]; };
        for (int64_t i = begin; i < end; ++i) {
          if (i + kAhead < end && edges.real(edges[i + kAhead])) {
            prefetch_row(from(edges[i + kAhead]), width);
            prefetch_row(to(edges[i + kAhead]), width);
          }
          const BatchEdges::Edge edge = edges[i];
          dots[i] = edges.real(edge) && width ? dot(from(edge), to(edge), width) : T{0};
        }
      },
      4 + width / 4);
}

const Kernel sums("edge_sums", "values", reduce_edges<float>, reduce_edges<double>);
const Kernel maxima("edge_maxima", "values", reduce_edges<float>, reduce_edges<double>);
const Kernel dots("edge_dots", "values", edge_dots<float>, edge_dots<double>);

}  // namespace
}  // namespace jg
