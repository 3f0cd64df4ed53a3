// Draws nodes that are not neighbors, uniformly. Three methods take over from one another, each
// for the draws that the last gave up on: guessing among all slots, guessing among the nodes
// present, and counting the candidates. Only the first runs on most graphs, and it costs O(sample).

#include "core/edge_values.h"
#include "ops/loops.h"
#include "ops/operands.h"

namespace jg {
namespace {

constexpr int kGuesses = 32;

// The nodes to draw from, ascending: a list, or else every slot.
template <class Id>
struct Pool {
  const Id* list;
  Count size;

  JG_INLINE int64_t operator[](int64_t i) const { return list ? list[i] : i; }
};

// The sizes of the next method's loops, which stay zero unless a draw is left to it.
struct Leftover {
  int64_t nodes, slots;
};

template <class Id>
struct Negatives {
  Rows<Id> rows;
  const bool* present;
  bool sorted, square;
  Ids nodes;
  int64_t k;
  Id* drawn;
  Id* counts;

  JG_INLINE bool allows(int64_t node, Row row, int64_t other) const {
    return present[other] && !(square && other == node) && !row_holds(rows, row, other, sorted);
  }
};

template <class Id>
const Leftover* guess(Executor& ex, const Negatives<Id>& task, Count nodes, Pool<Id> pool,
                      const Random* stream) {
  Leftover* left = ex.scratch<Leftover>(1);
  once(ex, [=] JG_HD() { *left = {0, 0}; });
  ex.for_each_range(
      nodes,
      [=] JG_HD(int64_t begin, int64_t end) {
        const Rows<Id>& rows = task.rows;
        const int64_t size = pool.size.get();
        for (int64_t i = begin; i < end; ++i) {
          if (i + 16 < end && in_range(task.nodes[i + 16], rows.num_rows)) {
            prefetch(rows.indptr.address(task.nodes[i + 16]));
          }
          if (i + 8 < end && in_range(task.nodes[i + 8], rows.num_rows)) {
            const Row coming = rows.row(task.nodes[i + 8]);
            for (int quarter = 1; quarter < 4; ++quarter) {
              prefetch(rows.indices.data + coming.begin + coming.degree * quarter / 4);
            }
          }
          const int64_t node = task.nodes[i];
          if (!in_range(node, rows.num_rows) || size == 0) continue;
          const Row row = rows.row(node);
          const Random random = stream->fork(i);
          int64_t j = task.counts[i];
          for (int64_t draw = 0, misses = 0; j < task.k && misses < kGuesses; ++draw) {
            const int64_t other = pool[random.below(draw, size)];
            if (task.allows(node, row, other)) {
              task.drawn[i * task.k + j++] = static_cast<Id>(other);
              misses = 0;
            } else {
              ++misses;
            }
          }
          task.counts[i] = static_cast<Id>(j);
          if (j == task.k) continue;
          atomic_store(&left->nodes, task.nodes.size);
          atomic_store(&left->slots, rows.num_neighbors);
        }
      },
      20 + 20 * task.k);
  return left;
}

// The candidates among a stretch of ids, as bits. Rows may be unsorted and may repeat neighbors.
struct Candidates {
  static constexpr int kWords = 128, kIds = 64 * kWords;

  uint64_t words[kWords];
  int64_t first, count;

  // Starts at the `next` node of the pool, and moves that past the stretch.
  template <class Id>
  JG_INLINE void find(const Negatives<Id>& task, Pool<Id> pool, int64_t node, Row row,
                      int64_t& next) {
    first = pool[next];
    count = 0;
    for (int w = 0; w < kWords; ++w) words[w] = 0;
    for (const int64_t size = pool.size.get(); next < size && pool[next] < first + kIds; ++next) {
      words[(pool[next] - first) / 64] |= uint64_t{1} << (pool[next] - first) % 64;
      ++count;
    }
    if (task.square) remove(node);
    const Id* neighbors = task.rows.indices.data;
    int64_t begin = row.begin, end = row.end();
    if (task.sorted) {
      begin = first_where(begin, end, [&](int64_t p) { return neighbors[p] >= first; });
      end = first_where(begin, end, [&](int64_t p) { return neighbors[p] >= first + kIds; });
    }
    for (int64_t p = begin; p < end; ++p) remove(neighbors[p]);
  }

