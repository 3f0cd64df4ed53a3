// Dot products along edges on the GPU: a few threads share an edge, and read neighboring features.

#include "ops/edge_dots.h"

namespace jg {

template <class T>
void multiply_rows(Executor& ex, const DotsJob<T>& job) {
  constexpr int kThreads = Executor::kThreads, kEdges = kThreads / kDotLanes;
  const int64_t each = job.edges.per_item(), size = job.items * each;
  const int64_t blocks = std::min<int64_t>(divide_up(size, kEdges), gpu::kMostBlocks);
  gpu::launch<kThreads>(ex.stream, blocks, kThreads, [=] JG_DEVICE() {
    const int lane = gpu::thread_index() % kDotLanes;
    // Threads with no edge stay in the loop, since a shuffle needs the whole warp.
    for (int64_t first = gpu::block_index() * kEdges; first < size; first += blocks * kEdges) {
      const int64_t i = first + gpu::thread_index() / kDotLanes;
      T own = 0, sum = 0;
      if (const Dots<T> dots = job[std::min(i, size - 1) / each]; i < size && dots.real(i % each)) {
        const Factors<T> rows = dots[i % each];
        for (int64_t f = lane; f < job.messages.width; f += kDotLanes) {
          own += rows.gates ? rows.gated_product(f) : rows.product(f);
        }
      }
      for (int l = 0; l < kDotLanes; ++l) sum += gpu::shuffle(own, gpu::lane_index() - lane + l);
      if (i < size && lane == 0) job.out[i] = sum;
    }
  });
}

template void multiply_rows(Executor&, const DotsJob<float>&);
template void multiply_rows(Executor&, const DotsJob<double>&);

}  // namespace jg
