// The operands of message passing. Edge e carries `weights[e] * values[senders[e]]`.
#pragma once

#include "core/half.h"
#include "ops/call.h"

namespace jg {

// Rows in half precision fill the widest vector. jaxgraph/_linear_kernels.py widens narrower ones.
constexpr int64_t kLeastHalfWidth = 16;

// One item's edges.
struct MessageEdges {
  Ids senders, receivers;
  IdSpace from, to;

  // False for padding, and for an edge with a bad id.
  JG_INLINE bool real(int64_t sender, int64_t receiver) const {
    const bool sender_is_real = from.real(sender);
    return to.real(receiver) && sender_is_real;
  }
};

struct BatchEdges {
  BatchedIds senders, receivers;
  IdSpace from, to;

  BatchEdges(Call& call, int64_t sender_slots, int64_t receiver_slots)
      : senders(call.in_ids("senders")),
        receivers(call.in_ids("receivers")),
        from{sender_slots, call.fault(bad_id_message(call.text("sender_name"), sender_slots))},
        to{receiver_slots, call.fault(bad_id_message(call.text("receiver_name"), receiver_slots))} {
  }

  JG_INLINE int64_t per_item() const { return senders.first.size; }
  JG_INLINE bool shared() const { return senders.map.runs == 0 && receivers.map.runs == 0; }
  JG_INLINE MessageEdges operator[](int64_t item) const {
    return {senders[item],
            receivers[item],
            {from.size, from.fault.of(item)},
            {to.size, to.fault.of(item)}};
  }
};

// One item's messages. The derivatives of a maximum have gates: a feature passes along an edge only
// if the gate for it, at one of the edge's ends, holds that edge's id.
template <class T>
struct Messages {
  int64_t width;
  Format format;
  const void* values;
  const T* weights;  // Null if all are 1.
  const BitsOf<T>* gates;
  bool gated_at_sender;

  template <class Stored = T>
  JG_INLINE const Stored* row(int64_t sender) const {
    return static_cast<const Stored*>(values) + sender * width;
  }
  JG_INLINE T value(int64_t sender, int64_t f) const {
    if (format == Format::kFull) return row(sender)[f];
    const uint32_t half = row<uint16_t>(sender)[f];
    return format == Format::kBfloat16 ? widen<Format::kBfloat16, float>(half)
                                       : widen<Format::kFloat16, float>(half);
  }
  JG_INLINE const BitsOf<T>* gate_row(int64_t sender, int64_t receiver) const {
    return gates + (gated_at_sender ? sender : receiver) * width;
  }
};

template <class T>
struct BatchMessages {
  int64_t width;
  Format format = Format::kFull;
  Batched<const T> values, weights;
  Batched<const uint16_t> halves;
  Batched<const BitsOf<T>> gates;
  bool gated_at_sender;

  explicit BatchMessages(const Call& call)
      : width(call.dim("values", 1)),
        weights(call.in<T>("weights")),
        gated_at_sender(call.width("sender_gates") > 0) {
    gates = call.in<BitsOf<T>>(gated_at_sender ? "sender_gates" : "receiver_gates");
    if (call.width("values") == 2) {
      format = call.flag("bfloat16") ? Format::kBfloat16 : Format::kFloat16;
      halves = call.in<uint16_t>("values");
      if (sizeof(T) != 4 || width < kLeastHalfWidth || gates.first.given) {
        throw std::logic_error("these values must be widened before the call");
      }
    } else {
      values = call.in<T>("values");
    }
  }

  JG_INLINE Messages<T> operator[](int64_t item) const {
    const void* table = values[item].data;
    if (format != Format::kFull) table = halves[item].data;
    return {width, format, table, weights[item].data, gates[item].data, gated_at_sender};
  }
};

}  // namespace jg
