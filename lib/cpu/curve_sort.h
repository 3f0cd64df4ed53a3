// Sorts points by their places on a space-filling curve. Real clouds fill few of the curve's cells,
// so buckets are cut to hold equal numbers of points, and not by the top bits of the codes.
#pragma once

#include <array>

#include "cpu/executor.h"

namespace jg {

using Runs = std::vector<std::array<int64_t, 2>>;  // Beginnings and sizes.

// Sorts `ids`, which must rise, by about the top 22 bits in which nearby `codes` differ. Returns
// the runs, of more than about `grain`, that this could not tell apart.
Runs sort_along_curve(Executor& ex, const uint32_t* codes, int bits, int32_t* ids, int64_t n,
                      int64_t grain);

}  // namespace jg
