// Farthest point sampling on the GPU: a block for each cloud, and one barrier for each pick.
// A small cloud of up to three axes lives in registers. Any other is cut into compact leaves, and
// a pick visits only the leaves whose boxes are nearer to it than their farthest points are.

#include "ops/farthest_points.h"

#include "gpu/spatial_order.h"

namespace jg {
namespace {

using namespace gpu;

constexpr int kMostThreads = 512;  // Leaves each thread 128 registers.

// A picked or absent point has a negative distance.
template <class T>
struct Candidate {
  T distance;
  int32_t id;

  JG_INLINE static Candidate none() { return {-1, INT32_MAX}; }
  JG_INLINE void consider(Candidate other) {
    if (other.distance > distance || (other.distance == distance && other.id < id)) *this = other;
  }
};

// Word by word, on the hardware's integer reduction: floats of one sign order as their bits do.
template <class T>
JG_DEVICE_INLINE Candidate<T> warp_best(Candidate<T> own) {
  const BitsOf<T> bits = bit_cast<BitsOf<T>>(own.distance);
  BitsOf<T> most;
  if constexpr (sizeof(T) == 4) {
    most = warp_max(bits);
  } else {
    const int32_t high = warp_max(static_cast<int32_t>(bits >> 32));
    const int32_t low = bits >> 32 == high ? static_cast<int32_t>(bits) ^ INT32_MIN : INT32_MIN;
    most = int64_t{high} << 32 | static_cast<uint32_t>(warp_max(low) ^ INT32_MIN);
  }
  return {bit_cast<T>(most), -warp_max(bits == most ? -own.id : -INT32_MAX)};
}

template <class T>
struct WarpBests {
  Candidate<T> of[2][kWarp];
};

// Successive calls alternate `round`, so that none needs a second barrier.
template <class T>
JG_DEVICE_INLINE Candidate<T> block_best(Candidate<T> own, int round) {
  own = warp_best(own);
  Candidate<T>* bests = block_shared<WarpBests<T>>().of[round % 2];
  if (lane_index() == 0) bests[warp_index()] = own;
  sync_block();
  return warp_best(lane_index() < block_size() / kWarp ? bests[lane_index()] : own.none());
}

// Runs this block's cloud. `update(pick)` returns the best that the thread knows of afterwards.
template <class T, class Update>
JG_DEVICE_INLINE void pick_all(const FarthestPointJob<T>& job, const Cloud<T>& cloud,
                               Update update) {
  const StartRule rule = job.starts[block_index()];
  Candidate<double> start = Candidate<double>::none();
  for (int32_t id = cloud.begin + thread_index(); id < cloud.end; id += block_size()) {
    if (cloud.present(id)) start.consider({static_cast<double>(rule.score(id, cloud.begin)), id});
  }
  start = block_best(start, 1);
  Candidate<T> best{static_cast<T>(start.distance), start.id};
  int32_t* picks = job.indices + block_index() * job.samples;
  int32_t count = 0;
  while (count < job.samples && best.distance >= 0) {
    if (thread_index() == 0) picks[count] = best.id;
    best = block_best(update(best.id), count++);
  }
  for (int32_t i = count + thread_index(); i < job.samples; i += block_size()) {
    picks[i] = cloud.padding;
  }
  if (thread_index() == 0) job.counts[block_index()] = count;
}

template <class T>
struct InRegisters {
  static constexpr int kEach = 64 / sizeof(T), kMostPoints = kEach * kMostThreads;
  FarthestPointJob<T> job;

  JG_INLINE static bool takes(int64_t size, int dims) { return size <= kMostPoints && dims <= 3; }

  JG_DEVICE void operator()() const {
    const Cloud<T> cloud = job.clouds[block_index()];
    if (!takes(cloud.size(), cloud.dims)) return;
    // A missing axis is zero, which adds nothing to a distance.
    const auto axis = [&](int32_t id, int a) { return a < cloud.dims ? cloud.point(id)[a] : T{0}; };
    const int32_t first = cloud.begin + thread_index() * kEach;
    T x[kEach], y[kEach], z[kEach], nearest[kEach];
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      const bool present = first + j < cloud.end && cloud.present(first + j);
      x[j] = present ? axis(first + j, 0) : 0;
      y[j] = present ? axis(first + j, 1) : 0;
      z[j] = present ? axis(first + j, 2) : 0;
      nearest[j] = present ? kInfinity<T> : -1;
    }
    pick_all(job, cloud, [&](int32_t pick) {
      const T px = axis(pick, 0), py = axis(pick, 1), pz = axis(pick, 2);
      Candidate<T> best = Candidate<T>::none();
#pragma unroll
      for (int j = 0; j < kEach; ++j) {
        const T distance = square(x[j] - px) + square(y[j] - py) + square(z[j] - pz);
        nearest[j] = first + j == pick ? -1 : std::min(nearest[j], distance);
        if (nearest[j] > best.distance) best = {nearest[j], first + j};
      }
      return best;
    });
  }
};

// A warp owns every 16th leaf, so that the leaves around a pick spread over all the warps, and no
// leaf's state crosses between them. Each lane watches some of its warp's leaves.
template <class T>
struct InLeaves {
  static constexpr int kMostLeaves = 4 * kMostThreads, kWarps = kMostThreads / kWarp;
  FarthestPointJob<T> job;
  const int32_t* order;
  T* coordinates;  // For each cloud, [dims][size].
  T* nearest;
  T* boxes;  // For each cloud, [dims][low, high][slots].
  Candidate<T>* leaf_bests;

