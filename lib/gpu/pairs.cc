// The pairs within a radius on the GPU. A thread for each receiver walks the tree once for each
// image near it: first to count, and then to fill its row, which it sorts in place.

#include "gpu/box_tree.h"
#include "gpu/heap.h"
#include "ops/radius_graph.h"

namespace jg {
namespace {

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
  JG_INLINE void set(int64_t i, const Pair<kDims>& pair) const {
    senders[i] = pair.sender;
    for (int x = 0; x < pair.kAxes; ++x) {
      if (x < axes) shifts[i * axes + x] = pair.shift[x];
    }
  }
};

template <class T, int kDims>
struct PairSearch {
  PairJob<T> job;
  BoxTree<T, kDims> tree;

  // Calls `f(pair)` for each edge to the point at `place`, until it returns false.
  template <class F>
  JG_INLINE void for_each_pair(int64_t place, F f) const {
    const int32_t id = tree.ids[place];
    const Cloud<T> cloud = job.wrapped.cloud_of(place / job.wrapped.num_points, id);
    const T* point = tree.coordinates + place * tree.dims();
    const Sieve<T> sieve = job.sieve(cloud, point, point);
    Match<T> limit{sieve.outer, 0};
    if (!job.lattices) {
      tree.template search<ByDistance>(cloud, point, limit, [&](Match<T> match) {
        if ((job.loop || match.id != id) && !f(Pair<kDims>{match.id, {}})) limit.squared = 0;
      });
      return;
    }
    const Lattice lattice = job.lattice(cloud);
    lattice.for_each_image<kDims>(point, point, sieve.reach, [&](const int32_t* image) {
      T moved[Pair<kDims>::kAxes];
      bool home = true;
      for (int x = 0; x < tree.dims(); ++x) {
        moved[x] = point[x] - static_cast<T>(lattice.offset<kDims>(image, x));
        home &= image[x] == 0;
      }
      tree.template search<ByDistance>(cloud, moved, limit, [&](Match<T> match) {
        if (home && match.id == id && !job.loop) return;
        if (!(match.squared < sieve.inner) &&
            !job.template decide<kDims>(cloud, match.id, id, image))
          return;
        Pair<kDims> pair{match.id, {}};
        job.template shift_between<kDims>(cloud, match.id, id, image, pair.shift);
        if (!f(pair)) limit.squared = 0;
      });
      return limit.squared > 0;
    });
  }
};

template <int kDims, class T>
void search_pairs(Executor& ex, const PairJob<T>& job) {
  constexpr int kReportEvery = 1024;
  const PairSearch<T, kDims> search{job, build_tree<kDims>(ex, job.wrapped)};
  const int64_t n = job.wrapped.num_points, total = job.wrapped.items * n;
  ex.for_each(total, [=] JG_HD(int64_t place) {
    const PairTally& tally = search.job.tally;
    const int64_t item = place / n, id = search.tree.ids[place];
    if (id == n || tally.given_up(item)) return;
    int64_t count = 0;
    search.for_each_pair(place, [&](const Pair<kDims>&) {
      return ++count % kReportEvery || tally.add(item, kReportEvery);
    });
    tally.counts[item * n + id] = count;
  });
  const PairRows rows = place_rows(ex, job.tally);
  ex.for_each(total, [=] JG_HD(int64_t place) {
    const PairTally& tally = search.job.tally;
    const int64_t id = search.tree.ids[place];
    const PairRows::Row row = id < n ? rows.row(place / n, id) : PairRows::Row{0, 0};
    if (row.size == 0) return;
    Heap<PairRow<kDims>, BySenderAndShift> heap{
        {tally.senders + row.first, tally.shifts + row.first * tally.shift_axes, tally.shift_axes},
        row.size};
    search.for_each_pair(place, [&](const Pair<kDims>& pair) { return heap.offer(pair), true; });
    heap.sort();
  });
}

}  // namespace

template <class T>
void find_pairs(Executor& ex, const PairJob<T>& job) {
  (job.wrapped.dims == 3 ? search_pairs<3, T> : search_pairs<0, T>)(ex, job);
}

template void find_pairs(Executor&, const PairJob<float>&);
template void find_pairs(Executor&, const PairJob<double>&);

}  // namespace jg
