// Radius graphs: what the back ends' searches are given. A search counts each receiver's pairs,
// has the rows placed, and then writes each row in order of (sender, shift).
#pragma once

#include "core/lattice.h"
#include "core/match.h"
#include "core/status.h"
#include "executor.h"

namespace jg {

struct PairTally {
  // Counting stops beyond this, since no graph could hold the pairs.
  static constexpr int64_t kMostPairs = INT32_MAX;

  int64_t items, num_points, max_edges;
  int64_t* counts;  // [items, num_points], zero at first.
  int64_t* totals;  // Of each item so far. Only large counts need be added.
  Fault too_small, too_many;
  int32_t* senders;  // [items, max_edges], with `shift_axes` shifts each.
  int32_t* receivers;
  int32_t* shifts;
  int shift_axes;

  // Returns whether to go on counting.
  JG_INLINE bool add(int64_t item, int64_t pairs) const {
    return atomic_add(totals + item, pairs) + pairs <= kMostPairs;
  }
  JG_INLINE bool given_up(int64_t item) const { return atomic_load(totals + item) > kMostPairs; }
};

struct PairRows {
  const int64_t* starts;  // Running sums of all the counts.
  const int64_t* kept;    // The edges of each item that fit.
  int64_t num_points, max_edges;

  struct Row {
    int64_t first, size;  // Among the edges of all the items.
  };

  JG_INLINE Row row(int64_t item, int64_t id) const {
    const int64_t* own = starts + item * num_points;
    const int64_t begin = std::min(own[id] - own[0], kept[item]);
    return {item * max_edges + begin, std::min(own[id + 1] - own[0], kept[item]) - begin};
  }
};

// Checks the capacity, and writes the padding.
PairRows place_rows(Executor& ex, const PairTally& tally);

// Wrapping rounds, so distances between wrapped points only sift the pairs: squares below `inner`
// are edges, those from `outer` on are not, and the few between are decided from the given points.
template <class T>
struct Sieve {
  T inner, outer;
  double reach;
};

template <class T>
struct PairJob {
  Clouds<T> given, wrapped;  // The same, without a cell.
  const T* radii;            // One an item, and the squared limits.
  const T* limits;
  bool loop;
  double* lattices;          // Null without a cell.
  const int32_t* wraps;      // [items, num_points, dims]
  const uint32_t* farthest;  // For each cloud, the complement of the most steps that a point took.
  PairTally tally;

  JG_INLINE int64_t number(const Cloud<T>& cloud) const {
    return cloud.item * given.segments + cloud.segment;
  }

  JG_INLINE Lattice lattice(const Cloud<T>& cloud) const {
    return {lattices + number(cloud) * Lattice::words(cloud.dims), cloud.dims};
  }

  // For receivers in a box of wrapped points.
  JG_INLINE Sieve<T> sieve(const Cloud<T>& cloud, const T* low, const T* high) const {
    const double radius = radii[cloud.item];
    if (!lattices) return {limits[cloud.item], limits[cloud.item], radius};
    using Limits = std::numeric_limits<T>;
    double size = lattice(cloud).extent() + (cloud.dims + 2) * radius;
    for (int x = 0; x < cloud.dims; ++x) size += std::max(std::abs(low[x]), std::abs(high[x]));
    const double margin = 4 * Limits::epsilon() * size + 4 * std::sqrt(Limits::min()) +
                          1e-14 * lattice(cloud).bulk() * (1.0 + ~farthest[number(cloud)]);
    return {square(static_cast<T>(std::max(radius - margin, 0.0))),
            square(static_cast<T>(radius + margin)), radius + margin};
  }

  // The shift between given points that an `image` of the wrapped ones stands for.
  template <int kDims>
  JG_INLINE void shift_between(const Cloud<T>& cloud, int64_t sender, int64_t receiver,
                               const int32_t* image, int32_t* shift) const {
    const int dims = kDims ? kDims : cloud.dims;
    const int32_t* own = wraps + cloud.first_row() * dims;
    for (int x = 0; x < dims; ++x) {
      shift[x] = image[x] - own[sender * dims + x] + own[receiver * dims + x];
    }
  }

  // Whether that pair is an edge.
  template <int kDims>
  JG_INLINE bool decide(const Cloud<T>& cloud, int64_t sender, int64_t receiver,
                        const int32_t* image) const {
    const int dims = cloud.dims;
    int32_t shift[kMostCellAxes];
    shift_between<kDims>(cloud, sender, receiver, image, shift);
    const T* points = given.points[cloud.item].data;
    return lattice(cloud).template squared_length<kDims>(
               points + sender * dims, points + receiver * dims, shift) < limits[cloud.item];
  }
};

// Each back end's step.
template <class T>
void find_pairs(Executor& ex, const PairJob<T>& job);

}  // namespace jg
