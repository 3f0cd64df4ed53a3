// The steps that vector/ defines, once for each width. Call them through with_vector_width.
#pragma once

#include "ops/farthest_points.h"

namespace jg {

// Writes one cloud's picks, and returns how many there are.
template <int kBytes, class T>
int32_t pick_in_cloud(Executor& ex, const Cloud<T>& cloud, const StartRule& start, int32_t samples,
                      int32_t* picks);

}  // namespace jg
