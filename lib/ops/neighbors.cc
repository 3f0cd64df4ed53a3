// For each query, the first k points within a limit: by (distance, id) for kNN, and by id for
// PointNet++'s ball query (Qi et al., 2017). The result is a table, or the edges of a graph.

#include "ops/neighbors.h"

#include "ops/clouds.h"

namespace jg {
namespace {

int64_t own_items(const BatchMap& map) {
  int64_t items = 1;
  for (int run = 0; run < map.runs; ++run) items *= map.length[run];
  return items;
}

// Merges the successive items that share their clouds, so that these are indexed once.
template <class T>
Clouds<T> without_repeats(Clouds<T> clouds, const Call& call) {
  clouds.repeat = clouds.items;
  const BatchMap points = clouds.points.map, mask = clouds.mask.map;
  for (const BatchMap& map : {points, mask, call.in_ids("sizes").map}) {
    if (map.runs) clouds.repeat = std::min(clouds.repeat, map.step[0]);
  }
  clouds.items /= clouds.repeat;
  return clouds;
}

bool same_operand(Call& call, std::string_view first, std::string_view second) {
  const Buffer *a = nullptr, *b = nullptr;
  for (const Buffer& buffer : call.inputs()) {
    if (buffer.name == first) a = &buffer;
    if (buffer.name == second) b = &buffer;
  }
  if (!a || !b) return a == b;
  return a->data == b->data && a->width == b->width &&
         std::equal(a->dims.data, a->dims.data + a->dims.size, b->dims.data);
}

// A zero vector has no direction: it becomes NaN, and so absent.
template <class T>
T* unit_vectors(Executor& ex, const Clouds<T>& clouds) {
  const int64_t rows = own_items(clouds.points.map) * clouds.num_points, dims = clouds.dims;
  const T* points = clouds.points.first.data;
  T* units = ex.scratch<T>(rows * dims);
  ex.for_each(
      rows,
      [=] JG_DEVICE(int64_t row) {
        const T* point = points + row * dims;
        T* unit = units + row * dims;
        T largest = 0, sum = 0;  // Scaled first, so that no square overflows or vanishes.
        for (int axis = 0; axis < dims; ++axis) largest = std::max(largest, std::abs(point[axis]));
        for (int axis = 0; axis < dims; ++axis) unit[axis] = point[axis] / largest;
        for (int axis = 0; axis < dims; ++axis) sum += square(unit[axis]);
        const T length = std::sqrt(sum);
        for (int axis = 0; axis < dims; ++axis) unit[axis] /= length;
      },
      3 * dims);
  return units;
}

template <class T>
const Match<T>* read_limits(Executor& ex, Call& call, bool by_id, bool cosine) {
  const Batched<const T> radii = call.in<T>("radius");
  const Fault bad = call.fault(
      {"{argument} is {real}; it must be zero or more", by_id ? "radius" : "max_distance"});
  Match<T>* limits = ex.scratch<Match<T>>(call.items());
  ex.for_each(
      call.items(),
      [=] JG_DEVICE(int64_t item) {
        limits[item] = {kInfinity<T>, INT32_MAX};
        if (!radii.first.given) return;
        T radius = radii[item][0];
        if (!(radius >= 0)) bad.of(item).report_real(radius), radius = 0;
        limits[item] = {cosine ? 2 * std::abs(radius) : squared_limit(radius),
                        by_id ? INT32_MAX : 0};
      },
      20);
  return limits;
}

// Without "queries", the points are their own.
template <class T>
NeighborJob<T> read_job(Executor& ex, Call& call) {
  NeighborJob<T> job{};
  job.k = call.integer("k");
  job.by_id = call.flag("by_id"), job.cosine = call.flag("cosine");
  job.limits = read_limits<T>(ex, call, job.by_id, job.cosine);
  job.own_queries = !call.width("queries") || (same_operand(call, "points", "queries") &&
                                               same_operand(call, "mask", "query_mask") &&
                                               same_operand(call, "sizes", "query_sizes"));
  job.points = read_clouds<T>(ex, call);
  if (job.cosine) job.points.points.first.data = unit_vectors(ex, job.points);
  job.queries = job.points;
  if (!job.own_queries) {
    job.queries = read_clouds<T>(ex, call, "queries", "query_mask", "query_sizes");
    if (job.cosine) job.queries.points.first.data = unit_vectors(ex, job.queries);
  }
  job.points = without_repeats(job.points, call);
  return job;
}

template <class T>
void search(Executor& ex, const NeighborJob<T>& job) {
  fill(ex, job.counts, job.queries.items * job.queries.num_points, 0);
  const auto scope = ex.scope();
  if (job.k && job.points.num_points && job.queries.num_points && job.points.segments) {
    find_neighbors(ex, job);
  }
}

template <class T>
void neighbors(Executor& ex, Call& call) {
  NeighborJob<T> job = read_job<T>(ex, call);
  int32_t* indices = job.indices = call.out<int32_t>("indices").first.data;
  T* distances = job.distances = call.out<T>("distances").first.data;
  const int32_t* counts = job.counts = call.out<int32_t>("count").first.data;
  search(ex, job);
  const int64_t k = job.k;
  const int32_t padding = job.points.num_points;
  ex.for_each(
      job.queries.items * job.queries.num_points,
      [=] JG_DEVICE(int64_t row) {
        for (int64_t i = row * k + counts[row]; i < (row + 1) * k; ++i) {
          indices[i] = padding, distances[i] = kInfinity<T>;
        }
      },
      1 + k / 4);
}

template <class T>
void neighbor_graph(Executor& ex, Call& call) {
  NeighborJob<T> job = read_job<T>(ex, call);
  const int64_t n = job.queries.num_points, rows = job.queries.items * n, k = job.k;
  job.skip_self = !call.flag("loop");
  const int32_t* indices = job.indices = ex.scratch<int32_t>(rows * k);
  job.distances = ex.scratch<T>(rows * k);
  job.counts = ex.scratch<int32_t>(rows);
  search(ex, job);
  mark_present(ex, call, job.queries);

  const int64_t* starts = running_sums(ex, job.counts, rows);
  int32_t* senders = call.out<int32_t>("senders").first.data;
  int32_t* receivers = call.out<int32_t>("receivers").first.data;
  ex.for_each(
      rows,
      [=] JG_DEVICE(int64_t row) {
        // Edges fill their item from the front, and the slots that a row leaves, from the back.
        const int64_t id = row % n, first = row - id;
        const int64_t before = starts[row] - starts[first], count = starts[row + 1] - starts[row];
        const int64_t edge = first * k + before, spare = (first + n - id - 1) * k + before;
        for (int64_t i = 0; i < count; ++i) {
          senders[edge + i] = indices[row * k + i];
          receivers[edge + i] = static_cast<int32_t>(id);
        }
        for (int64_t i = count; i < k; ++i) {
          senders[spare + i] = receivers[spare + i] = static_cast<int32_t>(n);
        }
      },
      5 + k);
}

const Kernel table("neighbors", "points", neighbors<float>, neighbors<double>);
const Kernel graph("neighbor_graph", "points", neighbor_graph<float>, neighbor_graph<double>);

}  // namespace
}  // namespace jg
