// Reduces spans of messages in registers, a strip of features at a time. Where the vectors do not
// divide the features they overlap, which computes a few features twice and needs no masks.

#include "cpu/aggregate.h"

#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T, int kBytes, int kVectors, bool kMaximum>
class Strip {
 public:
  static constexpr int64_t kStep = kBytes / sizeof(T), kWidth = kVectors * kStep;

  JG_INLINE Strip(int64_t first, int64_t width, BitsOf<T> no_edge) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      columns_[v] = std::min(first + v * kStep, width - kStep);
      results_[v] = Values{};
      winners_[v] = Winners{} + no_edge;
    }
  }

  // `edge_ids` holds one id for each feature if kOfTile, and else one for all.
  template <bool kOfTile>
  JG_INLINE void add(const T* row, T weight, const BitsOf<T>* edge_ids) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      const Values term = weight * read<Values>(row + columns_[v]);
      if constexpr (kMaximum) {
        const Winners ids = kOfTile ? read<Winners>(edge_ids + columns_[v]) : Winners{} + *edge_ids;
        const Values best = results_[v];
        const Winners unless_nan = best == best ? ids : winners_[v];
        const Values larger = best == best ? term : best;
        winners_[v] = empty_ ? ids : term <= best ? winners_[v] : unless_nan;
        results_[v] = empty_ ? term : term <= best ? best : larger;
      } else {
        results_[v] += term;
      }
    }
    empty_ = false;
  }

  JG_INLINE void fetch(const T* row) const {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; v += 64 / kBytes) prefetch(row + columns_[v]);
    prefetch(row + columns_[kVectors - 1] + kStep - 1);
  }

  JG_INLINE void write(const Reduced<T>& out, int64_t offset) const {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      const Values result = results_[v];
      const Winners winner = winners_[v];
      memcpy(out.values + offset + columns_[v], &result, kBytes);
      if (kMaximum) memcpy(out.winners + offset + columns_[v], &winner, kBytes);
    }
  }

 private:
  using Values = Vector<T, kBytes>;
  using Winners = Vector<BitsOf<T>, kBytes>;

  template <class V>
  JG_INLINE static V read(const void* from) {
    V vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
  }

  int64_t columns_[kVectors];
  Values results_[kVectors];
  Winners winners_[kVectors];
  bool empty_ = true;
};

template <class T, int kBytes, int kVectors, bool kMaximum>
void reduce_in_strips(const ReductionJob<T> job, int64_t begin, int64_t end) {
  using Features = Strip<T, kBytes, kVectors, kMaximum>;
  constexpr int64_t kAhead = 12;
  const Messages<T>& messages = job.messages;
  const int64_t width = messages.width, last = messages.size.get() - 1;
  for (int64_t i = begin; i < end; ++i) {
    const Terms terms = job.terms(i);
    for (int64_t first = 0; first < width; first += Features::kWidth) {
      Features strip(first, width, job.no_edge);
      for (int64_t t = terms.tile; t < terms.tile_end; ++t) {
        const BitsOf<T>* winners = kMaximum ? job.tiles.winners + t * width : nullptr;
        strip.template add<true>(job.tiles.values + t * width, 1, winners);
      }
      for (int64_t p = terms.message; p < terms.message_end; ++p) {
        strip.fetch(messages.row(std::min(p + kAhead, last)));
        const BitsOf<T>* edge_id = kMaximum ? messages.edge_ids + p : nullptr;
        strip.template add<false>(messages.row(p), messages.weight(p), edge_id);
      }
      strip.write(job.out, i * width);
    }
  }
}

// Chooses the widest vector that the features fill, and then how many of them make a strip.
template <class T, bool kMaximum, int kBytes = JG_VECTOR_BYTES>
void reduce_in_best_strips(const ReductionJob<T>& job, int64_t begin, int64_t end) {
  const int64_t bytes = job.messages.width * sizeof(T);
  if constexpr (kBytes > sizeof(T)) {
    if (bytes < kBytes) return reduce_in_best_strips<T, kMaximum, kBytes / 2>(job, begin, end);
  }
  if (bytes == kBytes) return reduce_in_strips<T, kBytes, 1, kMaximum>(job, begin, end);
  if constexpr (kBytes == JG_VECTOR_BYTES) {
    if constexpr (!kMaximum || kBytes == 64) {  // A maximum needs twice the registers.
      if (bytes > 4 * kBytes) return reduce_in_strips<T, kBytes, 8, kMaximum>(job, begin, end);
    }
    if (bytes > 2 * kBytes) return reduce_in_strips<T, kBytes, 4, kMaximum>(job, begin, end);
  }
  reduce_in_strips<T, kBytes, 2, kMaximum>(job, begin, end);
}

JG_VECTOR_END

template <int kBytes, class T>
void reduce_span_range(const ReductionJob<T>& job, int64_t begin, int64_t end) {
  if (job.out.winners) return reduce_in_best_strips<T, true>(job, begin, end);
  reduce_in_best_strips<T, false>(job, begin, end);
}

template void reduce_span_range<JG_VECTOR_BYTES>(const ReductionJob<float>&, int64_t, int64_t);
template void reduce_span_range<JG_VECTOR_BYTES>(const ReductionJob<double>&, int64_t, int64_t);

}  // namespace jg
