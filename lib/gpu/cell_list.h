// Points by the cell that holds them, on their first three axes. Cells are hashed into as many
// buckets as there are points, so the grid has no bounds and empty space costs nothing.
#pragma once

#include "core/match.h"
#include "gpu/box3.h"
#include "gpu/cursors.h"
#include "ops/clouds.h"

namespace jg::gpu {

// kDims is the number of axes, or 0 if that is known only at run time.
template <class T, int kDims>
struct CellList {
  // A bucket's low bits are its cell's, so that the cells of a window this wide share none.
  static constexpr int kWindowBits = 2, kWindow = 1 << kWindowBits;

  struct alignas(16) Entry {
    Point3<T> point;
    uint32_t row;  // Among the points of all the items.
  };

  Entry* entries;
  T* further;  // [dims - 3][room], each entry's other axes.
  int64_t room;
  uint32_t* starts;      // Of each bucket, and behind them the number of entries.
  double* cells_a_unit;  // Of each cloud.
  int64_t segments;
  uint32_t bucket_mask;
  int any_dims;

  JG_INLINE int dims() const { return kDims ? kDims : any_dims; }
  JG_INLINE int64_t size() const { return starts[int64_t{bucket_mask} + 1]; }
  JG_INLINE int64_t number(const Cloud<T>& cloud) const {
    return cloud.item * segments + cloud.segment;
  }

  // At least how far apart, on one axis, two points can be whose distance is computed as `reach`.
  JG_INLINE static double widened(double reach) {
    using Limits = std::numeric_limits<T>;
    return reach * (1 + 8 * Limits::epsilon()) + 4 * std::sqrt(Limits::min());
  }

  // It never falls as `x` rises. Beyond the integers, each float is a cell.
  JG_INLINE static int64_t cell_of(T x, double scale) {
    const double place = x * scale;
    if (std::abs(place) < 0x1p62) return static_cast<int64_t>(round_down(place));
    const auto magnitude = bit_cast<int64_t>(std::abs(place));
    return place < 0 ? -magnitude : magnitude;
  }

  JG_INLINE uint32_t bucket_of(int64_t cloud, int64_t x, int64_t y, int64_t z) const {
    uint64_t block = cloud;
    for (const int64_t cell : {x, y, z})
      block = (block ^ block >> 32) * kGolden + (cell >> kWindowBits);
    const auto low = [](int64_t cell) { return static_cast<uint32_t>(cell) % kWindow; };
    // Small clouds all lie in the same few cells, so each has its own arrangement of a block.
    const uint32_t within =
        (low(x) + kWindow * (low(y) + kWindow * low(z))) ^ static_cast<uint32_t>(cloud);
    const int bits = kWindowBits * std::min(dims(), 3);
    return (static_cast<uint32_t>(mix64(block)) << bits ^ within) & bucket_mask;
  }

  JG_INLINE Entry entry_of(const Cloud<T>& cloud, int64_t id) const {
    return {Point3<T>::read(cloud.point(id), dims()),
            static_cast<uint32_t>(cloud.first_row() + id)};
  }
  JG_INLINE uint32_t* cursor_of(const Cloud<T>& cloud, int64_t id) const {
    const Point3<T> point = entry_of(cloud, id).point;
    const double scale = cells_a_unit[number(cloud)];
    return starts + 1 +
           bucket_of(number(cloud), cell_of(point.x, scale), cell_of(point.y, scale),
                     cell_of(point.z, scale));
  }

  // Calls `offer(match)` on all lanes, until it returns false, for at least the points of `cloud`
  // within `reach`. An idle lane has no match, and one beyond it may have too low a distance.
  template <class Offer>
  JG_DEVICE_INLINE void search(const Cloud<T>& cloud, const T* point, double reach,
                               Offer offer) const {
    const double scale = cells_a_unit[number(cloud)];
    const T apart = static_cast<T>(widened(reach));
    const Point3<T> from = Point3<T>::read(point, dims());
    const Stretch x = window(from.x, apart, scale),
                  y = dims() > 1 ? window(from.y, apart, scale) : Stretch{},
                  z = dims() > 2 ? window(from.z, apart, scale) : Stretch{};
    if (std::max(std::max(x.more, y.more), z.more) >= kWindow)
      return search_all(cloud, point, offer);
    const uint32_t wide = x.more + 1, deep = y.more + 1, cells = wide * deep * (z.more + 1);
    for (uint32_t nth = lane_index(); nth - lane_index() < cells; nth += kWarp) {
      const uint32_t bucket = bucket_of(number(cloud), x.first + nth % wide,
                                        y.first + nth / wide % deep, z.first + nth / wide / deep);
      const uint32_t begin = starts[bucket],
                     held = nth < cells ? starts[int64_t{bucket} + 1] - begin : 0;
      const Sums sums = warp_sums(held);
      const auto before = static_cast<uint32_t>(sums.before);
      // The buckets are laid end to end, and each lane finds the one that holds its place.
      const auto entry_at = [&](int64_t place) {
        int lane = 0;
#pragma unroll
        for (int step = kWarp / 2; step; step /= 2) {
          if (shuffle(before, lane + step) <= static_cast<uint32_t>(place)) lane += step;
        }
        const uint32_t at = shuffle(begin - before, lane) + static_cast<uint32_t>(place);
        return place < sums.total ? Placed{entries[at], at} : Placed{{{}, UINT32_MAX}, 0};
      };
      Placed next = entry_at(lane_index());
      for (int64_t done = kWarp; done - kWarp < sums.total; done += kWarp) {
        const Placed own = next;
        if (done < sums.total) next = entry_at(done + lane_index());
        if (!offer(measure(cloud, own.entry, point, further + own.at, room, square(apart)))) return;
      }
    }
  }