  JG_INLINE void remove(int64_t id) {
    const uint64_t at = static_cast<uint64_t>(id) - first;
    if (at >= kIds) return;
    count -= words[at / 64] >> at % 64 & 1;
    words[at / 64] &= ~(uint64_t{1} << at % 64);
  }

  JG_INLINE int64_t nth(int64_t rank) const {
    for (int w = 0; w < kWords; ++w) {
      for (uint64_t bits = words[w]; bits; bits &= bits - 1) {
        if (rank-- == 0) return first + 64 * w + bit_width(bits & -bits) - 1;
      }
    }
    return first;
  }
};

// Guessing fails only where a row holds most of the pool, so going through the pool costs little
// more than going through the row.
template <class Id>
void count_candidates(Executor& ex, const Negatives<Id>& task, Count nodes, Pool<Id> pool,
                      const Random* stream) {
  ex.for_each(
      nodes,
      [=] JG_HD(int64_t i) {
        const int64_t node = task.nodes[i], done = task.counts[i], size = pool.size.get();
        if (!in_range(node, task.rows.num_rows) || done == task.k) return;
        const Row row = task.rows.row(node);
        Candidates stretch;
        int64_t total = 0;
        for (int64_t next = 0; next < size; total += stretch.count) {
          stretch.find(task, pool, node, row, next);
        }
        if (total == 0) return;
        const Random random = stream->fork(i);
        for (int64_t next = 0, before = 0; next < size; before += stretch.count) {
          stretch.find(task, pool, node, row, next);
          for (int64_t j = done; stretch.count && j < task.k; ++j) {
            const int64_t rank = random.below(j, total) - before;
            if (!in_range(rank, stretch.count)) continue;
            task.drawn[i * task.k + j] = static_cast<Id>(stretch.nth(rank));
          }
        }
        task.counts[i] = static_cast<Id>(task.k);
      },
      1000);
}

template <class Id>
void sample_negatives(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Ids nodes = item.in_ids("nodes");
  const IdSpace space = item.id_space("nodes", rows.num_rows);
  const bool* present = item.in<bool>("node_mask").data;
  const Span<Id> drawn = item.out<Id>("indices");
  Id* counts = item.out<Id>("count").data;
  const int64_t k = item.call.integer("k"), slots = rows.num_neighbors;
  const bool sorted = item.call.flag("sorted"), square = item.call.flag("square");
  const Negatives<Id> task{rows, present, sorted, square, nodes, k, drawn.data, counts};
  const Random* streams = fork_key(ex, item.in<uint32_t>("key"), 0, 3);
  fill(ex, drawn.data, drawn.size, static_cast<Id>(slots));
  ex.for_each(nodes.size, [=] JG_HD(int64_t i) {
    space.real(nodes[i]);
    counts[i] = 0;
  });

  const Leftover* left = guess(ex, task, nodes.size, Pool<Id>{nullptr, slots}, streams);
  Id* list = ex.scratch<Id>(slots);
  int64_t* listed = ex.scratch<int64_t>(1);
  ex.scan(
      Count(slots, &left->slots), [=] JG_HD(int64_t v) -> int64_t { return present[v]; },
      [=] JG_HD(int64_t v, int64_t place, int64_t is_present) {
        if (is_present) list[place] = static_cast<Id>(v);
      },
      [=] JG_HD(int64_t total) { *listed = total; });
  const Pool<Id> pool{list, Count(slots, listed)};
  left = guess(ex, task, Count(nodes.size, &left->nodes), pool, streams + 1);
  count_candidates(ex, task, Count(nodes.size, &left->nodes), pool, streams + 2);
}

const Kernel kernel("sample_negatives", "indices", sample_negatives<int32_t>,
                    sample_negatives<int64_t>);

}  // namespace
}  // namespace jg
