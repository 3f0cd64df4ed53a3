// The pairs within a radius on the GPU. A warp for each receiver searches the cells once for each
// image near it, and stashes its row in order. Once the rows are placed it copies that, or for a
// long row searches again.

#include "gpu/cell_list.h"
#include "gpu/heap.h"
#include "gpu/warps.h"
#include "ops/loops.h"
#include "ops/radius_graph.h"

namespace jg {
namespace {

using namespace gpu;

template <int kDims>
struct Pair {
  static constexpr int kAxes = kDims ? kDims : kMostCellAxes;
  int32_t sender;
  int32_t shift[kAxes];  // Zero beyond the axes in use.
};

struct BySenderAndShift {
  template <int kDims>
  JG_INLINE bool operator()(const Pair<kDims>& a, const Pair<kDims>& b) const {
    if (a.sender != b.sender) return a.sender < b.sender;
    for (int x = 0; x < a.kAxes; ++x) {
      if (a.shift[x] != b.shift[x]) return a.shift[x] < b.shift[x];
    }
    return false;
  }
};

template <int kDims>
struct PairRow {
  int32_t* senders;
  int32_t* shifts;
  int axes;

  JG_INLINE Pair<kDims> get(int64_t i) const {
    Pair<kDims> pair;
    pair.sender = senders[i];
    for (int x = 0; x < pair.kAxes; ++x) pair.shift[x] = x < axes ? shifts[i * axes + x] : 0;
    return pair;
  }
  JG_INLINE void set(int64_t i, int32_t sender, const int32_t* shift) const {
    senders[i] = sender;
    for (int x = 0; x < Pair<kDims>::kAxes; ++x) {
      if (x < axes) shifts[i * axes + x] = shift[x];
    }
  }
  JG_INLINE void set(int64_t i, const Pair<kDims>& pair) const { set(i, pair.sender, pair.shift); }
};

// A bitonic network in the form whose comparisons all rise, so that it takes any size.
template <int kDims>
JG_DEVICE_INLINE void sort_by_warp(PairRow<kDims> row, int64_t size) {
  for (int bits = 1; int64_t{1} << (bits - 1) < size; ++bits) {
    for (int bit = bits - 1; bit >= 0; --bit) {
      const int64_t step = int64_t{1} << bit, flip = bit == bits - 1 ? 2 * step - 1 : step;
      sync_warp();
      for (int64_t nth = lane_index();; nth += kWarp) {
        const int64_t i = 2 * nth - (nth & (step - 1)), j = i ^ flip;
        if (i >= size) break;
        if (j >= size || row.senders[i] < row.senders[j]) continue;
        const Pair<kDims> a = row.get(i), b = row.get(j);
        if (BySenderAndShift()(b, a)) row.set(i, b), row.set(j, a);
      }
    }
  }
  sync_warp();
}

JG_DEVICE_INLINE void copy_by_warp(const int32_t* from, int64_t size, int32_t* to) {
  constexpr int kAtOnce = 4;
  for (int64_t i = lane_index(); i < size; i += kAtOnce * kWarp) {
    int32_t words[kAtOnce] = {};
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      if (i + j * kWarp < size) words[j] = from[i + j * kWarp];
    }
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      if (i + j * kWarp < size) to[i + j * kWarp] = words[j];
    }
  }
}

template <class T, int kDims>
struct PairSearch {
  static constexpr int kAxes = Pair<kDims>::kAxes, kMostShared = 256;
  PairJob<T> job;
  CellList<T, kDims> cells;
  PairRow<kDims> stash;   // As large as the result.
  int64_t* stashed;       // How many pairs have asked for room there, and how many rows got none.
  int64_t* stash_begins;  // Of each point's row, or -1.
  uint32_t* unstashed;    // The points whose rows got none.

  struct SharedRows {
    alignas(16) int32_t senders[kWarpsInBlock][kMostShared];
    int32_t shifts[kWarpsInBlock][kMostShared * kAxes];
  };

