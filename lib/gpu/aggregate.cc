// Reducing messages on the GPU: a thread for each feature of each span, so that a warp reads
// neighboring features, and no sum needs an atomic.

#include "ops/aggregate.h"

namespace jg {

template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job) {
  const int64_t width = job.messages.width;
  ex.for_each(job.spans * width, [=] JG_HD(int64_t i) {
    const Messages<T>& messages = job.messages;
    const Terms terms = job.terms(i / width);
    const int64_t f = i % width;
    T result = 0;
    BitsOf<T> winner = job.no_edge;
    const auto add = [&](T term, const BitsOf<T>* edge_ids, int64_t at) {
      if (!job.out.winners) {
        result += term;
      } else if (winner == job.no_edge || (!(term <= result) && result == result)) {
        result = term, winner = edge_ids[at];
      }
    };
    for (int64_t t = terms.tile; t < terms.tile_end; ++t) {
      add(job.tiles.values[t * width + f], job.tiles.winners, t * width + f);
    }
    for (int64_t p = terms.message; p < terms.message_end; ++p) {
      add(messages.weight(p) * messages.row(p)[f], messages.edge_ids, p);
    }
    job.out.values[i] = result;
    if (job.out.winners) job.out.winners[i] = winner;
  });
}

template void reduce_spans(Executor&, const ReductionJob<float>&);
template void reduce_spans(Executor&, const ReductionJob<double>&);

}  // namespace jg
