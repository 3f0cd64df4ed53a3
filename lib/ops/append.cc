// Adds nodes, edges or whole graphs behind the last real node and edge.

#include "ops/loops.h"
#include "ops/operands.h"
#include "ops/packed_edges.h"

namespace jg {
namespace {

// The number of slots up to the last that `is_real`, stored as its distance from `size`.
struct Extent {
  int64_t size;
  uint64_t* behind;

  JG_INLINE int64_t get() const { return size - static_cast<int64_t>(*behind); }
};

template <class IsReal>
Extent find_extent(Executor& ex, int64_t size, IsReal is_real) {
  uint64_t* behind = ex.scratch<uint64_t>(1);
  fill(ex, behind, 1, size);
  ex.for_each_range(size, [=] JG_DEVICE(int64_t from, int64_t to) {
    for (auto i = static_cast<uint64_t>(from); i < std::min<uint64_t>(to, atomic_load(behind));
         ++i) {
      // Only the end of a run bids, or all of a GPU's threads would queue for one word.
      const int64_t slot = size - 1 - static_cast<int64_t>(i);
      if (is_real(slot) && (i == 0 || !is_real(slot + 1))) atomic_min(behind, i);
    }
  });
  return {size, behind};
}

// What earlier calls lost for lack of room stays in the need, so that after a loop of them the
// status gives the capacity for the whole loop.
JG_INLINE int64_t fit_growth(Capacity capacity, StatusWord word, const int32_t* earlier,
                             int64_t old_size, int64_t needed) {
  int32_t* status = capacity.fault.status;
  const int64_t fitted = capacity.fit(needed, word);
  const int64_t lost = std::max<int64_t>(earlier[word] - old_size, 0);
  status[word] = static_cast<int32_t>(std::min<int64_t>(needed + lost, INT32_MAX));
  const StatusWord other = word == kNeededNodes ? kNeededEdges : kNeededNodes;
  status[other] = earlier[other];
  return fitted;
}

void append_nodes(Executor& ex, Item& item) {
  const Span<const bool> old_mask = item.in<bool>("node_mask");
  const Span<bool> mask = item.out<bool>("node_mask");
  const Ids count = item.in_ids("count");
  const int64_t old_slots = item.call.integer("old_slots");  // Of the larger side.
  const int32_t* earlier = item.in<int32_t>("status").data;
  const Fault negative = item.fault({"count is {value}; use remove_nodes to take nodes away", ""});
  const Capacity capacity = item.capacity("max_nodes", mask.size);
  const Extent extent =
      find_extent(ex, old_mask.size, [=] JG_DEVICE(int64_t v) { return old_mask[v]; });
  int64_t* used = ex.scratch<int64_t>(1);
  once(ex, [=] JG_DEVICE() {
    if (count[0] < 0) negative.report(count[0]);
    const int64_t needed = extent.get() + std::clamp<int64_t>(count[0], 0, INT64_MAX / 2);
    *used = fit_growth(capacity, kNeededNodes, earlier, old_slots, needed);
  });
  ex.for_each_range(mask.size, [=] JG_DEVICE(int64_t begin, int64_t end) {
    const int64_t old = extent.get(), last = *used;
    for (int64_t v = begin; v < end; ++v) mask[v] = v < old ? old_mask[v] : v < last;
  });
}

struct NewEnds {
  Ids ids;
  IdSpace space;
  const bool* present;
  Fault absent;

