// The tables that let a sampler find a row's edges by time or by weight in O(log degree).

#include "core/weighted.h"
#include "ops/edge_weights.h"
#include "ops/operands.h"
#include "ops/row_entries.h"

namespace jg {
namespace {

// Sorts `*order` by `key(position)`, keeping the order of ties. `*spare` is as long.
template <class Key>
void reorder(Executor& ex, Count size, int bits, Key key, int64_t** order, int64_t** spare) {
  const auto scope = ex.scope();
  const int64_t* from = *order;
  int64_t* to = *spare;
  const Sorted sorted =
      ex.sort(size, bits, [=] JG_HD(int64_t i) -> uint64_t { return key(from[i]); });
  ex.for_each(size, [=] JG_HD(int64_t i) { to[i] = from[sorted.index(i)]; }, 4);
  std::swap(*order, *spare);
}

// A word that orders as the time does. A 32-bit time fills its upper half.
JG_INLINE uint64_t time_word(Numbers times, int64_t i) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const uint64_t word = static_cast<uint64_t>(times.words[i]) << (times.words.wide ? 0 : 32);
  if (times.integral) return word ^ kSign;
  return word <= kSign ? word | kSign : ~word;  // Minus zero is zero.
}

template <class Id>
void index_by_time(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Numbers given{item.in_ids("times"), item.call.flag("integral")};
  const Fault not_a_number = item.fault({"times holds {real}; give each edge a time", ""});
  if (rows.num_rows > INT32_MAX) throw BadArgument("the graph must have fewer than 2^31 nodes");
  const int64_t n = rows.indices.size;

  // What is no edge, or has no time, gets the largest integer or a NaN: it is before nothing.
  const int64_t never = given.words.wide ? INT64_MAX : INT32_MAX;
  const Numbers times{{ex.scratch<int64_t>(n), n, true, given.words.wide}, given.integral};
  int32_t* row_of = ex.scratch<int32_t>(n);
  int64_t *order = ex.scratch<int64_t>(n), *spare = ex.scratch<int64_t>(n), *unsorted = order;
  int64_t* used = ex.scratch<int64_t>(1);
  fill(ex, used, 1, 0);
  for_each_entry(ex, rows, [=] JG_HD(int64_t row, int64_t p) {
    const int64_t e = rows.edge_id(p);
    const bool real = e < given.words.size, timed = real && given[e] == given[e];
    if (real && !timed) not_a_number.report_real(given[e]);
    times.words.set(p, timed ? given.words[e] : never);
    row_of[p] = static_cast<int32_t>(row);
    unsorted[p] = p;
    if (p == 0) *used = std::min(rows.indptr[rows.num_rows], n);
  });

  const Count entries(n, used);
  const auto by_id = [=] JG_HD(int64_t p) { return rows.edge_id(p); };
  const auto by_low_half = [=] JG_HD(int64_t p) { return time_word(times, p) & low_bits(32); };
  const auto by_row_and_high_half = [=] JG_HD(int64_t p) {
    return static_cast<uint64_t>(row_of[p]) << 32 | time_word(times, p) >> 32;
  };
  if (rows.edge_ids.given) {
    reorder(ex, entries, bits_for(rows.num_edge_ids + 1), by_id, &order, &spare);
  }
  if (given.words.wide) reorder(ex, entries, 32, by_low_half, &order, &spare);
  reorder(ex, entries, bits_for(rows.num_rows) + 32, by_row_and_high_half, &order, &spare);

  const Span<Id> indices = item.out<Id>("indices");
  const Ids edge_ids = item.out_ids("edge_ids"), sorted_times = item.out_ids("times");
  const int64_t* source = order;
  ex.for_each(
      n,
      [=] JG_HD(int64_t p) {
        const bool real = p < *used;
        indices[p] = static_cast<Id>(real ? rows.neighbor(source[p]) : rows.num_neighbors);
        edge_ids.set(p, real ? rows.edge_id(source[p]) : rows.num_edge_ids);
        sorted_times.set(p, real ? times.words[source[p]] : never);
      },
      4);
}

// The weights are fetched edge by edge, and then one thread adds up each row, in order.
template <class Id>
void index_by_weight(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const EdgeWeights<Id> weights = read_weights(item, rows);
  const Span<uint32_t> thresholds = item.out<uint32_t>("thresholds");
  const int64_t n = thresholds.size;
  const bool wide = weights.values.wide;
  double* doubles = ex.scratch<double>(wide ? n : 0);
  ex.for_each(
      n,
      [=] JG_HD(int64_t p) {
        if (p + 32 < n) weights.expect(p + 32);
        const double weight = p < rows.indptr[rows.num_rows] ? weights(p) : 0;
        thresholds[p] = wide ? 0 : bit_cast<uint32_t>(static_cast<float>(weight));
        if (wide) doubles[p] = weight;
      },
      4);
  ex.for_each(
      rows.num_rows,
      [=] JG_HD(int64_t r) {
        const Row row = rows.row(r);
        const auto weight = [&](int64_t p) {
          return wide ? doubles[p] : bit_cast<float>(thresholds[p]);
        };
        double total = 0, sum = 0;
        for (int64_t p = row.begin; p < row.end(); ++p) total += weight(p);
        const double scale = safe_scale(total);
        if (scale != 1) {
          total = 0;
          for (int64_t p = row.begin; p < row.end(); ++p) total += weight(p) * scale;
        }
        for (int64_t p = row.begin; p < row.end(); ++p) {
          const double share = (sum += weight(p) * scale) / total;
          thresholds[p] =
              share > 0 && share <= 1 ? static_cast<uint32_t>(share * Thresholds::kWholeShare) : 0;
        }
      },
      10 + 2 * n / (rows.num_rows + 1));
}

const Kernel by_time("index_by_time", "indices", index_by_time<int32_t>, index_by_time<int64_t>);
const Kernel by_weight("index_by_weight", "indices", index_by_weight<int32_t>,
                       index_by_weight<int64_t>);

}  // namespace
}  // namespace jg
