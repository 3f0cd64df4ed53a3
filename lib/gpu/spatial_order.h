// Orders the points of every cloud along a space-filling curve, so that runs of them are compact.
#pragma once

#include "core/cloud.h"
#include "gpu/executor.h"

namespace jg {

// Returns `[items, num_points]` ids. Each cloud keeps its own range, with its absent points last,
// and written as padding. Equal points stay in order of id.
template <class T>
const int32_t* order_in_space(Executor& ex, const Clouds<T>& clouds);

}  // namespace jg
