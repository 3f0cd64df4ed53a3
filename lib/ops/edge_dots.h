// For each edge, `values[sender] @ others[receiver]`: what the back ends' step is given.
#pragma once

#include "executor.h"
#include "ops/messages.h"

namespace jg {

// Lane l adds up the features l, l + kDotLanes, ..., and the lanes are then added in order. They
// are a vector's on the CPU and threads on the GPU, and both round alike.
constexpr int kDotLanes = 8;

// One edge's two rows.
template <class T>
struct Factors {
  const T *value, *other;
  const BitsOf<T>* gates;
  BitsOf<T> edge;

  JG_INLINE T product(int64_t f) const { return value[f] * other[f]; }
  JG_INLINE T gated_product(int64_t f) const {
    return bit_cast<T>(bit_cast<BitsOf<T>>(product(f)) & -BitsOf<T>{gates[f] == edge});
  }
};

// One item's operands.
template <class T>
struct Dots {
  MessageEdges edges;
  Messages<T> messages;
  const T* others;

  JG_INLINE bool real(int64_t e) const { return edges.real(edges.senders[e], edges.receivers[e]); }
  JG_INLINE Factors<T> operator[](int64_t e) const {
    const int64_t sender = edges.senders[e], receiver = edges.receivers[e];
    return {messages.row(sender), others + receiver * messages.width,
            messages.gates ? messages.gate_row(sender, receiver) : nullptr,
            static_cast<BitsOf<T>>(e)};
  }
};

template <class T>
struct DotsJob {
  BatchEdges edges;
  BatchMessages<T> messages;
  Batched<const T> others;
  int64_t items;
  T* out;  // Padding gets 0.

  JG_INLINE Dots<T> operator[](int64_t item) const {
    return {edges[item], messages[item], others[item].data};
  }
};

template <class T>
void multiply_rows(Executor& ex, const DotsJob<T>& job);

}  // namespace jg
