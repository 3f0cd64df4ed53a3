// The pairs within a radius on the GPU. A warp for each receiver searches the tree once for each
// image near it, and stashes its row in order. Once the rows are placed it copies that, or for a
// long row searches again.

#include "gpu/box_tree.h"
#include "gpu/heap.h"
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

template <class T, int kDims>
struct PairSearch {
  static constexpr int kAxes = Pair<kDims>::kAxes, kMostShared = 256;
  PairJob<T> job;
  BoxTree<T, kDims> tree;
  PairRow<kDims> stash;   // As large as the result.
  int64_t* stashed;       // How many pairs have asked for room there.
  int64_t* stash_begins;  // Of each point's row, or -1.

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
    Match<T> limit{sieve.outer, 0};
    const auto search = [&](const T* from, const int32_t* image, bool home) {
      tree.template search<ByDistance>(cloud, from, limit, [&](Match<T> match) {
        bool edge = match.squared < sieve.outer && (job.loop || !home || match.id != id);
        if (edge && !(match.squared < sieve.inner))
          edge = job.template decide<kDims>(cloud, match.id, id, image);
        const uint32_t lanes = ballot(edge);
        if (lanes && !f(lanes, match.id, image)) limit.squared = 0;
      });
      return limit.squared > 0;
    };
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
      for (int x = 0; x < tree.dims(); ++x) {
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
    const int64_t n = job.wrapped.num_points, item = place / n;
    const int32_t id = tree.ids[place];
    if (ballot(id == n || job.tally.given_up(item))) return;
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
      job.tally.counts[item * n + id] = count, stash_begins[place] = begin;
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

  JG_DEVICE_INLINE void write(int64_t place, const PairRows& rows) const {
    const int64_t n = job.wrapped.num_points, item = place / n;
    const int32_t id = tree.ids[place];
    const PairRows::Row row = id < n ? rows.row(item, id) : PairRows::Row{0, 0};
    if (row.size == 0) return;
    const int axes = stash.axes;
    const PairRow<kDims> to{job.tally.senders + row.first, job.tally.shifts + row.first * axes,
                            axes};
    if (const int64_t begin = stash_begins[place]; begin >= 0) {
      for (int i = lane_index(); i < row.size; i += kWarp) to.senders[i] = stash.senders[begin + i];
      for (int i = lane_index(); i < row.size * axes; i += kWarp) {
        to.shifts[i] = stash.shifts[begin * axes + i];
      }
      return;
    }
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

template <int kDims, class T>
void search_pairs(Executor& ex, const PairJob<T>& job) {
  const PairTally& tally = job.tally;
  const int64_t places = tally.items * tally.num_points, room = tally.items * tally.max_edges;
  const PairSearch<T, kDims> search{
      job,
      build_tree<kDims>(ex, job.wrapped),
      {ex.scratch<int32_t>(room), ex.scratch<int32_t>(room * tally.shift_axes), tally.shift_axes},
      ex.scratch<int64_t>(1),
      ex.scratch<int64_t>(places)};
  fill(ex, search.stashed, 1, 0);
  for_each_by_warp(ex.stream, places, [=] JG_DEVICE(int64_t place) { search.count(place); });
  const PairRows rows = place_rows(ex, job.tally);
  for_each_by_warp(ex.stream, places, [=] JG_DEVICE(int64_t place) { search.write(place, rows); });
}

}  // namespace

template <class T>
void find_pairs(Executor& ex, const PairJob<T>& job) {
  (job.wrapped.dims == 3 ? search_pairs<3, T> : search_pairs<0, T>)(ex, job);
}

template void find_pairs(Executor&, const PairJob<float>&);
template void find_pairs(Executor&, const PairJob<double>&);

}  // namespace jg
