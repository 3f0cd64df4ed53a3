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
JG_INLINE uint64_t time_word(Numbers times, int64_t bits) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const uint64_t word = static_cast<uint64_t>(bits) << (times.words.wide ? 0 : 32);
  if (times.integral) return word ^ kSign;
  return word <= kSign ? word | kSign : ~word;  // Minus zero is zero.
}

// The entries of an adjacency, each with its time.
template <class Id>
struct TimedEntries {
  Id* indices;
  Ids edge_ids;
  Numbers times;

  struct Entry {
    int64_t neighbor, edge_id, time;
  };

  JG_INLINE Entry read(int64_t p) const { return {indices[p], edge_ids[p], times.words[p]}; }
  JG_INLINE void write(int64_t p, Entry entry) const {
    indices[p] = static_cast<Id>(entry.neighbor);
    edge_ids.set(p, entry.edge_id);
    times.words.set(p, entry.time);
  }
  JG_INLINE uint64_t word(int64_t p) const { return time_word(times, times.words[p]); }

  JG_INLINE void sort_in_place(Row row) const {
    const auto less = [&](Entry a, Entry b) {
      const uint64_t first = time_word(times, a.time), second = time_word(times, b.time);
      return (first < second) | ((first == second) & (a.edge_id < b.edge_id));
    };
    sort_by(
        row.degree, [&](int64_t j) { return read(row.begin + j); },
        [&](int64_t j, Entry entry) { write(row.begin + j, entry); }, less);
  }
};

// Sorts all the rows that are longer than `longest` together, by radix.
template <class Id>
void sort_long_rows(Executor& ex, const Rows<Id>& rows, Count entries, int64_t longest,
                    const TimedEntries<Id>& out) {
  int64_t* starts = ex.scratch<int64_t>(rows.num_rows + 1);
  int64_t* total = ex.scratch<int64_t>(1);
  ex.scan(
      rows.num_rows,
      [=] JG_HD(int64_t r) -> int64_t {
        return entries.get() && rows.row(r).degree > longest ? rows.row(r).degree : 0;
      },
      [=] JG_HD(int64_t r, int64_t before, int64_t) { starts[r] = before; },
      [=] JG_HD(int64_t sum) { *total = starts[rows.num_rows] = sum; });
  const Count size = ex.tighten(Count(entries.bound, total));
  int64_t* places = ex.scratch<int64_t>(size.bound);
  int64_t *order = ex.scratch<int64_t>(size.bound), *spare = ex.scratch<int64_t>(size.bound);
  int64_t* unsorted = order;
  uint32_t* row_of = ex.scratch<uint32_t>(size.bound);
  for_each_in_segments(ex, starts, rows.num_rows, size, [=] JG_HD(int64_t r, int64_t j, int64_t i) {
    places[i] = rows.indptr[r] + j;
    row_of[i] = static_cast<uint32_t>(r);
    unsorted[i] = i;
  });
  const auto by_id = [=] JG_HD(int64_t i) { return out.edge_ids[places[i]]; };
  const auto by_low_half = [=] JG_HD(int64_t i) { return out.word(places[i]) & low_bits(32); };
  const auto by_row_and_high_half = [=] JG_HD(int64_t i) {
    return uint64_t{row_of[i]} << 32 | out.word(places[i]) >> 32;
  };
  if (rows.edge_ids.given)
    reorder(ex, size, bits_for(rows.num_edge_ids + 1), by_id, &order, &spare);
  if (out.times.words.wide) reorder(ex, size, 32, by_low_half, &order, &spare);
  reorder(ex, size, bits_for(rows.num_rows) + 32, by_row_and_high_half, &order, &spare);
  auto* moved = ex.scratch<typename TimedEntries<Id>::Entry>(size.bound);
  const int64_t* source = order;
  ex.for_each(size, [=] JG_HD(int64_t i) { moved[i] = out.read(places[source[i]]); }, 4);
  ex.for_each(size, [=] JG_HD(int64_t i) { out.write(places[i], moved[i]); }, 2);
}

template <class Id>
void index_by_time(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Numbers given{item.in_ids("times"), item.call.flag("integral")};
  const Fault not_a_number = item.fault({"times holds {real}; give each edge a time", ""});
  if (rows.num_rows > INT32_MAX) throw BadArgument("the graph must have fewer than 2^31 nodes");
  Id* indices = item.out<Id>("indices").data;
  const TimedEntries<Id> out{
      indices, item.out_ids("edge_ids"), {item.out_ids("times"), given.integral}};
  const Count entries = count_entries(ex, rows);

  // What is no edge, or has no time, gets the largest integer or a NaN: it is before nothing.
  const int64_t never = given.words.wide ? INT64_MAX : INT32_MAX;
  ex.for_each_range(
      entries.bound,
      [=] JG_HD(int64_t begin, int64_t end) {
        const int64_t used = std::clamp(entries.get(), begin, end);
        for (int64_t p = begin; p < used; ++p) {
          if (p % weight_batch() == 0) prefetch_by_edge(rows, given.words, p, used - p);
          const int64_t e = rows.edge_id(p);
          const bool real = e < given.words.size, timed = real && given[e] == given[e];
          if (real && !timed) not_a_number.report_real(given[e]);
          out.write(p, {rows.neighbor(p), e, timed ? given.words[e] : never});
        }
        for (int64_t p = used; p < end; ++p)
          out.write(p, {rows.num_neighbors, rows.num_edge_ids, never});
      },
      8);
  constexpr int64_t kLongest = Executor::kLeg;
  ex.for_each(
      rows.num_rows,
      [=] JG_HD(int64_t r) {
        if (entries.get() && rows.row(r).degree <= kLongest) out.sort_in_place(rows.row(r));
      },
      10 + 30 * entries.bound / (rows.num_rows + 1));
  if (entries.bound > kLongest) sort_long_rows(ex, rows, entries, kLongest, out);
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
  const Count entries = count_entries(ex, rows);
  ex.for_each_range(
      n,
      [=] JG_HD(int64_t begin, int64_t end) {
        const int64_t used = std::clamp(entries.get(), begin, end);
        for_each_batch(begin, used, weights, [&](int64_t first, int size, const double* own) {
          for (int j = 0; j < size; ++j) {
            thresholds[first + j] = wide ? 0 : bit_cast<uint32_t>(static_cast<float>(own[j]));
            if (wide) doubles[first + j] = own[j];
          }
        });
        for (int64_t p = used; p < end; ++p) thresholds[p] = 0;
      },
      8);
  ex.for_each(
      rows.num_rows,
      [=] JG_HD(int64_t r) {
        if (!entries.get()) return;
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
