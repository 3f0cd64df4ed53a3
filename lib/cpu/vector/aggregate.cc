// Reduces spans of messages in registers, a strip of features at a time. Where the vectors do not
// divide the features they overlap, which computes a few features twice and needs no masks.

#include "cpu/aggregate.h"

#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

enum class Mode { kSum, kGatedSum, kMaximum };

template <class T, Mode kMode, Format kFormat, int kBytes, int kVectors>
class Strip {
 public:
  static constexpr int64_t kStep = kBytes / sizeof(T), kWidth = kVectors * kStep;

  JG_INLINE Strip(int64_t first, int64_t width, BitsOf<T> no_edge) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      columns_[v] = std::min(first + v * kStep, width - kStep);
      results_[v] = Values{};
      winners_[v] = Edges{} + no_edge;
    }
  }

  JG_INLINE void add(const Messages<T>& messages, int64_t sender, int64_t receiver, int64_t id) {
    const Stored* row = messages.template row<Stored>(sender);
    const T weight = messages.weights ? messages.weights[id] : T{1};
    const Edges edge = Edges{} + static_cast<BitsOf<T>>(id);
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      Values term = weight * read_stored(row + columns_[v]);
      if constexpr (kMode == Mode::kGatedSum) {
        const Edges gates = read<Edges>(messages.gate_row(sender, receiver) + columns_[v]);
        term = gates == edge ? term : Values{};
      }
      combine(v, term, edge);
    }
    empty_ = false;
  }

  JG_INLINE void add(const Reduced<T>& reduced, int64_t offset) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      const int64_t at = offset + columns_[v];
      combine(v, read<Values>(reduced.values + at),
              kMaximum ? read<Edges>(reduced.winners + at) : Edges{});
    }
    empty_ = false;
  }

  JG_INLINE void divide(T count) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) results_[v] /= count;
  }

  JG_INLINE void fetch(const Messages<T>& messages, int64_t sender) const {
    fetch(messages.template row<Stored>(sender));
    if (kMode == Mode::kGatedSum && messages.gated_at_sender) fetch(messages.gate_row(sender, 0));
  }

  JG_INLINE void write(const Reduced<T>& out, int64_t offset) const {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      const Values result = results_[v];
      const Edges winner = winners_[v];
      memcpy(out.values + offset + columns_[v], &result, kBytes);
      if (kMaximum) memcpy(out.winners + offset + columns_[v], &winner, kBytes);
    }
  }

 private:
  static constexpr bool kMaximum = kMode == Mode::kMaximum;
  using Stored = std::conditional_t<kFormat == Format::kFull, T, uint16_t>;
  using Values = Vector<T, kBytes>;
  using Edges = Vector<BitsOf<T>, kBytes>;

  template <class V>
  JG_INLINE static V read(const void* from) {
    V vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
  }

  JG_INLINE static Values read_stored(const Stored* from) {
    if constexpr (kFormat == Format::kFull) {
      return read<Values>(from);
    } else {
      const auto halves = read<Vector<uint16_t, kBytes / 2>>(from);
      return widen<kFormat, Values>(__builtin_convertvector(halves, Vector<uint32_t, kBytes>));
    }
  }

  template <class Element>
  JG_INLINE void fetch(const Element* row) const {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; v += 64 / (kStep * sizeof(Element))) prefetch(row + columns_[v]);
    prefetch(row + columns_[kVectors - 1] + kStep - 1);
  }

  JG_INLINE void combine(int v, Values term, Edges edge) {
    if constexpr (kMaximum) {
      const Values best = results_[v];
      const Edges unless_nan = best == best ? edge : winners_[v];
      const Values larger = best == best ? term : best;
      winners_[v] = empty_ ? edge : term <= best ? winners_[v] : unless_nan;
      results_[v] = empty_ ? term : term <= best ? best : larger;
    } else {
      results_[v] += term;
    }
  }

  int64_t columns_[kVectors];
  Values results_[kVectors];
  Edges winners_[kVectors];
  bool empty_ = true;
};

struct Range {
  int64_t item, begin, end;
};

