// The tables that let a sampler find a row's edges by time or by weight in O(log degree).

#include "core/weighted.h"
#include "ops/edge_weights.h"
#include "ops/operands.h"
#include "ops/row_entries.h"
#include "ops/row_sort.h"

namespace jg {
namespace {

template <class Id>
void index_by_time(Executor& ex, Item& item) {
  const Rows<Id> rows = read_rows<Id>(item);
  const Numbers given{item.in_ids("times"), item.call.flag("integral")};
  const Fault not_a_number = item.fault({"times holds {real}; give each edge a time", ""});
  const Numbers times{item.out_ids("times"), given.integral};
  const int64_t edge_slots = rows.num_edge_ids;
  const KeyedEntries out{item.out_ids("indices"), item.out_ids("edge_ids"), times, edge_slots};
  const Count entries = count_entries(ex, rows);

  // What is no edge, or has no time, gets the largest integer or a NaN: it is before nothing.
  const int64_t never = given.words.wide ? INT64_MAX : INT32_MAX;
  const int64_t node_slots = rows.num_neighbors;
  const KeyedEntries::Entry padding{node_slots, edge_slots, never};
  ex.for_each_range(
      entries.bound,
      [=] JG_DEVICE(int64_t begin, int64_t end) {
        const int64_t used = std::clamp(entries.get(), begin, end);
        for (int64_t p = begin; p < used; ++p) {
          if (p % weight_batch() == 0) prefetch_by_edge(rows, given.words, p, used - p);
          const int64_t e = rows.edge_id(p);
          const bool real = e < given.words.size, timed = real && given[e] == given[e];
          if (real && !timed) not_a_number.report_real(given[e]);
          out.write(p, {rows.neighbor(p), e, timed ? given.words[e] : never});
        }
        for (int64_t p = used; p < end; ++p) out.write(p, padding);
      },
      8);
  int64_t* sound_rows = ex.scratch<int64_t>(1);
  once(ex, [=] JG_DEVICE() { *sound_rows = entries.get() ? rows.num_rows : 0; });
  const Ids indptr = rows.indptr;
  const PackedRows packed{indptr, nullptr, Count(indptr.size - 1, sound_rows)};
  sort_rows(ex, packed, entries.bound, entries.bound, out);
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
      [=] JG_DEVICE(int64_t begin, int64_t end) {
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
      [=] JG_DEVICE(int64_t r) {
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
