// Draws nodes that are not neighbors, uniformly. Three methods take over from one another, each
// for the draws that the last gave up on: guessing among all slots, guessing among the nodes
// present, and, for a row that may hold half of those, listing the candidates. Only the first runs
// on most graphs, and it costs O(sample).

#include "ops/loops.h"
#include "ops/operands.h"
#include "relabeler.h"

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

// In any other row, half of all guesses among the nodes present will do.
JG_INLINE bool is_crowded(Row row, int64_t pool_size) { return 2 * (row.degree + 1) > pool_size; }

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
void guess(Executor& ex, const Negatives<Id>& task, Count nodes, Pool<Id> pool,
           const Random* stream, Leftover* left) {
  ex.for_each_range(
      nodes,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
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
          const int64_t patience = is_crowded(row, size) ? 0 : pool.list ? INT64_MAX : kGuesses;
          for (int64_t draw = 0, misses = 0; j < task.k && misses < patience; ++draw) {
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
}

// A bitmap over the pool for each distinct node that still lacks draws. A set bit is no candidate.
struct Bans {
  int64_t words_each, maps, words, entries;
};

template <class Id>
void draw_from_bitmaps(Executor& ex, const Negatives<Id>& task, Count nodes, Pool<Id> pool,
                       const Id* places, const Random* stream, const int64_t* zero) {
  const Rows<Id> rows = task.rows;
  const int64_t n = nodes.bound;
  Id *map_of = ex.scratch<Id>(n), *distinct = ex.scratch<Id>(n);
  ex.for_each(nodes, [=] JG_DEVICE(int64_t i) {
    const bool lacks = in_range(task.nodes[i], rows.num_rows) && task.counts[i] < task.k;
    map_of[i] = static_cast<Id>(lacks ? task.nodes[i] : -1);
  });
  Relabeler<Id> relabeler(ex, rows.num_rows, n);
  const int64_t* found = relabeler.extend(map_of, {zero, nodes}, {distinct, n, true}, zero);

  // A crowded row has an entry for every other bit, so only rows that overlap can need more.
  const int64_t most_words =
      std::min(2 * n + rows.indices.size / 16, n * divide_up(rows.num_neighbors, 32));
  Bans* bans = ex.scratch<Bans>(1);
  int64_t* starts = ex.scratch<int64_t>(n + 1);
  ex.scan(
      Count(n, found), [=] JG_DEVICE(int64_t m) -> int64_t { return rows.row(distinct[m]).degree; },
      [=] JG_DEVICE(int64_t m, int64_t before, int64_t) { starts[m] = before; },
      [=] JG_DEVICE(int64_t total) {
        const int64_t each = divide_up(pool.size.get(), 32);
        starts[*found] = total;
        *bans = {each, *found, each * *found, total};
        if (total <= rows.indices.size) return;
        rows.bad_indptr.report_damage(rows.indptr[distinct[0]]);
        *bans = {};
      });
  const Count words = ex.tighten(Count(most_words, &bans->words));
  uint32_t* bitmaps = ex.scratch<uint32_t>(words.bound);
  ex.for_each(words, [=] JG_DEVICE(int64_t w) {
    const int64_t node = distinct[w / bans->words_each], first = w % bans->words_each * 32;
    uint64_t bits = ~low_bits(static_cast<int>(std::min<int64_t>(pool.size.get() - first, 32)));
    if (task.square && task.present[node] && in_range(places[node] - first, 32)) {
      bits |= uint64_t{1} << (places[node] - first);
    }
    bitmaps[w] = static_cast<uint32_t>(bits);
  });
  for_each_in_segments(ex, starts, Count(n, &bans->maps), Count(rows.indices.size, &bans->entries),
                       [=] JG_DEVICE(int64_t m, int64_t j, int64_t) {
                         const int64_t other = rows.neighbor(rows.indptr[distinct[m]] + j);
                         if (other == rows.num_neighbors || !task.present[other]) return;
                         claim_bit(bitmaps + m * bans->words_each, places[other]);
                       });
  const auto free_bits = [=] JG_DEVICE(int64_t w) -> int64_t {
    return 32 - count_bits(bitmaps[w]);
  };
  const int64_t* ranks = sum_up(ex, words, free_bits).before;
  ex.for_each(
      nodes,
      [=] JG_DEVICE(int64_t i) {
        if (map_of[i] >= bans->maps) return;
        const int64_t first = map_of[i] * bans->words_each, end = first + bans->words_each;
        if (ranks[end] == ranks[first]) return;
        const Random random = stream->fork(i);
        for (int64_t j = task.counts[i]; j < task.k; ++j) {
          const int64_t rank = ranks[first] + random.below(j, ranks[end] - ranks[first]);
          const int64_t w = first_where(first, end, [&](int64_t v) { return ranks[v + 1] > rank; });
          uint32_t free = ~bitmaps[w];
          for (int64_t skip = rank - ranks[w]; skip; --skip) free &= free - 1;
          const int64_t place = 32 * (w - first) + bit_width(free & (0 - free)) - 1;
          task.drawn[i * task.k + j] = static_cast<Id>(pool[place]);
        }
        task.counts[i] = static_cast<Id>(task.k);
      },
      20 + 40 * task.k);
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
  Leftover* left = ex.scratch<Leftover>(3);  // After each round of guesses, and then zeros.
  ex.for_each(std::max({nodes.size, drawn.size, int64_t{3}}), [=] JG_DEVICE(int64_t i) {
    if (i < 3) left[i] = {0, 0};
    if (i < nodes.size) space.real(nodes[i]), counts[i] = 0;
    if (i < drawn.size) drawn[i] = static_cast<Id>(slots);
  });
  guess(ex, task, nodes.size, Pool<Id>{nullptr, slots}, streams, left);
  if (ex.tighten(Count(nodes.size, &left[0].nodes)).bound == 0) return;

  Id *list = ex.scratch<Id>(slots), *places = ex.scratch<Id>(slots);
  int64_t* listed = ex.scratch<int64_t>(1);
  ex.compact(
      Count(slots, &left[0].slots), [=] JG_DEVICE(int64_t v) -> bool { return present[v]; },
      [=] JG_DEVICE(int64_t v, int64_t place) {
        list[place] = static_cast<Id>(v);
        places[v] = static_cast<Id>(place);
      },
      [=] JG_DEVICE(int64_t total) { *listed = total; });
  const Pool<Id> pool{list, Count(slots, listed)};
  guess(ex, task, Count(nodes.size, &left[0].nodes), pool, streams + 1, left + 1);
  const Count lacking(nodes.size, &left[1].nodes);
  draw_from_bitmaps(ex, task, lacking, pool, places, streams + 2, &left[2].nodes);
}

const Kernel kernel("sample_negatives", "indices", sample_negatives<int32_t>,
                    sample_negatives<int64_t>);

}  // namespace
}  // namespace jg
