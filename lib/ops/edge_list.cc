// Checks the edges that a user supplies, and pads the masked ones.

#include "ops/call.h"
#include "ops/loops.h"

namespace jg {
namespace {

struct Side {
  Ids ids;
  Ids num_nodes;
  int64_t slots;
  Fault bad_count, bad_id;

  JG_INLINE int64_t size() const {
    return num_nodes.given ? std::clamp<int64_t>(num_nodes[0], 0, slots) : slots;
  }

  // An id equal to the number of nodes is refused even where that is also the padding id: it is
  // what a 1-based file holds.
  JG_INLINE bool real(int64_t id) const {
    if (in_range(id, size())) return true;
    if (id != slots || id == size()) bad_id.report(id);
    return false;
  }
};

Side read_side(Executor& ex, Item& item, const char* name, int nth) {
  const Span<bool> mask = item.out<bool>("node_mask", nth);
  const int64_t slots = item.call.integer(nth ? "receiver_slots" : "sender_slots");
  const Side side{
      item.in_ids(name), item.in_ids(nth ? "num_receivers" : "num_senders"), slots,
      item.fault({"num_nodes is {value}; it must be in [0, max_nodes], and max_nodes is {limit}",
                  "", slots}),
      item.fault({"{argument} holds {value}, which is not in [0, num_nodes); subtract 1 from "
                  "1-based ids, and mask unused edges with mask=",
                  name})};
  ex.for_each(std::max<int64_t>(mask.size, 1), [=] JG_DEVICE(int64_t v) {
    if (v < mask.size) mask[v] = v < side.size();
    if (v == 0 && side.num_nodes.given && side.num_nodes[0] != side.size()) {
      side.bad_count.report(side.num_nodes[0]);
      int32_t& needed = side.bad_count.status[kNeededNodes];
      needed = static_cast<int32_t>(std::clamp<int64_t>(side.num_nodes[0], needed, INT32_MAX));
    }
  });
  return side;
}

template <class Id>
void edge_list(Executor& ex, Item& item) {
  const Side from = read_side(ex, item, "senders", 0), to = read_side(ex, item, "receivers", 1);
  const Span<const bool> mask = item.in<bool>("mask");
  const Span<Id> senders = item.out<Id>("senders"), receivers = item.out<Id>("receivers");
  ex.for_each(senders.size, [=] JG_DEVICE(int64_t e) {
    const int64_t sender = from.ids[e], receiver = to.ids[e];
    const bool real = (!mask.given || mask[e]) && from.real(sender) + to.real(receiver) == 2;
    senders[e] = static_cast<Id>(real ? sender : from.slots);
    receivers[e] = static_cast<Id>(real ? receiver : to.slots);
  });
}

const Kernel kernel("edge_list", "senders", edge_list<int32_t>, edge_list<int64_t>);

}  // namespace
}  // namespace jg