  // Calls `f(lanes, sender, image)` on all lanes, until it returns false, where `lanes` are those
  // with an edge to the point `id`. Returns whether it searched several images.
  template <class F>
  JG_DEVICE_INLINE bool for_each_pair(const Cloud<T>& cloud, int32_t id, F f) const {
    const T* point = cloud.point(id);
    const Sieve<T> sieve = job.sieve(cloud, point, point);
    const auto search = [&](const T* from, const int32_t* image, bool home) {
      bool goes_on = true;
      cells.search(cloud, from, sieve.reach, [&](Match<T> match) {
        bool edge = match.squared < sieve.outer && (job.loop || !home || match.id != id);
        if (edge && !(match.squared < sieve.inner))
          edge = job.template decide<kDims>(cloud, match.id, id, image);
        const uint32_t lanes = ballot(edge);
        return goes_on = !lanes || f(lanes, match.id, image);
      });
      return goes_on;
    };
    if (!(sieve.outer > 0)) return false;
    if (!job.lattices) {
      const int32_t home[kAxes] = {};
      search(point, home, true);
      return false;
    }
    int images = 0;
    const Lattice lattice = job.lattice(cloud);
    lattice.for_each_image<kDims>(point, point, sieve.reach, [&](const int32_t* image) {
      T moved[kAxes];
      bool home = true;
      for (int x = 0; x < cells.dims(); ++x) {
        moved[x] = point[x] - static_cast<T>(lattice.offset<kDims>(image, x));
        home &= image[x] == 0;
      }
      ++images;
      return search(moved, image, home);
    });
    return images > 1;
  }

  JG_DEVICE_INLINE void count(int64_t place) const {
    constexpr int kReportEvery = 1024;
    if (place >= cells.size()) return;
    const auto n = static_cast<uint32_t>(job.wrapped.num_points), point = cells.entries[place].row;
    const int64_t item = point / n;
    const auto id = static_cast<int32_t>(point % n);
    if (ballot(job.tally.given_up(item))) return;
    const Cloud<T> cloud = job.wrapped.cloud_of(item, id);
    SharedRows& shared = block_shared<SharedRows>();
    const PairRow<kDims> found{shared.senders[warp_index()], shared.shifts[warp_index()],
                               stash.axes};
    int64_t count = 0, reported = 0;
    const bool may_repeat =
        for_each_pair(cloud, id, [&](uint32_t lanes, int32_t sender, const int32_t* image) {
          const int64_t slot = count + lanes_before(lanes);
          if (lanes >> lane_index() & 1 && slot < kMostShared) found.set(slot, sender, image);
          count += count_bits(lanes);
          if (count < reported + kReportEvery) return true;
          reported += kReportEvery;
          return !ballot(lane_index() == 0 && !job.tally.add(item, kReportEvery));
        });
    int64_t begin = -1;
    if (lane_index() == 0) {
      if (count <= kMostShared) begin = atomic_add(stashed, count);
      if (begin + count > job.tally.items * job.tally.max_edges) begin = -1;
      job.tally.counts[point] = count, stash_begins[point] = begin;
      if (begin < 0) unstashed[atomic_add(stashed + 1, 1)] = point;
    }
    begin = shuffle(begin, 0);
    if (begin >= 0) stash_in_order(cloud, id, found, static_cast<int>(count), may_repeat, begin);
  }

