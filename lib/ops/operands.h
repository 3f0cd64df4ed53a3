// Reads the library's types from a call. The names match Python's `edge_operands` and
// `row_operands`.
#pragma once

#include "core/graph.h"
#include "ops/call.h"

namespace jg {

template <class Id>
EdgeList<Id> read_edges(Item& item) {
  const auto senders = item.in<Id>("senders"), receivers = item.in<Id>("receivers");
  const auto side = [&](const char* name, const char* slots) {
    if (item.call.integer(slots) > std::numeric_limits<Id>::max()) {
      throw BadArgument("the graph has too many nodes for its ids; build it from int64 ids");
    }
    return item.id_space(name, item.call.integer(slots));
  };
  return {senders.data, receivers.data, std::min(senders.size, receivers.size),
          side("senders", "sender_slots"), side("receivers", "receiver_slots")};
}

// Where a call has several adjacencies, their names differ by a suffix.
template <class Id>
Rows<Id> read_rows(Item& item, const std::string& suffix = "") {
  const Ids indptr = item.in_ids("indptr" + suffix);
  const Span<const Id> indices = item.in<Id>("indices" + suffix);
  const int64_t entries = indices.size;  // nvcc 13 garbles a dependent member in a braced list.
  const int64_t neighbors = item.call.integer("neighbor_slots" + suffix);
  const int64_t edge_ids = item.call.integer("edge_slots" + suffix);
  const Fault bad_indptr = item.fault(
      {"indptr holds {value} out of order; it must rise from 0 to at most len(indices), {limit}",
       "", entries});
  const Fault bad_neighbor = item.fault(
      {"indices holds {value} inside a row; neighbors must be in [0, {limit}) (from_csr takes "
       "num_nodes for a bipartite graph)",
       "", neighbors});
  const Fault bad_edge_id = item.fault(
      {"edge_ids holds {value} inside a row; edge ids must be in [0, {limit}) (from_csr takes "
       "max_edges for a larger range)",
       "", edge_ids});
  return {indptr,          indices,      item.in_ids("edge_ids" + suffix),
          indptr.size - 1, neighbors,    edge_ids,
          bad_indptr,      bad_neighbor, bad_edge_id};
}

inline PairKey pair_key(int64_t firsts, int64_t seconds) {
  const PairKey key(firsts, seconds);
  if (key.bits > 63) throw BadArgument("a pair of node ids must fit in 63 bits; relabel the nodes");
  return key;
}

}  // namespace jg
