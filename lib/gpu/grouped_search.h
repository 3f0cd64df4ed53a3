// kNN for many queries in a large 3-D cloud. A warp takes 32 queries that lie close together
// through the tree at once, and each lane keeps one query's matches. That shares the walk
// and the loads, which cost a lone query more than its distances do.
#pragma once

#include "gpu/box3.h"
#include "gpu/box_tree.h"
#include "gpu/lane_list.h"
#include "ops/neighbors.h"

namespace jg::gpu {

// A match has to fit a word, so it takes no doubles. `job.k` is at most kRoom.
template <int kRoom>
struct ByGroups {
  NeighborJob<float> job;
  BoxTree<float, 3> tree;
  const int32_t* order;  // Of the queries.

  JG_DEVICE_INLINE void operator()(int64_t group) const {
    const int64_t n = job.queries.num_points, each = divide_up(n, kWarp);
    const int64_t item = group / each, place = group % each * kWarp + lane_index();
    const auto id = static_cast<int32_t>(place < n ? order[item * n + place] : n);
    const Cloud<float> queries = job.queries.cloud_of(item, id);
    Memory& memory = block_shared<Memories>().of[warp_index()];
    Seeker own{{memory.stacks, static_cast<int>(job.k), word(job.limits[item])},
               job.skip_self ? id : -1};
    for (int x = 0; x < 3; ++x) own.point[x] = id < n ? queries.point(id)[x] : 0;
    // The group may reach across several clouds.
    for (uint32_t left = ballot(id < n), lanes; left; left &= ~lanes) {
      const int64_t segment = shuffle(queries.segment, lowest_lane(left));
      lanes = left & ballot(queries.segment == segment);
      own.takes_part = lanes >> lane_index() & 1;
      search(job.points.cloud(quotient(item, job.points.repeat), segment), lanes, own, memory.leaf);
    }
    own.list.settle(1);
    own.list.publish();
    write_rows(memory.stacks, item, id);
  }

 private:
  using List = LaneList<kRoom>;

  struct alignas(16) LeafPoint {
    Point3<float> point;
    int32_t id;
  };
  struct Memory {
    typename List::Stacks stacks;
    LeafPoint leaf[kWarp];
  };
  struct Memories {
    Memory of[kWarpsInBlock];
  };

  struct Seeker {
    List list;
    int32_t self;
    float point[3] = {};
    bool takes_part = false;

    JG_INLINE uint64_t limit() const { return takes_part ? list.highest() : 0; }
  };

  JG_INLINE static float squared(uint64_t word) {
    return bit_cast<float>(static_cast<uint32_t>(word >> 32));
  }

  // The walk goes outwards from a query in the middle, as far as a ball that holds all the others'.
  JG_DEVICE_INLINE void search(const Cloud<float>& cloud, uint32_t lanes, Seeker& own,
                               LeafPoint* leaf) const {
    constexpr float kRounding = 1 + 16 * std::numeric_limits<float>::epsilon(), kUnderflow = 1e-18f;
    const int middle =
        lowest_lane(lanes & ballot(2 * lanes_before(lanes) + 1 >= count_bits(lanes) - 1));
    float center[3];
    for (int x = 0; x < 3; ++x) center[x] = shuffle(own.point[x], middle);
    const Point3<float> from = Point3<float>::read(own.point, 3);
    const float apart = std::sqrt(from.squared_to(Point3<float>::read(center, 3))) + kUnderflow;
    Match<float> ball{kInfinity<float>, INT32_MAX};
    const auto shrink_ball = [&] {
      const float reach = own.limit() ? (apart + std::sqrt(squared(own.limit()))) * kRounding : 0;
      ball.squared = bit_cast<float>(warp_max(bit_cast<int32_t>(square(reach))));
    };
    shrink_ball();
    tree.template walk<ByDistance>(
        cloud, center, ball,
        [&](const float* box) {
          return ballot(word(tree.measure_box(box, own.point)) < own.limit());
        },
        [&](const float* column) {
          visit(cloud, column, own, leaf);
          shrink_ball();
        });
  }

  JG_DEVICE_INLINE void visit(const Cloud<float>& cloud, const float* column, Seeker& own,
                              LeafPoint* leaf) const {
    const int32_t id = tree.as_id(column[3 * kWarp]);
    const bool in_cloud = id >= cloud.begin && id < cloud.end;
    sync_warp();
    leaf[lane_index()] = {
        {in_cloud ? column[0] : no_match<float>().squared, column[kWarp], column[2 * kWarp]}, id};
    sync_warp();
    const Point3<float> from = Point3<float>::read(own.point, 3);
#pragma unroll 1
    for (const LeafPoint* batch = leaf; batch < leaf + kWarp; batch += List::kBatch) {
      const uint64_t limit = own.limit();
#pragma unroll
      for (int j = 0; j < List::kBatch; j += 4) {
        // A load could not pass the store of an offer.
        const LeafPoint some[] = {batch[j], batch[j + 1], batch[j + 2], batch[j + 3]};
#pragma unroll
        for (const LeafPoint& other : some) {
          const uint64_t match = word({other.point.squared_to(from), other.id});
          if (match < limit && other.id != own.self) own.list.offer(match);
        }
      }
      own.list.settle(List::kBatch);
    }
  }

  // The warp writes one row at a time, so that its stores are side by side.
  JG_DEVICE_INLINE void write_rows(const typename List::Stacks& lists, int64_t item,
                                   int32_t id) const {
    const uint64_t limit = word(job.limits[item]);
    for (uint32_t left = ballot(id < job.queries.num_points); left; left &= left - 1) {
      const int lane = lowest_lane(left);
      const int64_t row = item * job.queries.num_points + shuffle(id, lane);
      const uint64_t match =
          lane_index() < job.k ? lists[kRoom - job.k + lane_index()][lane] : limit;
      if (match < limit) {
        job.indices[row * job.k + lane_index()] = static_cast<int32_t>(match);
        job.distances[row * job.k + lane_index()] = job.distance(squared(match));
      }
      const int count = count_bits(ballot(match < limit));
      if (lane_index() == 0) job.counts[row] = count;
    }
    sync_warp();
  }
};

// Returns false, and does nothing, unless the queries are about as dense as the points, and enough
// to occupy a GPU in whole warps.
inline bool search_in_groups(Executor& ex, const NeighborJob<float>& job,
                             const BoxTree<float, 3>& tree, const int32_t* order) {
  const int64_t n = job.queries.num_points, groups = job.queries.items * divide_up(n, kWarp);
  const bool dense = 4 * n >= job.points.num_points && n >= 8 * kWarp * job.points.segments;
  if (job.k > kWarp || !dense || 2 * groups < kMostBlocks) return false;
  if (job.k <= 8) {
    for_each_by_warp(ex.stream, groups, ByGroups<8>{job, tree, order});
  } else if (job.k <= 16) {
    for_each_by_warp(ex.stream, groups, ByGroups<16>{job, tree, order});
  } else {
    for_each_by_warp<3>(ex.stream, groups, ByGroups<kWarp>{job, tree, order});
  }
  return true;
}

}  // namespace jg::gpu
