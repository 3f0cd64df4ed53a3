// The order is a Hilbert curve through a grid, whose runs have half as many neighbors as a
// Z-curve's. Within a cell it is the Z-curve of the floats' exact binary expansions (Connor and
// Kumar, 2010), so neither outliers nor dense spots make it coarse. It follows the first three
// axes.

#include "gpu/spatial_order.h"

#include "gpu/box3.h"
#include "gpu/warps.h"
#include "merge_sort.h"

namespace jg {
namespace {

using namespace gpu;

constexpr int kGridBits = 16;

// Skilling's method (2004): each level turns the lower bits, and a Gray code orders the octants.
template <int kAxes>
JG_INLINE uint64_t place_on_curve(uint32_t (&cell)[3]) {
  uint64_t gray = 0;
#pragma unroll
  for (int bit = kGridBits - 1; bit >= 0; --bit) {
    const uint32_t lower = (1u << bit) - 1;
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      const bool set = cell[axis] >> bit & 1;
      const uint32_t swapped = set ? 0 : (cell[0] ^ cell[axis]) & lower;
      cell[0] ^= set ? lower : swapped, cell[axis] ^= swapped;
      gray = 2 * gray + set;
    }
  }
  for (int shift = 1; shift < 64; shift *= 2) gray ^= gray >> shift;
  return gray;
}

// Four times as wide as a sample of an item's points, which every warp takes alike. The sample
// leans to the front, where padding is not.
template <class T>
struct Grid {
  Point3<T> corner;
  T cells_a_unit;

  JG_DEVICE_INLINE static Grid around(const Cloud<T>& any) {
    const int64_t id = int64_t{any.padding} * square(lane_index()) / square(kWarp);
    Box3<T> box = Box3<T>::empty();
    if (any.present(id)) box.low = box.high = Point3<T>::read(any.point(id), any.dims);
    const auto [low, high] = box.of_warp();
    const T side = most_of(most_of(high.x - low.x, high.y - low.y), high.z - low.z);
    return {{low.x - side, low.y - side, low.z - side}, T{1 << kGridBits} / 4 / side};
  }

  JG_INLINE uint64_t key(Point3<T> point, int dims) const {
    const auto cell_of = [&](T offset) {
      const T cell = offset * cells_a_unit;
      return cell > 0 ? static_cast<uint32_t>(least_of(cell, T{(1 << kGridBits) - 1})) : 0;
    };
    uint32_t cell[3] = {cell_of(point.x - corner.x), cell_of(point.y - corner.y),
                        cell_of(point.z - corner.z)};
    return dims > 2 ? place_on_curve<3>(cell) : dims == 2 ? place_on_curve<2>(cell) : cell[0];
  }
};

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

struct alignas(16) CurvePoint {
  uint64_t key;    // kNoKey if absent.
  uint32_t group;  // Counts the clouds, and each item's points that are left over.
  uint32_t place;  // Among all the items.
};

template <class T>
struct AlongCurve {
  const Point3<T>* points;
  uint32_t last;  // A sort may also compare what lies beyond its items.

  JG_INLINE bool operator()(const CurvePoint& a, const CurvePoint& b) const {
    if (a.group != b.group) return a.group < b.group;
    if (a.key != b.key) return a.key < b.key;
    const Point3<T> p = points[std::min(a.place, last)], q = points[std::min(b.place, last)];
    const int in_x = highest_difference(p.x, q.x), in_y = highest_difference(p.y, q.y),
              in_z = highest_difference(p.z, q.z);
    if (in_z > in_x && in_z > in_y) return p.z < q.z;
    if (in_y > in_x) return p.y < q.y;
    return in_x ? p.x < q.x : a.place < b.place;
  }
};

}  // namespace

template <class T>
const int32_t* order_in_space(Executor& ex, const Clouds<T>& all) {
  const Clouds<T> clouds = all;
  const int64_t n = clouds.num_points, total = clouds.items * n, runs = divide_up(n, kWarp);
  if (std::max(clouds.items * (clouds.segments + 1), total) > UINT32_MAX) {
    throw std::length_error("the batch has over 4 billion clouds or points; split it");
  }
  int32_t* ids = ex.scratch<int32_t>(total);
  const auto scope = ex.scope();
  Point3<T>* points = ex.scratch<Point3<T>>(total);
  CurvePoint* curve = ex.scratch<CurvePoint>(total);
  for_each_by_warp(ex.stream, clouds.items * runs, [=] JG_DEVICE(int64_t run) {
    const int64_t item = run / runs, id = run % runs * kWarp + lane_index();
    const Cloud<T> first = clouds.cloud(item, 0);
    const Grid<T> grid = Grid<T>::around(first);
    if (id >= n) return;
    const int64_t segment = clouds.segment_of(item, id), place = item * n + id;
    const bool present = segment < clouds.segments && first.present(id);
    const auto point = present ? Point3<T>::read(first.point(id), first.dims) : Point3<T>{};
    points[place] = {point.x + 0, point.y + 0, point.z + 0};  // Turns minus zero into zero.
    curve[place] = {present ? grid.key(point, first.dims) : kNoKey,
                    static_cast<uint32_t>(item * (clouds.segments + 1) + segment),
                    static_cast<uint32_t>(place)};
  });
  const AlongCurve<T> order{points, static_cast<uint32_t>(total - 1)};
  if (total > 1) merge_sort(ex.stream, ex.arena, curve, total, order);
  ex.for_each(total, [=] JG_DEVICE(int64_t i) {
    ids[i] = static_cast<int32_t>(
        curve[i].key == kNoKey ? n : curve[i].place % static_cast<uint32_t>(n));
  });
  return ids;
}

template const int32_t* order_in_space(Executor&, const Clouds<float>&);
template const int32_t* order_in_space(Executor&, const Clouds<double>&);

}  // namespace jg
