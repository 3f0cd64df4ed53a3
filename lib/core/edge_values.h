// What decides whether an edge may be drawn: its weight, its time, and the list of excluded ids.
#pragma once

#include "core/graph.h"
#include "core/weighted.h"

namespace jg {

// Floats or integers of either width.
struct Numbers {
  Ids words;
  bool integral = false;

  JG_INLINE bool given() const { return words.given; }
  JG_INLINE double operator[](int64_t i) const {
    if (integral) return static_cast<double>(words[i]);
    return words.wide ? static_cast<double*>(words.data)[i] : static_cast<float*>(words.data)[i];
  }
};

// A set of ids by open addressing. It must never be full.
struct IdSet {
  static constexpr int64_t kEmpty = -1;

  int64_t* slots = nullptr;  // Null for no set at all.
  int bits = 0;

  JG_INLINE int64_t* slot(int64_t id, uint64_t probe) const {
    const uint64_t home = static_cast<uint64_t>(id) * 0x9E3779B97F4A7C15u >> (64 - bits);
    return slots + ((home + probe) & low_bits(bits));
  }
  JG_INLINE void insert(int64_t id) const {
    for (uint64_t probe = 0;; ++probe) {
      const int64_t found = compare_and_swap(slot(id, probe), kEmpty, id);
      if (found == kEmpty || found == id) return;
    }
  }
  JG_INLINE bool contains(int64_t id) const {
    for (uint64_t probe = 0;; ++probe) {
      const int64_t found = *slot(id, probe);
      if (found == kEmpty || found == id) return found == id;
    }
  }
};

// The weight of the edge at a position: 1 if there are no weights, and 0 if it is excluded or bad.
template <class Id>
struct EdgeWeights {
  Rows<Id> rows;
  Ids values;  // Floats, by edge id.
  Fault bad_weight;
  IdSet excluded;
  Thresholds thresholds;

  JG_INLINE bool all_one() const { return !values.given && !excluded.slots; }

  JG_INLINE double operator()(int64_t position) const {
    const int64_t e = rows.edge_id(position);
    if (e == rows.num_edge_ids || (excluded.slots && excluded.contains(e))) return 0;
    if (!values.given) return 1;
    const double weight = Numbers{values}[e];
    if (weight >= 0 && weight < kInfinity<double>) [[likely]] {
      return weight;
    }
    bad_weight.report_real(weight);
    return 0;
  }

  JG_INLINE void read(int64_t first, int n, double* out) const {
    if (values.given && rows.edge_ids.given && !excluded.slots) {
      const bool sound = values.wide ? gather<double>(first, n, out) : gather<float>(first, n, out);
      if (sound) return;
    } else if (values.given) {
      for (int j = 0; rows.edge_ids.given && j < n; ++j) expect(first + j);
    }
    for (int j = 0; j < n; ++j) out[j] = (*this)(first + j);
  }

  JG_INLINE void expect(int64_t position) const {
    const uint64_t e = rows.edge_ids.given ? rows.edge_ids[position] : position;
    prefetch(values.address(std::min<uint64_t>(e, values.size)));
  }

 private:
  // Each load misses the cache, and the fewer instructions stand between, the more of them overlap.
  // False if an id or a weight needs a closer look.
  template <class Float>
  JG_INLINE bool gather(int64_t first, int n, double* out) const {
    const auto from = [&](const auto* ids) {
      for (int j = 0; j < n; ++j) {
        if (!in_range(ids[j], values.size)) return false;
        out[j] = static_cast<const Float*>(values.data)[ids[j]];
        if (bit_cast<uint64_t>(out[j]) >= uint64_t{2047} << 52) return false;
      }
      return true;
    };
    const void* ids = rows.edge_ids.address(first);
    return rows.edge_ids.wide ? from(static_cast<const int64_t*>(ids))
                              : from(static_cast<const int32_t*>(ids));
  }
};

// Whether a row lists `node`.
template <class Id>
JG_INLINE bool row_holds(const Rows<Id>& rows, Row row, int64_t node, bool sorted) {
  const Id* first = rows.indices.data + row.begin;
  const Id wanted = static_cast<Id>(node);
  int64_t n = row.degree;
  if (!sorted) {
    Id found = 0;
    for (int64_t j = 0; j < n; ++j) found |= first[j] == wanted;
    return found;
  }
  // Which half holds it is unpredictable, so the search does not branch on that.
  for (; n > 1; n -= n / 2) first += (first[n / 2] <= wanted) * (n / 2);
  return n == 1 && *first == wanted;
}

}  // namespace jg
