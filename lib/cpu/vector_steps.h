// The point ops' steps in vector/, defined once for each width. Call them through
// with_vector_width.
#pragma once

#include "cpu/pair_stash.h"
#include "ops/farthest_points.h"
#include "ops/neighbors.h"
#include "ops/radius_graph.h"
#include "ops/voxel_grid.h"

namespace jg {

// Writes the picks and the count of a cloud, and perhaps of the next one too.
template <int kBytes, class T>
void pick_in_clouds(Executor& ex, const FarthestPointJob<T>& job, int64_t cloud, bool with_next);

// Answers all the queries of `job.points[cloud]`.
template <int kBytes, class T>
void search_cloud(Executor& ex, const NeighborJob<T>& job, int64_t cloud);

// Counts the pairs of one cloud, or once they have their `rows`, writes them.
template <int kBytes, class T>
void pair_cloud(Executor& ex, const PairJob<T>& job, const PairStash& stash, const PairRows* rows,
                int64_t cloud);

template <int kBytes, class T>
void number_cloud(Executor& ex, const VoxelJob<T>& job, int64_t cloud);

}  // namespace jg
