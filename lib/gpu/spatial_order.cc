// The curve is that of the floats' exact binary expansions (Connor and Kumar, 2010). It needs no
// grid, so neither outliers nor dense spots make it coarser. It follows the first three axes.

#include "gpu/spatial_order.h"

#include "merge_sort.h"

namespace jg {
namespace {

// The place value of the highest binary digit in which a and b differ, or 0 if they are equal.
template <class T>
JG_INLINE int highest_difference(T a, T b) {
  using Bits = std::make_unsigned_t<BitsOf<T>>;
  constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  const Bits x = bit_cast<Bits>(a), y = bit_cast<Bits>(b);
  if (x == y) return 0;
  if (static_cast<BitsOf<T>>(x ^ y) < 0) return INT32_MAX;
  const int exponent = static_cast<int>(std::max<Bits>(x << 1, y << 1) >> (kFraction + 1));
  return std::max(exponent, 1) + std::min(bit_width(x ^ y), kFraction + 1);
}

template <class T>
struct CurvePoint {
  uint32_t group;  // Twice the cloud, plus one if absent.
  int32_t id;
  T x, y, z;

  JG_INLINE bool operator<(const CurvePoint& other) const {
    if (group != other.group) return group < other.group;
    const int in_x = highest_difference(x, other.x), in_y = highest_difference(y, other.y),
              in_z = highest_difference(z, other.z);
    if (in_z > in_x && in_z > in_y) return z < other.z;
    if (in_y > in_x) return y < other.y;
    return in_x ? x < other.x : id < other.id;
  }
};

}  // namespace

template <class T>
const int32_t* order_in_space(Executor& ex, const Clouds<T>& all) {
  const Clouds<T> clouds = all;
  const int64_t n = clouds.num_points, total = clouds.items * n;
  if (clouds.items * (clouds.segments + 1) > INT32_MAX) {
    throw std::length_error("the batch has too many clouds; split it");
  }
  int32_t* ids = ex.scratch<int32_t>(total);
  const auto scope = ex.scope();
  CurvePoint<T>* points = ex.scratch<CurvePoint<T>>(total);
  ex.for_each(total, [=] JG_DEVICE(int64_t i) {
    const int64_t item = i / n, id = i % n, segment = clouds.segment_of(item, id);
    const auto group = static_cast<uint32_t>(2 * (item * (clouds.segments + 1) + segment));
    points[i] = {group + 1, clouds.num_points, 0, 0, 0};
    if (segment == clouds.segments) return;
    const Cloud<T> cloud = clouds.cloud(item, segment);
    if (!cloud.present(id)) return;
    // Adding zero turns minus zero into zero.
    const auto axis = [&](int a) { return a < cloud.dims ? cloud.point(id)[a] + T{0} : T{0}; };
    points[i] = {group, static_cast<int32_t>(id), axis(0), axis(1), axis(2)};
  });
  if (total > 1) gpu::merge_sort(ex.stream, ex.arena, points, total);
  ex.for_each(total, [=] JG_DEVICE(int64_t i) { ids[i] = points[i].id; });
  return ids;
}

template const int32_t* order_in_space(Executor&, const Clouds<float>&);
template const int32_t* order_in_space(Executor&, const Clouds<double>&);

}  // namespace jg
