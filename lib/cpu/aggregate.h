// The step that vector/aggregate.cc defines, once for each width.
#pragma once

#include "ops/aggregate.h"

namespace jg {

template <int kBytes, class T>
void reduce_span_range(const ReductionJob<T>& job, int64_t item, int64_t begin, int64_t end);

}  // namespace jg
