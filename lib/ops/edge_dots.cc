// For each edge, `values[sender] @ others[receiver]`: the derivative of `edge_sums` in its weights.

#include "ops/item_ranges.h"
#include "ops/messages.h"

namespace jg {
namespace {

// Summed in a fixed number of lanes, which a compiler can keep in vectors of any width.
template <class T, class Term>
JG_INLINE T sum_in_lanes(int64_t size, Term term) {
  constexpr int kLanes = 8;
  T lanes[kLanes] = {}, sum = 0;
  int64_t f = 0;
  for (; f + kLanes <= size; f += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += term(f + lane);
  }
  for (; f < size; ++f) sum += term(f);
  for (int lane = 0; lane < kLanes; ++lane) sum += lanes[lane];
  return sum;
}

template <class T>
JG_INLINE T dot(const Messages<T>& messages, const T* others, int64_t sender, int64_t receiver,
                BitsOf<T> edge) {
  const T *a = messages.row(sender), *b = others + receiver * messages.width;
  if (!messages.gates) {
    return sum_in_lanes<T>(messages.width, [&](int64_t f) { return a[f] * b[f]; });
  }
  const BitsOf<T>* gates = messages.gate_row(sender, receiver);
  return sum_in_lanes<T>(messages.width, [&](int64_t f) {
    return bit_cast<T>(bit_cast<BitsOf<T>>(a[f] * b[f]) & -BitsOf<T>{gates[f] == edge});
  });
}

template <class T>
void edge_dots(Executor& ex, Call& call) {
  const BatchEdges batch(call, call.dim("values", 0), call.dim("others", 0));
  const BatchMessages<T> all_messages(call);
  const Batched<const T> all_others = call.in<T>("others");
  const int64_t width = all_messages.width;
  T* dots = call.out<T>("result").first.data;
  const auto multiply = [=] JG_HD(int64_t item, int64_t begin, int64_t end) {
    constexpr int64_t kAhead = 6;
    const MessageEdges edges = batch[item];
    const Messages<T> messages = all_messages[item];
    const T* others = all_others[item].data;
    for (int64_t e = begin; e < end; ++e) {
      if (e + kAhead < end) {
        const int64_t sender = edges.senders[e + kAhead], receiver = edges.receivers[e + kAhead];
        if (edges.real(sender, receiver)) {
          prefetch_row(messages.row(sender), width);
          prefetch_row(others + receiver * width, width);
          if (messages.gates) prefetch_row(messages.gate_row(sender, receiver), width);
        }
      }
      const int64_t sender = edges.senders[e], receiver = edges.receivers[e];
      dots[item * batch.per_item() + e] =
          edges.real(sender, receiver) ? dot<T>(messages, others, sender, receiver, e) : T{0};
    }
  };
  for_each_range_of_items(ex, call.items(), batch.per_item(), multiply, 4 + width / 4);
}

const Kernel kernel("edge_dots", "result", edge_dots<float>, edge_dots<double>);

}  // namespace
}  // namespace jg
