// Checked views of the two graph layouts. Whatever the arrays hold, what these return is in range.
#pragma once

#include "core/sorted.h"
#include "core/status.h"

namespace jg {

struct Edge {
  int64_t sender, receiver;
};

template <class Id>
struct EdgeList {
  const Id* senders;
  const Id* receivers;
  int64_t size;
  IdSpace sender_ids, receiver_ids;

  // False for padding, and for an edge with a bad id.
  JG_INLINE bool read(int64_t e, Edge& edge) const {
    edge = {senders[e], receivers[e]};
    const bool sender_is_real = sender_ids.real(edge.sender);
    return receiver_ids.real(edge.receiver) && sender_is_real;
  }
  // The same, but it reports nothing, so a loop over it can be vectorized.
  JG_INLINE bool real(int64_t e) const {
    using Unsigned = std::make_unsigned_t<Id>;
    return (Unsigned(senders[e]) < Unsigned(sender_ids.size)) &
           (Unsigned(receivers[e]) < Unsigned(receiver_ids.size));
  }

  EdgeList reversed() const { return {receivers, senders, size, receiver_ids, sender_ids}; }
};

// Two ids in one sort key that orders by the first, then the second.
struct PairKey {
  int second_bits, bits;

  PairKey(int64_t firsts, int64_t seconds)
      : second_bits(bits_for(seconds)), bits(bits_for(firsts) + second_bits) {}
  JG_INLINE uint64_t pack(uint64_t first, uint64_t second) const {
    return first << second_bits | second;
  }
  JG_INLINE int64_t first(uint64_t key) const { return key >> second_bits; }
  JG_INLINE int64_t second(uint64_t key) const { return key & ((uint64_t{1} << second_bits) - 1); }
};

// Sorts edges by (sender, receiver).
template <class Id>
struct EdgeKeys {
  EdgeList<Id> edges;
  PairKey key;

  JG_INLINE uint64_t operator()(int64_t e) const {
    Edge edge;
    return edges.read(e, edge) ? usual(e) : kNoKey;
  }
  JG_INLINE bool is_usual(int64_t e) const { return edges.real(e); }
  JG_INLINE uint64_t usual(int64_t e) const {
    return key.pack(edges.senders[e], edges.receivers[e]);
  }
};

struct Row {
  int64_t begin, degree;

  JG_INLINE int64_t end() const { return begin + degree; }
};

// An Adjacency. A position is an index into `indices`. Where several items of a batch share one,
// `item` says which of them a fault belongs to.
template <class Id>
struct Rows {
  Ids indptr;
  Span<const Id> indices;
  Ids edge_ids;
  int64_t num_rows, num_neighbors, num_edge_ids;
  Fault bad_indptr, bad_neighbor, bad_edge_id;

  // `node` must be below `num_rows`. A corrupt row reads as empty.
  JG_INLINE Row row(int64_t node, int64_t item = 0) const {
    const int64_t begin = indptr[node], end = indptr[node + 1];
    if (0 <= begin && begin <= end && end <= indices.size) [[likely]] {
      return {begin, end - begin};
    }
    bad_indptr.of(item).report_damage(in_range(begin, indices.size + 1) ? end : begin);
    return {0, 0};
  }
  // The rows of `node_of(i)` for i below n, and an empty one where that is not a row.
  template <class NodeOf>
  JG_INLINE void look_up(int64_t n, NodeOf node_of, Row* found) const {
    constexpr int kAhead = 16;
    for (int64_t i = 0; i < n; ++i) {
      if (i + kAhead < n) prefetch(indptr.address(node_of(i + kAhead) & low_bits(48)));
      const int64_t node = node_of(i);
      found[i] = in_range(node, num_rows) ? row(node) : Row{0, 0};
    }
  }
  JG_INLINE int64_t neighbor(int64_t position, int64_t item = 0) const {
    return checked(indices[position], num_neighbors, bad_neighbor, item);
  }
  JG_INLINE int64_t edge_id(int64_t position, int64_t item = 0) const {
    return checked(edge_ids.given ? edge_ids[position] : position, num_edge_ids, bad_edge_id, item);
  }
  JG_INLINE void prefetch_entry(int64_t position) const {
    prefetch(indices.data + position);
    if (edge_ids.given) prefetch(edge_ids.address(position));
  }

 private:
  JG_INLINE static int64_t checked(int64_t id, int64_t size, const Fault& fault, int64_t item) {
    if (in_range(id, size)) [[likely]] {
      return id;
    }
    fault.of(item).report_damage(id);
    return size;
  }
};

// Whether a row lists `node`.
template <class Id>
JG_INLINE bool row_holds(const Rows<Id>& rows, Row row, int64_t node, bool sorted) {
  const Id* first = rows.indices.data + row.begin;
  const Id wanted = static_cast<Id>(node);
  int64_t n = row.degree;
  if (!sorted) {
    Id found = 0;
    for (int64_t j = 0; j < n; ++j) found |= first[j] == wanted;
    return found;
  }
  // Which half holds it is unpredictable, so the search does not branch on that.
  for (; n > 1; n -= n / 2) first += (first[n / 2] <= wanted) * (n / 2);
  return n == 1 && *first == wanted;
}

}  // namespace jg