  // A pair's place is the number of those before it. Images of one sender order as their shifts do.
  JG_DEVICE_INLINE void stash_in_order(const Cloud<T>& cloud, int32_t id, PairRow<kDims> found,
                                       int count, bool may_repeat, int64_t begin) const {
    constexpr int kAtOnce = 4;
    const int padded = static_cast<int>(divide_up(count, kAtOnce)) * kAtOnce;
    if (count + lane_index() < padded) found.senders[count + lane_index()] = INT32_MAX;
    sync_warp();
    for (int i = lane_index(); i < count; i += kWarp) {
      const Pair<kDims> own = found.get(i);
      int before = 0, alike = 0;
      for (int j = 0; j < padded; j += kAtOnce) {
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k) before += found.senders[j + k] < own.sender;
      }
      for (int j = 0; may_repeat && j < padded; j += kAtOnce) {
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k) alike += found.senders[j + k] == own.sender;
      }
      for (int j = 0; alike > 1 && j < count; ++j) {
        before += found.senders[j] == own.sender && BySenderAndShift()(found.get(j), own);
      }
      stash.set(begin + before, shifted(cloud, own.sender, id, own.shift));
    }
    sync_warp();
  }

  JG_INLINE Pair<kDims> shifted(const Cloud<T>& cloud, int32_t sender, int32_t receiver,
                                const int32_t* image) const {
    Pair<kDims> pair{sender, {}};
    if (stash.axes) job.template shift_between<kDims>(cloud, sender, receiver, image, pair.shift);
    return pair;
  }

  // Apart from `search_again`, since its few registers let many more rows be under way.
  JG_DEVICE_INLINE void copy(int64_t point, const PairRows& rows) const {
    const auto n = static_cast<uint32_t>(job.wrapped.num_points),
               id = static_cast<uint32_t>(point) % n;
    const PairRows::Row row = rows.row(static_cast<uint32_t>(point) / n, id);
    if (row.size == 0) return;
    const int64_t begin = stash_begins[point], axes = stash.axes;
    for (int64_t i = lane_index(); i < row.size; i += kWarp)
      job.tally.receivers[row.first + i] = id;
    if (begin < 0) return;
    copy_by_warp(stash.senders + begin, row.size, job.tally.senders + row.first);
    copy_by_warp(stash.shifts + begin * axes, row.size * axes, job.tally.shifts + row.first * axes);
  }

  JG_DEVICE_INLINE void search_again(int64_t nth, const PairRows& rows) const {
    const int64_t n = job.wrapped.num_points, point = unstashed[nth], item = point / n;
    const auto id = static_cast<int32_t>(point % n);
    const PairRows::Row row = rows.row(item, id);
    if (row.size == 0) return;
    const PairRow<kDims> to{job.tally.senders + row.first,
                            job.tally.shifts + row.first * stash.axes, stash.axes};
    const Cloud<T> cloud = job.wrapped.cloud_of(item, id);
    const bool cut = row.size < job.tally.counts[item * n + id];
    int64_t size = 0;
    for_each_pair(cloud, id, [&](uint32_t lanes, int32_t sender, const int32_t* image) {
      const bool own = lanes >> lane_index() & 1;
      const Pair<kDims> pair = shifted(cloud, own ? sender : id, id, image);
      if (own && !cut) to.set(size + lanes_before(lanes), pair);
      // An item has at most one row that is cut, and the lanes take turns to keep its first pairs.
      for (uint32_t rest = cut ? lanes : 0; rest; rest &= rest - 1) {
        const int64_t held = std::min(size + lanes_before(lanes), row.size);
        if (lane_index() == lowest_lane(rest))
          Heap<PairRow<kDims>, BySenderAndShift>{to, row.size, held}.offer(pair);
        sync_warp();
      }
      size += count_bits(lanes);
      return true;
    });
    sort_by_warp(to, row.size);
  }
};

// How far a search reaches from a point in the cell, which may round twice as much as the origin.
template <class T>
struct UsualReach {
  PairJob<T> job;

  JG_INLINE double operator()(const Cloud<T>& cloud) const {
    const T origin[kMostCellAxes] = {};
    const double reach = job.sieve(cloud, origin, origin).reach;
    return job.lattices ? reach + (reach - job.radii[cloud.item]) : reach;
  }
};

template <int kDims, class T>
void search_pairs(Executor& ex, const PairJob<T>& job) {
  const PairTally& tally = job.tally;
  const int64_t points = tally.items * tally.num_points, room = tally.items * tally.max_edges;
  const PairSearch<T, kDims> search{
      job,
      list_cells<kDims>(ex, job.wrapped, UsualReach<T>{job}),
      {ex.scratch<int32_t>(room), ex.scratch<int32_t>(room * tally.shift_axes), tally.shift_axes},
      ex.scratch<int64_t>(2),
      ex.scratch<int64_t>(points),
      ex.scratch<uint32_t>(points)};
  fill(ex, search.stashed, 2, 0);
  for_each_by_warp(ex.stream, points, [=] JG_DEVICE(int64_t place) { search.count(place); });
  const PairRows rows = place_rows(ex, job.tally);
  for_each_by_warp(ex.stream, points, [=] JG_DEVICE(int64_t point) { search.copy(point, rows); });
  for_each_by_warp(ex.stream, Count(points, search.stashed + 1),
                   [=] JG_DEVICE(int64_t nth) { search.search_again(nth, rows); });
}

}  // namespace

template <class T>
void find_pairs(Executor& ex, const PairJob<T>& job) {
  (job.wrapped.dims == 3 ? search_pairs<3, T> : search_pairs<0, T>)(ex, job);
}

template void find_pairs(Executor&, const PairJob<float>&);
template void find_pairs(Executor&, const PairJob<double>&);

}  // namespace jg