  // No cloud's leaves outnumber the difference of this between its end and its beginning.
  JG_INLINE static int64_t first_slot(int64_t place, int64_t cloud) {
    return place / kWarp + cloud;
  }

  JG_DEVICE void operator()() const {
    const Cloud<T> cloud = job.clouds[block_index()];
    if (InRegisters<T>::takes(cloud.size(), cloud.dims)) return;
    const int dims = cloud.dims, lane = lane_index(), warp = warp_index();
    const int64_t place = cloud.item * cloud.padding + cloud.begin;
    const int32_t size = cloud.size();
    const int32_t leaf_size = static_cast<int32_t>(divide_up(size, kMostLeaves * kWarp)) * kWarp;
    const int32_t leaves = size ? static_cast<int32_t>(divide_up(size, leaf_size)) : 0;
    // This warp's leaves are warp, warp + kWarps, ..., and their state lies together.
    const int32_t owned = leaves / kWarps + (warp < leaves % kWarps);
    const int32_t before = leaves / kWarps * warp + std::min(warp, leaves % kWarps);
    const int32_t* ids = order + place;
    T* values = coordinates + place * dims;
    T* distances = nearest + place;
    T* corners = boxes + first_slot(place, block_index()) * 2 * dims + before;
    Candidate<T>* bests = leaf_bests + first_slot(place, block_index()) + before;
    const auto for_points = [&](int32_t own, auto f) {
      const int64_t begin = int64_t{own * kWarps + warp} * leaf_size;
      const auto end = static_cast<int32_t>(std::min<int64_t>(begin + leaf_size, size));
      for (auto p = static_cast<int32_t>(begin) + lane; p < end; p += kWarp) f(p);
    };

    for (int32_t own = 0; own < owned; ++own) {
      for (int axis = 0; axis < dims; ++axis) {
        T low = kInfinity<T>, high = -kInfinity<T>;
        for_points(own, [&](int32_t p) {
          const bool present = ids[p] != cloud.padding;
          const T value = values[int64_t{axis} * size + p] =
              present ? cloud.point(ids[p])[axis] : 0;
          distances[p] = present ? kInfinity<T> : -1;
          if (present) low = std::min(low, value), high = std::max(high, value);
        });
        low = warp_reduce(low, [](T a, T b) { return a < b ? a : b; });
        high = warp_reduce(high, [](T a, T b) { return a > b ? a : b; });
        if (lane == own % kWarp) {
          corners[int64_t{2} * axis * leaves + own] = low;
          corners[(int64_t{2} * axis + 1) * leaves + own] = high;
        }
      }
    }

    bool fresh = true;
    pick_all(job, cloud, [&](int32_t pick) {
      const T* point = cloud.point(pick);
      Candidate<T> best = Candidate<T>::none();
      for (int32_t first = 0; first < owned; first += kWarp) {
        const int32_t own = first + lane;
        Candidate<T> watched = own < owned && !fresh ? bests[own] : Candidate<T>::none();
        T bound = 0;
        for (int axis = 0; axis < dims && own < owned; ++axis) {
          const T* low = corners + int64_t{2} * axis * leaves + own;
          bound += square(gap(point[axis], low[0], low[leaves]));
        }
        uint32_t stale =
            ballot(own < owned && (fresh || bound < watched.distance || watched.id == pick));
        while (stale) {
          const int watcher = bit_width(stale) - 1;
          stale ^= 1u << watcher;
          Candidate<T> found = Candidate<T>::none();
          for_points(first + watcher, [&](int32_t p) {
            T distance = 0;
            for (int axis = 0; axis < dims; ++axis) {
              distance += square(values[int64_t{axis} * size + p] - point[axis]);
            }
            distances[p] = distance = ids[p] == pick ? -1 : std::min(distances[p], distance);
            found.consider({distance, ids[p]});
          });
          found = warp_best(found);
          if (lane == watcher) bests[own] = watched = found;
        }
        best.consider(watched);
      }
      fresh = false;
      return best;
    });
  }
};

}  // namespace

template <class T>
void pick_farthest_points(Executor& ex, const FarthestPointJob<T>& job) {
  using Small = InRegisters<T>;
  const Clouds<T>& clouds = job.clouds;
  // With sizes, the host cannot tell which kind a cloud is. Each kernel skips the other's.
  if (Small::takes(clouds.starts ? 0 : clouds.num_points, clouds.dims)) {
    const int64_t warps =
        divide_up(std::clamp(clouds.num_points, 1, int{Small::kMostPoints}), Small::kEach * kWarp);
    launch<kMostThreads>(ex.stream, clouds.size(), static_cast<int>(warps) * kWarp, Small{job});
  }
  if (Small::takes(clouds.num_points, clouds.dims)) return;
  const int64_t total = clouds.items * clouds.num_points;
  const int64_t slots = InLeaves<T>::first_slot(total, clouds.size());
  launch<kMostThreads>(
      ex.stream, clouds.size(), kMostThreads,
      InLeaves<T>{job, order_in_space(ex, clouds), ex.scratch<T>(total * clouds.dims),
                  ex.scratch<T>(total), ex.scratch<T>(slots * 2 * clouds.dims),
                  ex.scratch<Candidate<T>>(slots)});
}

template void pick_farthest_points(Executor&, const FarthestPointJob<float>&);
template void pick_farthest_points(Executor&, const FarthestPointJob<double>&);

}  // namespace jg
