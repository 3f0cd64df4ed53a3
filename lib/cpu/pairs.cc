// The pairs within a radius on the CPU: one pass counts and stashes them, and another writes them.

#include "cpu/settings.h"
#include "cpu/uneven_tasks.h"
#include "cpu/vector_steps.h"
#include "ops/clouds.h"

namespace jg {

template <class T>
void find_pairs(Executor& ex, const PairJob<T>& job) {
  const Clouds<T>& clouds = job.wrapped;
  const int64_t room = clouds.items * job.tally.max_edges;
  const PairStash stash{ex.scratch<uint64_t>(room), room, ex.scratch<int64_t>(1),
                        ex.scratch<int64_t>(clouds.items * clouds.num_points),
                        ex.scratch<bool>(clouds.size())};
  *stash.used = 0;
  std::fill_n(stash.incomplete, clouds.size(), false);
  const auto size = [&](int64_t c) { return clouds[c].size(); };
  const auto pass = [&](const PairRows* rows) {
    for_each_uneven_task(
        ex, clouds.size(), 50 * int64_t{clouds.dims}, size, [&](Executor& own, int64_t c) {
          with_vector_width([&](auto bytes) { pair_cloud<bytes>(own, job, stash, rows, c); });
        });
  };
  pass(nullptr);
  const PairRows rows = place_rows(ex, job.tally);
  for_each_point(
      ex, clouds,
      [=, receivers = job.tally.receivers](const Cloud<T>& cloud, int32_t id, int64_t) {
        const PairRows::Row row = rows.row(cloud.item, id);
        std::fill_n(receivers + row.first, row.size, id);
      },
      4 + rows.max_edges / (rows.num_points + 1) / 2);
  pass(&rows);
}

template void find_pairs(Executor&, const PairJob<float>&);
template void find_pairs(Executor&, const PairJob<double>&);

}  // namespace jg
