// Raises on behalf of an op that is written in JAX, and works out its own conditions.

#include "executor.h"
#include "ops/call.h"

namespace jg {
namespace {

void require(Executor& ex, Item& item) {
  const Fault fault = item.fault({"{argument}", item.call.text("message")});
  const Span<const bool> holds = item.in<bool>("holds");
  const Span<bool> held = item.out<bool>("holds");
  const Ids values = item.in_ids("values");
  ex.for_each(holds.size, [=] JG_DEVICE(int64_t i) {
    held[i] = holds[i];
    if (!holds[i]) fault.report(values[i]);
  });
}

const Kernel kernel("require", "values", require, require);

}  // namespace
}  // namespace jg
