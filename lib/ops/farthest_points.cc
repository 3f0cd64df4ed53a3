// Exact farthest point sampling (Gonzalez, 1985): each pick is the point farthest from all earlier
// picks, and the lowest id among equals.

#include "ops/farthest_points.h"

#include "ops/clouds.h"

namespace jg {
namespace {

template <class T>
void farthest_points(Executor& ex, Call& call) {
  const Clouds<T> clouds = read_clouds<T>(ex, call);
  const BatchedIds wanted = call.in_ids("start");
  const Batched<const uint32_t> keys = call.in<uint32_t>("key");
  const Fault bad_id = call.fault(bad_id_message("start", clouds.num_points));
  const Fault wrong_cloud = call.fault(
      {"start holds {value}, which is outside its cloud; with sizes, ids index the concatenation",
       ""});

  StartRule* starts = ex.scratch<StartRule>(clouds.size());
  ex.for_each(
      clouds.size(),
      [=] JG_DEVICE(int64_t c) {
        const Cloud<T> cloud = clouds[c];
        const IdSpace ids{cloud.padding, bad_id.of(cloud.item)};
        int64_t id = wanted.first.given ? wanted[cloud.item][cloud.segment] : cloud.padding;
        if (!ids.real(id) || cloud.size() == 0) {
          id = -1;
        } else if (id < cloud.begin || id >= cloud.end) {
          wrong_cloud.of(cloud.item).report(id);
          id = -1;
        }
        starts[c] = {static_cast<int32_t>(id), keys.first.given,
                     Random::from_key(keys[cloud.item]).fork(cloud.segment)};
      },
      20);
  pick_farthest_points(
      ex, FarthestPointJob<T>{clouds, starts, static_cast<int32_t>(call.integer("num_samples")),
                              call.out<int32_t>("indices").first.data,
                              call.out<int32_t>("count").first.data});
}

const Kernel kernel("farthest_points", "points", farthest_points<float>, farthest_points<double>);

}  // namespace
}  // namespace jg
