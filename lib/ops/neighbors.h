// kNN and ball query: what the back ends' searches are given.
#pragma once

#include "core/match.h"
#include "executor.h"

namespace jg {

template <class T>
struct NeighborJob {
  Clouds<T> points, queries;  // Item i of the queries searches item `i / points.repeat`.
  const Match<T>* limits;     // One an item of the queries.
  int64_t k;
  bool own_queries;  // The queries are the points.
  bool by_id, skip_self, cosine;
  int32_t* indices;  // [items, queries, k]
  T* distances;
  int32_t* counts;  // Zero at first. A search leaves absent queries, and all padding, alone.

  // Between unit vectors, one minus the cosine is half the squared distance.
  JG_INLINE T distance(T squared) const { return cosine ? squared / 2 : std::sqrt(squared); }
};

// Each back end's step.
template <class T>
void find_neighbors(Executor& ex, const NeighborJob<T>& job);

}  // namespace jg
