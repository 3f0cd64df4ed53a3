// All pairs of points within a radius. With a cell, the points are wrapped into it and each
// receiver searches the images near it, so no copies of the points are made and none can run out.

#include "ops/radius_graph.h"

#include "ops/clouds.h"

namespace jg {

PairRows place_rows(Executor& ex, const PairTally& all) {
  const PairTally tally = all;
  const int64_t n = tally.num_points, room = tally.max_edges;
  const int64_t* starts = running_sums(ex, tally.counts, tally.items * n);
  int64_t* kept = ex.scratch<int64_t>(tally.items);
  ex.for_each(tally.items, [=] JG_DEVICE(int64_t item) {
    const int64_t needed = starts[(item + 1) * n] - starts[item * n];
    if (needed <= PairTally::kMostPairs) {
      kept[item] = Capacity{room, tally.too_small.of(item)}.fit(needed, kNeededEdges);
    } else {
      const Capacity none{0, tally.too_many.of(item)};
      kept[item] = none.fit(PairTally::kMostPairs, kNeededEdges);
    }
  });
  const PairRows rows{starts, kept, n, room};
  ex.for_each_range(tally.items * room, [=] JG_DEVICE(int64_t edge, int64_t end) {
    while (edge < end) {
      const int64_t item = edge / room, first = item * room;
      edge = std::max(edge, std::min(end, first + kept[item]));
      const int64_t stop = std::min(end, first + room), axes = tally.shift_axes;
      for (int64_t i = edge * axes; i < stop * axes; ++i) tally.shifts[i] = 0;
      for (; edge < stop; ++edge) {
        tally.senders[edge] = tally.receivers[edge] = static_cast<int32_t>(n);
      }
    }
  });
  return rows;
}

namespace {

// A cloud with a bad cell, and a point too far from its cell, wrap to NaN, which is absent. A cell
// is bad only if it has points, since padding graphs have zero cells.
template <int kDims, class T>
void wrap_into_cells(Executor& ex, Call& call, PairJob<T>& whole) {
  const Fault not_finite =
      call.fault({"the cell of structure {value} has a periodic vector that is not finite", ""});
  const Fault singular = call.fault(
      {"the cell of structure {value} is singular: its periodic vectors are linearly dependent or "
       "zero; fix the cell, or set pbc false on the axes that are open",
       ""});
  const Fault too_many_images = call.fault(
      {"radius reaches {real} images of the cell, and at most {limit} are searched; check that "
       "radius and cell have the same unit, and that the cell is not nearly singular",
       "", static_cast<int64_t>(Lattice::kMostImages)});
  const Fault too_far = call.fault(
      {"point {value} lies more than {limit} cells away, too far for int32 shifts; wrap or mask it",
       "", static_cast<int64_t>(Lattice::kMostShift)});

  const int64_t clouds = whole.given.size(), dims = whole.given.dims;
  const int64_t values = whole.given.items * whole.given.num_points * dims;
  T* wrapped = ex.scratch<T>(values);
  int32_t* wraps = ex.scratch<int32_t>(values);
  uint32_t* farthest = ex.scratch<uint32_t>(clouds);
  Lattice::Problem* problems = ex.scratch<Lattice::Problem>(clouds);
  whole.lattices = ex.scratch<double>(clouds * Lattice::words(whole.given.dims));
  whole.wraps = wraps, whole.farthest = farthest;
  whole.wrapped.points = {{wrapped, whole.given.points.first.size, true},
                          call.out<int32_t>("status").map};

  const PairJob<T> job = whole;
  const Batched<const T> cells = call.in<T>("cell");
  const Batched<const bool> periodic = call.in<bool>("pbc");
  ex.for_each(
      clouds,
      [=] JG_DEVICE(int64_t c) {
        const Cloud<T> cloud = job.given[c];
        problems[c] = job.lattice(cloud).prepare(
            cells[cloud.item].data + cloud.segment * dims * dims,
            periodic[cloud.item].data + cloud.segment * dims, job.radii[cloud.item]);
        farthest[c] = ~0u;
      },
      400);
  for_each_point(
      ex, job.given,
      [=] JG_DEVICE(const Cloud<T>& cloud, int32_t id, int64_t row) {
        T* to = wrapped + row * dims;
        for (int x = 0; x < dims; ++x) to[x] = std::numeric_limits<T>::quiet_NaN();
        if (!cloud.holds(id)) return;
        const Lattice lattice = job.lattice(cloud);
        const Lattice::Problem problem = problems[job.number(cloud)];
        if (problem == Lattice::kTooManyImages) {
          return too_many_images.of(cloud.item).report_real(lattice.images());
        }
        if (problem != Lattice::kNone) {
          const Fault fault = problem == Lattice::kSingular ? singular : not_finite;
          return fault.of(cloud.item).report(cloud.segment);
        }
        const double steps = lattice.wrap<kDims>(cloud.point(id), to, wraps + row * dims);
        if (steps == kInfinity<double>) return too_far.of(cloud.item).report(id);
        const uint32_t mark = ~static_cast<uint32_t>(std::min(steps, 4e9));
        uint32_t* least = farthest + job.number(cloud);
        if (mark < atomic_load(least)) atomic_min(least, mark);
      },
      20);
}

template <class T>
void radius_graph(Executor& ex, Call& call) {
  const int64_t items = call.items();
  const Batched<const T> given_radii = call.in<T>("radius");
  const Fault bad_radius = call.fault({"radius is {real}; it must be zero or more", ""});
  T* radii = ex.scratch<T>(items);
  T* limits = ex.scratch<T>(items);
  int64_t* totals = ex.scratch<int64_t>(items);
  ex.for_each(
      items,
      [=] JG_DEVICE(int64_t item) {
        T radius = given_radii[item][0];
        if (!(radius >= 0)) bad_radius.of(item).report_real(radius), radius = 0;
        radii[item] = radius, limits[item] = squared_limit(radius), totals[item] = 0;
      },
      20);

  PairJob<T> job{};
  job.given = job.wrapped = read_clouds<T>(ex, call);
  job.radii = radii, job.limits = limits, job.loop = call.flag("loop");
  const bool periodic = call.width("cell") != 0;
  if (periodic)
    (job.given.dims == 3 ? wrap_into_cells<3, T> : wrap_into_cells<0, T>)(ex, call, job);

  const int64_t n = job.given.num_points, max_edges = call.dim("senders", 0);
  job.tally = {items,
               n,
               max_edges,
               ex.scratch<int64_t>(items * n),
               totals,
               call.fault(capacity_message("max_edges", max_edges)),
               call.fault({"more than {value} pairs lie within radius, too many for any max_edges; "
                           "make radius smaller",
                           ""}),
               call.out<int32_t>("senders").first.data,
               call.out<int32_t>("receivers").first.data,
               call.out<int32_t>("shifts").first.data,
               periodic ? job.given.dims : 0};
  fill(ex, job.tally.counts, items * n, 0);
  mark_present(ex, call, job.given);
  find_pairs(ex, job);
}

const Kernel kernel("radius_graph", "points", radius_graph<float>, radius_graph<double>);

}  // namespace
}  // namespace jg
