// Sets of ids, as lists and as masks.

#include "ops/call.h"
#include "relabeler.h"

namespace jg {
namespace {

// From a list to a mask.
template <class Id>
void mark_ids(Executor& ex, Item& item) {
  const Span<const Id> ids = item.in<Id>("ids");
  const Span<bool> mask = item.out<bool>("mask");
  const IdSpace space = item.id_space(item.call.text("argument"), mask.size);
  fill(ex, mask.data, mask.size, false);
  ex.for_each(
      ids.size,
      [=] JG_DEVICE(int64_t i) {
        constexpr int kAhead = 32;
        if (i + kAhead < ids.size) prefetch(mask.data + (ids[i + kAhead] & low_bits(48)));
        if (space.real(ids[i])) atomic_store(&mask[ids[i]], true);
      },
      fill_alone(ex, ids.size, mask.size) ? 0 : 2);
}

// From a mask to an ascending list, and each id's place in it. The list must have room for all.
template <class Id>
void list_marked(Executor& ex, Item& item) {
  const Span<const bool> mask = item.in<bool>("mask");
  const Span<Id> ids = item.out<Id>("ids"), places = item.out<Id>("places");
  fill(ex, ids.data, ids.size, static_cast<Id>(mask.size));
  fill(ex, places.data, places.size, static_cast<Id>(ids.size));
  ex.compact(
      mask.size, [=] JG_DEVICE(int64_t id) { return mask[id]; },
      [=] JG_DEVICE(int64_t id, int64_t place) {
        if (place < ids.size) ids[place] = static_cast<Id>(id), places[id] = static_cast<Id>(place);
      },
      [] JG_DEVICE(int64_t) {});
}

template <class Id>
void unique_ids(Executor& ex, Item& item) {
  const IdSpace space = item.id_space(item.call.text("argument"), item.call.integer("size"));
  const Span<const Id> ids = item.in<Id>("ids");
  const Span<Id> distinct = item.out<Id>("indices"), inverse = item.out<Id>("inverse");
  Id* count = item.out<Id>("count").data;
  int64_t* zero = ex.scratch<int64_t>(1);
  fill(ex, zero, 1, 0);
  ex.for_each(ids.size,
              [=] JG_DEVICE(int64_t i) { inverse[i] = space.real(ids[i]) ? ids[i] : -1; });
  Relabeler<Id> relabeler(ex, space.size, ids.size);
  const int64_t* found = relabeler.extend(inverse.data, {zero, ids.size}, distinct, zero);
  once(ex, [=] JG_DEVICE() { *count = static_cast<Id>(*found); });
  for_each_unused(ex, Count(ids.size, found), ids.size,
                  [=] JG_DEVICE(int64_t i) { distinct[i] = static_cast<Id>(space.size); });
}

const Kernel mark("mark_ids", "ids", mark_ids<int32_t>, mark_ids<int64_t>);
const Kernel list("list_marked", "ids", list_marked<int32_t>, list_marked<int64_t>);
const Kernel unique("unique_ids", "ids", unique_ids<int32_t>, unique_ids<int64_t>);

}  // namespace
}  // namespace jg