// In a span with tiles, the remainder waits in the output while they are reduced.
template <class Features, class T>
void reduce_in_strips(const ReductionJob<T>& given, Range range) {
  constexpr int64_t kAhead = 12;
  const ReductionJob<T> job = given;
  const int64_t width = job.messages.width, last = job.edges.size.get() - 1;
  int64_t item = range.item;
  Messages<T> messages = job.messages[item];
  for (int64_t span = range.begin; span < range.end; ++span) {
    const Terms terms = job.terms(range.item, span);
    const int64_t place = range.item * job.spans + span;
    const T count = static_cast<T>(terms.count());
    if (terms.item != item) messages = job.messages[item = terms.item];
    if (job.counts) job.counts[place] = count;
    for (int64_t first = 0; first < width; first += Features::kWidth) {
      Features strip(first, width, job.no_edge);
      for (int64_t p = terms.edge; p < terms.edge_end; ++p) {
        strip.fetch(messages, job.edges.senders[std::min(p + kAhead, last)]);
        const int64_t id = job.edges.ids ? job.edges.ids[p] : 0;
        strip.add(messages, job.edges.senders[p], terms.receiver, id);
      }
      if (terms.tile < terms.tile_end) [[unlikely]] {
        strip.write(job.out, place * width);
        strip = Features(first, width, job.no_edge);
        for (int64_t t = terms.tile; t < terms.tile_end; ++t) strip.add(job.tiles, t * width);
        if (terms.edge < terms.edge_end) strip.add(job.out, place * width);
      }
      if (job.counts && count > 1) strip.divide(count);
      strip.write(job.out, place * width);
    }
  }
}

// Chooses the widest vector that the features fill, and then how many of them make a strip.
template <class T, Mode kMode, Format kFormat = Format::kFull, int kBytes = JG_VECTOR_BYTES>
void reduce_in_best_strips(const ReductionJob<T>& job, Range range) {
  const int64_t bytes = job.messages.width * sizeof(T);
  if constexpr (kBytes > sizeof(T) && kFormat == Format::kFull) {
    if (bytes < kBytes) return reduce_in_best_strips<T, kMode, kFormat, kBytes / 2>(job, range);
  }
  if constexpr (kBytes == JG_VECTOR_BYTES) {
    if constexpr (kMode != Mode::kMaximum || kBytes == 64) {  // Winners need registers too.
      if (bytes > 4 * kBytes) {
        return reduce_in_strips<Strip<T, kMode, kFormat, kBytes, 8>>(job, range);
      }
    }
    if (bytes > 2 * kBytes) {
      return reduce_in_strips<Strip<T, kMode, kFormat, kBytes, 4>>(job, range);
    }
  }
  reduce_in_strips<Strip<T, kMode, kFormat, kBytes, 2>>(job, range);
}

template <class T, Mode kMode>
void reduce_any_format(const ReductionJob<T>& job, Range range) {
  if constexpr (std::is_same_v<T, float>) {
    if (job.messages.format == Format::kBfloat16) {
      return reduce_in_best_strips<T, kMode, Format::kBfloat16>(job, range);
    }
    if (job.messages.format == Format::kFloat16) {
      return reduce_in_best_strips<T, kMode, Format::kFloat16>(job, range);
    }
  }
  reduce_in_best_strips<T, kMode>(job, range);
}

JG_VECTOR_END

template <int kBytes, class T>
void reduce_span_range(const ReductionJob<T>& job, int64_t item, int64_t begin, int64_t end) {
  const Range range{item, begin, end};
  if constexpr (std::is_integral_v<T>) {
    reduce_in_best_strips<T, kMayBeSummed<T> ? Mode::kSum : Mode::kMaximum>(job, range);
  } else if (job.messages.gates.first.given) {
    reduce_in_best_strips<T, Mode::kGatedSum>(job, range);
  } else if (job.out.winners) {
    reduce_any_format<T, Mode::kMaximum>(job, range);
  } else {
    reduce_any_format<T, Mode::kSum>(job, range);
  }
}

#define JG_REDUCE(T)                                                                         \
  template void reduce_span_range<JG_VECTOR_BYTES>(const ReductionJob<T>&, int64_t, int64_t, \
                                                   int64_t);
JG_FOR_EACH_REDUCED_TYPE(JG_REDUCE)

}  // namespace jg
