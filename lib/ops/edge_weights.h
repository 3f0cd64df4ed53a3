// Reads the weights of an adjacency's edges from a call.
#pragma once

#include "core/edge_values.h"
#include "ops/call.h"

namespace jg {

template <class Id>
EdgeWeights<Id> read_weights(Item& item, const Rows<Id>& rows, const std::string& suffix = "",
                             std::string_view argument = "weights") {
  const Ids values = item.in_ids("weights" + suffix);
  if (values.given && values.size != rows.num_edge_ids) {
    throw BadArgument(std::string(argument) + " must hold one weight for each edge");
  }
  const Fault bad =
      item.fault({"{argument} holds {real}; weights must be finite, and zero or more", argument});
  const Span<const uint32_t> shares = item.in<uint32_t>("thresholds" + suffix);
  return {rows, values, bad, {}, {shares.size ? shares.data : nullptr}};
}

}  // namespace jg
