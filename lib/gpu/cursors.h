// The middle step of a counting sort.
#pragma once

#include "gpu/executor.h"

namespace jg::gpu {

// Replaces each count by the sum of the earlier ones, which is where its items begin.
inline void counts_to_cursors(Executor& ex, uint32_t* counts, int64_t size) {
  ex.scan(
      size, [=] JG_DEVICE(int64_t i) -> int64_t { return counts[i]; },
      [=] JG_DEVICE(int64_t i, int64_t before, int64_t) {
        counts[i] = static_cast<uint32_t>(before);
      },
      [] JG_DEVICE(int64_t) {});
}

}  // namespace jg::gpu
