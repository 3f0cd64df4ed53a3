// Lists the points of a cloud that are present.
#pragma once

#include "core/atomic.h"
#include "core/cloud.h"
#include "cpu/executor.h"

namespace jg {

struct PointList {
  static constexpr int kSpare = 64;  // Slots behind the ids, for filling up a leaf.
  int32_t* ids;
  int64_t size;
};

template <class T>
PointList list_present(Executor& ex, const Cloud<T> cloud) {
  int32_t* ids = ex.scratch<int32_t>(int64_t{cloud.size()} + PointList::kSpare);
  int all_finite = 1;
  ex.for_each_range(cloud.size(), [=, flag = &all_finite](int64_t begin, int64_t end) {
    const T* values = cloud.point(cloud.begin);
    int finite = 1;
    for (int64_t i = begin * cloud.dims; i < end * cloud.dims; ++i) finite &= values[i] * 0 == 0;
    if (!finite) atomic_store(flag, 0);
    for (int64_t i = begin; i < end; ++i) ids[i] = static_cast<int32_t>(cloud.begin + i);
  });
  int64_t size = cloud.size();
  if (all_finite && !cloud.mask) return {ids, size};
  ex.compact(
      size,
      [=](int64_t i) {
        return all_finite ? cloud.mask[cloud.begin + i] : cloud.present(cloud.begin + i);
      },
      [=](int64_t i, int64_t place) { ids[place] = static_cast<int32_t>(cloud.begin + i); },
      [&](int64_t kept) { size = kept; });
  return {ids, size};
}

}  // namespace jg