 private:
  struct Placed {
    Entry entry;
    uint32_t at;
  };
  struct Stretch {
    int64_t first = 0;
    uint32_t more = 0;
  };

  // An end that was rounded outwards is drawn in, or a gap between floats could span many cells.
  JG_INLINE static Stretch window(T x, T apart, double scale) {
    constexpr T kMost = std::numeric_limits<T>::max();
    T low = most_of(x - apart, -kMost), high = least_of(x + apart, kMost);
    if (x - low > apart) low = std::nextafter(low, x);
    if (high - x > apart) high = std::nextafter(high, x);
    const int64_t first = cell_of(low, scale);
    const uint64_t more = static_cast<uint64_t>(cell_of(high, scale)) - first;
    return {first, static_cast<uint32_t>(std::min<uint64_t>(more, int{kWindow}))};
  }

  // The axes from the fourth on are `stride` apart. A sum that passes `most` is left unfinished.
  JG_INLINE Match<T> measure(const Cloud<T>& cloud, Entry entry, const T* point, const T* others,
                             int64_t stride, T most) const {
    const uint32_t nth = entry.row - static_cast<uint32_t>(cloud.place());
    if (nth >= static_cast<uint32_t>(cloud.size())) return no_match<T>();
    Match<T> match{entry.point.squared_to(Point3<T>::read(point, dims())),
                   static_cast<int32_t>(cloud.begin + nth)};
    for (int first = 3; first < dims() && match.squared <= most; first += 8) {
      for (int x = first; x < std::min(first + 8, dims()); ++x)
        match.squared += square(others[(x - 3) * stride] - point[x]);
    }
    return match;
  }

  // For a point so far out that its rounding error spans cells.
  template <class Offer>
  JG_DEVICE_INLINE void search_all(const Cloud<T>& cloud, const T* point, Offer offer) const {
    for (int64_t id = cloud.begin + lane_index(); id - lane_index() < cloud.end; id += kWarp) {
      const Match<T> match = cloud.holds(id) ? measure(cloud, entry_of(cloud, id), point,
                                                       cloud.point(id) + 3, 1, kInfinity<T>)
                                             : no_match<T>();
      if (!offer(match)) return;
    }
  }
};

// Searches will reach about as far as `reach(cloud)`. A bucket's points are in no fixed order.
template <int kDims, class T, class Reach>
CellList<T, kDims> list_cells(Executor& ex, const Clouds<T>& all, Reach reach) {
  using Cells = CellList<T, kDims>;
  const Clouds<T> clouds = all;
  const int64_t rows = clouds.items * clouds.num_points;
  if (rows >= UINT32_MAX) throw std::length_error("the batch has over 4 billion points; split it");
  const int64_t buckets = int64_t{1} << std::max(bits_for(rows), 3 * Cells::kWindowBits);
  const Cells cells{ex.scratch<typename Cells::Entry>(rows),
                    ex.scratch<T>(rows * std::max(clouds.dims - 3, 0)),
                    rows,
                    ex.scratch<uint32_t>(buckets + 1),
                    ex.scratch<double>(clouds.size()),
                    clouds.segments,
                    static_cast<uint32_t>(buckets - 1),
                    clouds.dims};
  ex.for_each(std::max(buckets + 1, clouds.size()), [=] JG_DEVICE(int64_t i) {
    if (i <= buckets) cells.starts[i] = 0;
    if (i >= clouds.size()) return;
    const double side = Cells::widened(reach(clouds[i]));
    cells.cells_a_unit[i] = side > 0 ? 1 / side : 0;
  });
  for_each_point(ex, clouds, [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t) {
    if (cloud.holds(id)) atomic_add(cells.cursor_of(cloud, id), 1);
  });
  counts_to_cursors(ex, cells.starts + 1, buckets);  // Each ends up at the next bucket's start.
  for_each_point(ex, clouds, [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t) {
    if (!cloud.holds(id)) return;
    const uint32_t at = atomic_add(cells.cursor_of(cloud, id), 1);
    cells.entries[at] = cells.entry_of(cloud, id);
    for (int x = 3; x < cells.dims(); ++x) cells.further[(x - 3) * rows + at] = cloud.point(id)[x];
  });
  return cells;
}

}  // namespace jg::gpu
