// kNN and ball query in one cloud: chooses a search, and hands it runs of queries.

#include "cpu/vector/scan_search.h"
#include "cpu/vector/screened_search.h"
#include "cpu/vector/tree_search.h"
#include "cpu/vector_steps.h"

namespace jg {
JG_VECTOR_BEGIN

// The rows of one item of the queries.
template <class T>
struct Table {
  const NeighborJob<T>& job;
  int64_t first_row;

  JG_INLINE void expect(int32_t query) const {
    const int64_t first = (first_row + query) * job.k;
    for (int64_t i = first; i < first + lesser<int64_t>(job.k, 48); i += 16) {
      __builtin_prefetch(job.indices + i, 1), __builtin_prefetch(job.distances + i, 1);
    }
  }

  // To skip itself, a query finds one point more than it keeps.
  template <class List>
  JG_INLINE void write(int32_t query, const List& list) const {
    const int64_t row = first_row + query;
    const int64_t self =
        job.skip_self ? std::find(list.ids, list.ids + list.size, query) - list.ids : list.size;
    const int64_t count = lesser(list.size - (self < list.size), job.k);
    copy(list, 0, lesser(self, count), row * job.k);
    if (self < count) copy(list, self + 1, count - self, row * job.k + self);
    job.counts[row] = static_cast<int32_t>(count);
  }

  template <class List>
  JG_INLINE void copy(const List& list, int64_t from, int64_t count, int64_t to) const {
    const T* __restrict squared = list.squared + from;
    const auto* __restrict ids = list.ids + from;
    T* __restrict distances = job.distances + to;
    int32_t* __restrict indices = job.indices + to;
    for (int64_t i = 0; i < count; ++i) {
      indices[i] = static_cast<int32_t>(ids[i]), distances[i] = job.distance(squared[i]);
    }
  }
};

template <class Search, class T>
void answer_item(Executor& ex, const NeighborJob<T>& job, const Search& search,
                 const Cloud<T>& queries) {
  const PointList points = search.points();
  const PointList asking = job.own_queries ? points : search.in_order(ex, queries);
  const int32_t* ids = asking.ids;
  const int64_t count = asking.size, k = std::min(job.k + job.skip_self, points.size);
  const int64_t cost = 15 * k + search.query_cost();
  // Whole blocks of every search, unless so few queries would leave threads idle.
  const int64_t run =
      count < 48 * ex.threads() ? 16 : std::clamp<int64_t>(50000 / cost / 48, 1, 6) * 48;
  const Table<T> table{job, queries.first_row()};
  ex.for_each_task(divide_up(count, run), run * cost, [&](Executor& own, int64_t task) {
    search.answer(own, queries, ids + task * run, std::min(run, count - task * run), k,
                  job.limits[queries.item], table);
  });
}

template <class Search, class T>
void answer_items(Executor& ex, const NeighborJob<T>& job, const Cloud<T>& cloud,
                  const Search& search) {
  if (search.points().size == 0) return;
  const int64_t repeat = job.points.repeat;
  const int64_t cost = 300 * (1 + job.queries.num_points / job.queries.segments);
  ex.for_each_task(repeat, cost, [&](Executor& own, int64_t i) {
    answer_item(own, job, search, job.queries.cloud(cloud.item * repeat + i, cloud.segment));
  });
}

template <int kDims, class Order, class T>
void choose_search(Executor& ex, const NeighborJob<T>& job, const Cloud<T>& cloud) {
  // A ball query's scan needs no sort and may stop early, so it wins for longer.
  constexpr int kMostScanned = (kById<Order> ? 144 : 16) * kLanes<T>;
  const int64_t repeat = job.points.repeat;
  const int64_t queries = job.queries.cloud(cloud.item * repeat, cloud.segment).size() * repeat;
  if (cloud.size() > kMostScanned && queries > 4 * kLanes<T> &&
      boxes_prune(cloud.size(), cloud.dims)) {
    answer_items(ex, job, cloud, TreeSearch<T, kDims, Order>(ex, cloud));
  } else if (!kById<Order> &&
             ScreenedSearch<T>::pays(cloud.size(), queries, cloud.dims, job.k + job.skip_self)) {
    answer_items(ex, job, cloud, ScreenedSearch<T>(ex, cloud, queries));
  } else {
    answer_items(ex, job, cloud, ScanSearch<T, kDims, Order>(ex, cloud));
  }
}

JG_VECTOR_END

template <int kBytes, class T>
void search_cloud(Executor& ex, const NeighborJob<T>& job, int64_t c) {
  const Cloud<T> cloud = job.points[c];
  if (job.by_id) {
    (cloud.dims == 3 ? choose_search<3, ById, T> : choose_search<0, ById, T>)(ex, job, cloud);
  } else {
    (cloud.dims == 3 ? choose_search<3, ByDistance, T> : choose_search<0, ByDistance, T>)(ex, job,
                                                                                          cloud);
  }
}

template void search_cloud<JG_VECTOR_BYTES>(Executor&, const NeighborJob<float>&, int64_t);
template void search_cloud<JG_VECTOR_BYTES>(Executor&, const NeighborJob<double>&, int64_t);

}  // namespace jg
