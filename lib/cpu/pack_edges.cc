// Packs edges on the CPU, with the widest vectors.

#include "cpu/edge_steps.h"
#include "cpu/settings.h"

namespace jg {

template <class Id>
void pack_edges(Executor& ex, const EdgeCopy<Id>& job) {
  constexpr int64_t kChunk = 1024;
  const auto end = [&](int64_t chunk) { return std::min((chunk + 1) * kChunk, job.edges.size); };
  with_vector_width([&](auto bytes) {
    ex.scan(
        divide_up(job.edges.size, kChunk),
        [&](int64_t chunk) { return count_kept<bytes>(job, chunk * kChunk, end(chunk)); },
        [&](int64_t chunk, int64_t place, int64_t kept) {
          copy_kept<bytes>(job, chunk * kChunk, end(chunk), place, kept);
        },
        job, kChunk * 3 / 2);
  });
}

template void pack_edges(Executor&, const EdgeCopy<int32_t>&);
template void pack_edges(Executor&, const EdgeCopy<int64_t>&);

}  // namespace jg
