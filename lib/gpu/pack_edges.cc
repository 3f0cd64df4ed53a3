// Packs edges on the GPU, one for each thread.

#include "ops/packed_edges.h"

namespace jg {

template <class Id>
void pack_edges(Executor& ex, const EdgeCopy<Id>& job) {
  ex.compact(
      job.edges.size, [=] JG_DEVICE(int64_t e) { return job.keeps(e); },
      [=] JG_DEVICE(int64_t e, int64_t place) { job.write(e, place, job.offsets()); }, job);
}

template void pack_edges(Executor&, const EdgeCopy<int32_t>&);
template void pack_edges(Executor&, const EdgeCopy<int64_t>&);

}  // namespace jg
