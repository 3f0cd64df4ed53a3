// Checks ids on behalf of an op that is otherwise written in JAX.

#include "executor.h"
#include "ops/call.h"

namespace jg {
namespace {

template <class Id>
void check_ids(Executor& ex, Item& item) {
  const IdSpace space = item.id_space(item.call.text("argument"), item.call.integer("size"));
  const Span<const Id> given = item.in<Id>("ids");
  const Span<Id> clean = item.out<Id>("ids");
  ex.for_each(given.size, [=] JG_DEVICE(int64_t i) {
    clean[i] = space.real(given[i]) ? given[i] : static_cast<Id>(space.size);
  });
}

const Kernel kernel("check_ids", "ids", check_ids<int32_t>, check_ids<int64_t>);

}  // namespace
}  // namespace jg
