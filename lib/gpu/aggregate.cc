// Reducing messages on the GPU: a thread for each feature of each span, so that a warp reads
// neighboring features, and no sum needs an atomic.

#include "ops/aggregate.h"

namespace jg {
namespace {

// One feature's sum, or its maximum and the edge that attains it.
template <class T>
struct Running {
  bool is_maximum;
  BitsOf<T> winner;
  T value = 0;
  bool empty = true;

  JG_INLINE void add(T term, BitsOf<T> edge) {
    if (!is_maximum) {
      value += term;
    } else if (empty || (!(term <= value) && value == value)) {
      value = term, winner = edge;
    }
    empty = false;
  }
};

}  // namespace

template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job) {
  const int64_t width = job.messages.width;
  ex.for_each(job.items * job.spans * width, [=] JG_HD(int64_t i) {
    const int64_t span = i / width, f = i % width;
    const Terms terms = job.terms(span / job.spans, span % job.spans);
    const Messages<T> messages = job.messages[terms.item];
    Running<T> whole{job.out.winners != nullptr, job.no_edge}, rest = whole;
    for (int64_t t = terms.tile * width + f; t < terms.tile_end * width; t += width) {
      whole.add(job.tiles.values[t], whole.is_maximum ? job.tiles.winners[t] : 0);
    }
    for (int64_t p = terms.edge; p < terms.edge_end; ++p) {
      const int64_t sender = job.edges.senders[p], edge = job.edges.ids ? job.edges.ids[p] : 0;
      if (messages.gates && messages.gate_row(sender, terms.receiver)[f] != edge) continue;
      const T weight = messages.weights ? messages.weights[edge] : T{1};
      rest.add(weight * messages.value(sender, f), static_cast<BitsOf<T>>(edge));
    }
    if (!rest.empty) whole.add(rest.value, rest.winner);
    const T count = static_cast<T>(terms.count());
    if (job.counts && f == 0) job.counts[span] = count;
    job.out.values[i] = job.counts && count > 0 ? whole.value / count : whole.value;
    if (whole.is_maximum) job.out.winners[i] = whole.winner;
  });
}

template <class T>
bool try_scatter(Executor&, const BatchEdges&, const ReductionJob<T>&) {
  return false;
}

template void reduce_spans(Executor&, const ReductionJob<float>&);
template void reduce_spans(Executor&, const ReductionJob<double>&);
template bool try_scatter(Executor&, const BatchEdges&, const ReductionJob<float>&);
template bool try_scatter(Executor&, const BatchEdges&, const ReductionJob<double>&);

}  // namespace jg
