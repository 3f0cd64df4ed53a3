// Reducing messages on the GPU: a thread for each few features of a span, so that a warp reads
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

template <class T, int kEach>
struct alignas(sizeof(T) * kEach) Pack {
  T of[kEach];
};

template <class T, int kEach, bool kPlainSum>
struct ReducePack {
  ReductionJob<T> job;

  JG_INLINE static Pack<T, kEach> read(const Messages<T>& messages, int64_t sender, int64_t f) {
    Pack<T, kEach> pack;
    if (kPlainSum || messages.format == Format::kFull) {
      pack = *reinterpret_cast<const Pack<T, kEach>*>(messages.row(sender) + f);
    } else {
      for (int j = 0; j < kEach; ++j) pack.of[j] = messages.value(sender, f + j);
    }
    return pack;
  }

  JG_INLINE void operator()(int64_t i) const {
    const int64_t width = job.messages.width, span = quotient(i, width / kEach);
    const int64_t f = i * kEach - span * width;
    const int64_t item = span < job.spans ? 0 : span / job.spans;
    const Terms terms = job.terms(item, span - item * job.spans);
    const Messages<T> messages = job.messages[terms.item];
    const bool is_maximum = !kPlainSum && job.out.winners;
    Running<T> whole[kEach], rest[kEach];
    for (int j = 0; j < kEach; ++j) whole[j] = rest[j] = {is_maximum, job.no_edge};
    for (int64_t t = terms.tile * width + f; t < terms.tile_end * width; t += width) {
      for (int j = 0; j < kEach; ++j) {
        whole[j].add(job.tiles.values[t + j], is_maximum ? job.tiles.winners[t + j] : 0);
      }
    }
    // The loads of a few edges are under way together.
    constexpr int kAtOnce = kPlainSum ? 4 : 2;
    for (int64_t first = terms.edge; first < terms.edge_end; first += kAtOnce) {
      int64_t senders[kAtOnce], edges[kAtOnce];
      T weights[kAtOnce];
      Pack<T, kEach> packs[kAtOnce];
      for (int n = 0; n < kAtOnce; ++n) {
        const int64_t p = std::min(first + n, terms.edge_end - 1);
        senders[n] = job.edges.senders[p], edges[n] = job.edges.ids ? job.edges.ids[p] : 0;
        weights[n] = messages.weights ? messages.weights[edges[n]] : T{1};
        packs[n] = read(messages, senders[n], f);
      }
      for (int n = 0; n < kAtOnce; ++n) {
        for (int j = 0; j < kEach; ++j) {
          const bool shut = !kPlainSum && messages.gates &&
                            messages.gate_row(senders[n], terms.receiver)[f + j] != edges[n];
          if (shut || first + n >= terms.edge_end) continue;
          rest[j].add(weights[n] * packs[n].of[j], static_cast<BitsOf<T>>(edges[n]));
        }
      }
    }
    const T count = static_cast<T>(terms.count());
    if (job.counts && f == 0) job.counts[span] = count;
    Pack<T, kEach> result;
    for (int j = 0; j < kEach; ++j) {
      if (!rest[j].empty) whole[j].add(rest[j].value, rest[j].winner);
      result.of[j] = job.counts && count > 0 ? whole[j].value / count : whole[j].value;
      if (is_maximum) job.out.winners[i * kEach + j] = whole[j].winner;
    }
    reinterpret_cast<Pack<T, kEach>*>(job.out.values)[i] = result;
  }
};

template <int kEach, class T>
void reduce_packs(Executor& ex, const ReductionJob<T>& job) {
  const int64_t packs = job.items * job.spans * job.messages.width / kEach;
  if constexpr (std::is_integral_v<T>) {
    ex.for_each(packs, ReducePack<T, kEach, kMayBeSummed<T>>{job});
  } else if (job.out.winners || job.messages.gates.first.given ||
             job.messages.format != Format::kFull) {
    ex.for_each(packs, ReducePack<T, kEach, false>{job});
  } else {
    ex.for_each(packs, ReducePack<T, kEach, true>{job});
  }
}

}  // namespace

template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job) {
  constexpr int kBytes = 16;
  const uintptr_t addresses = reinterpret_cast<uintptr_t>(job.messages.values.first.data) |
                              reinterpret_cast<uintptr_t>(job.out.values);
  const bool aligned = (addresses | job.messages.width * sizeof(T)) % kBytes == 0;
  (aligned ? reduce_packs<kBytes / sizeof(T), T> : reduce_packs<1, T>)(ex, job);
}

template <class T>
bool try_scatter(Executor&, const BatchEdges&, const ReductionJob<T>&) {
  return false;
}

JG_FOR_EACH_REDUCED_TYPE(JG_DEFINE_REDUCE_SPANS)
JG_FOR_EACH_SUMMED_TYPE(JG_DEFINE_TRY_SCATTER)

}  // namespace jg