  JG_INLINE bool real(int64_t i) const {
    if (!space.real(ids[i])) return false;
    if (!present[ids[i]]) absent.report(ids[i]);
    return present[ids[i]];
  }
};

NewEnds read_new_ends(Item& item, const char* argument, int nth, IdSpace space) {
  const Fault absent = item.fault(
      {"{argument} holds {value}, a node that the graph does not have; call add_nodes first",
       argument});
  return {item.in_ids("new_ends", nth), space, item.in<bool>("node_masks", nth).data, absent};
}

// A plain copy is vectorized. Only a range that holds more than real edges needs a second look.
template <class Id>
void copy_edges(Executor& ex, EdgeList<Id> from, int64_t size, Id* senders, Id* receivers) {
  using Unsigned = std::make_unsigned_t<Id>;
  const Id no_sender = static_cast<Id>(from.sender_ids.size);
  const Id no_receiver = static_cast<Id>(from.receiver_ids.size);
  ex.for_each_range(size, [=] JG_DEVICE(int64_t begin, int64_t end) {
    Unsigned last_sender = 0, last_receiver = 0;
    for (int64_t e = begin; e < end; ++e) {
      last_sender = std::max<Unsigned>(last_sender, senders[e] = from.senders[e]);
      last_receiver = std::max<Unsigned>(last_receiver, receivers[e] = from.receivers[e]);
    }
    if (last_sender < Unsigned(no_sender) && last_receiver < Unsigned(no_receiver)) return;
    for (int64_t e = begin; e < end; ++e) {
      Edge edge;
      if (!from.read(e, edge)) senders[e] = no_sender, receivers[e] = no_receiver;
    }
  });
}

template <class Id>
void append_edges(Executor& ex, Item& item) {
  const EdgeList<Id> old = read_edges<Id>(item);
  const NewEnds from = read_new_ends(item, "senders", 0, old.sender_ids);
  const NewEnds to = read_new_ends(item, "receivers", 1, old.receiver_ids);
  const Span<Id> senders = item.out<Id>("senders"), receivers = item.out<Id>("receivers");
  const int32_t* earlier = item.in<int32_t>("status").data;
  const Capacity capacity = item.capacity("max_edges", senders.size);
  const Edge padding{old.sender_ids.size, old.receiver_ids.size};
  const auto write = [=] JG_DEVICE(int64_t e, Edge edge) {
    senders[e] = static_cast<Id>(edge.sender);
    receivers[e] = static_cast<Id>(edge.receiver);
  };
  const Extent extent = find_extent(ex, old.size, [=] JG_DEVICE(int64_t e) {
    Edge edge;
    return old.read(e, edge);
  });
  const int64_t copied = std::min(old.size, senders.size);
  copy_edges(ex, old, copied, senders.data, receivers.data);
  for_each_unused(ex, copied, senders.size, [=] JG_DEVICE(int64_t e) { write(e, padding); });
  ex.compact(
      from.ids.size, [=] JG_DEVICE(int64_t i) { return from.real(i) + to.real(i) == 2; },
      [=] JG_DEVICE(int64_t i, int64_t place) {
        if (extent.get() + place < senders.size)
          write(extent.get() + place, Edge{from.ids[i], to.ids[i]});
      },
      [=] JG_DEVICE(int64_t added) {
        fit_growth(capacity, kNeededEdges, earlier, old.size, extent.get() + added);
      });
}

// Lays one side's node masks end to end, and returns where each begins.
const int64_t* join_masks(Executor& ex, Item& item, const char* name, int graphs) {
  const Span<bool> joined = item.out<bool>(name);
  int64_t* starts = ex.scratch<int64_t>(graphs + 1);
  fill(ex, starts, 1, 0);
  fill(ex, joined.data, joined.size, false);
  for (int g = 0; g < graphs; ++g) {
    const Span<const bool> mask = item.in<bool>(name, g);
    const Extent extent = find_extent(ex, mask.size, [=] JG_DEVICE(int64_t v) { return mask[v]; });
    once(ex, [=] JG_DEVICE() { starts[g + 1] = starts[g] + extent.get(); });
    ex.for_each_range(mask.size, [=] JG_DEVICE(int64_t begin, int64_t end) {
      memcpy(joined.data + starts[g] + begin, mask.data + begin, end - begin);
    });
  }
  return starts;
}

template <class Id>
void join_graphs(Executor& ex, Item& item) {
  const int graphs = static_cast<int>(item.call.integer("graphs"));
  const bool bipartite = item.in<bool>("receiver_mask").given;
  const char* receiver_mask = bipartite ? "receiver_mask" : "sender_mask";
  const int64_t* first_sender = join_masks(ex, item, "sender_mask", graphs);
  const int64_t* first_receiver =
      bipartite ? join_masks(ex, item, receiver_mask, graphs) : first_sender;
  const Span<Id> senders = item.out<Id>("senders"), receivers = item.out<Id>("receivers");
  const Id no_sender = static_cast<Id>(item.out<bool>("sender_mask").size);
  const Id no_receiver = static_cast<Id>(item.out<bool>(receiver_mask).size);
  const Fault bad_id =
      item.fault({"an edge ends at {value}, outside its graph; use Graph.from_edges", ""});
  const Capacity capacity = item.capacity("max_edges", senders.size);
  int64_t* first_edge = ex.scratch<int64_t>(graphs + 1);
  fill(ex, first_edge, 1, 0);
  for (int g = 0; g < graphs; ++g) {
    const Span<const Id> own = item.in<Id>("senders", g);
    const IdSpace sender_ids{item.in<bool>("sender_mask", g).size, bad_id};
    const IdSpace receiver_ids{item.in<bool>(receiver_mask, g).size, bad_id};
    const EdgeList<Id> edges{own.data, item.in<Id>("receivers", g).data, own.size, sender_ids,
                             receiver_ids};
    const PackedEdges<Id> out{senders.data, receivers.data, {}, capacity, first_edge + g + 1};
    pack_edges<Id>(ex, {edges, nullptr, out, first_edge + g, first_sender + g, first_receiver + g});
  }
  for_each_unused(ex, Count(senders.size, first_edge + graphs), senders.size,
                  [=] JG_DEVICE(int64_t e) { senders[e] = no_sender, receivers[e] = no_receiver; });
}

const Kernel join("join_graphs", "senders", join_graphs<int32_t>, join_graphs<int64_t>);
const Kernel nodes("append_nodes", "count", append_nodes, append_nodes);
const Kernel edges("append_edges", "senders", append_edges<int32_t>, append_edges<int64_t>);

}  // namespace
}  // namespace jg
