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
    const uint64_t home = static_cast<uint64_t>(id) * kGolden >> (64 - bits);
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

template <class EdgeId>
JG_INLINE void prefetch_each(Ids values, const void* ids, int64_t n) {
  const uintptr_t base = reinterpret_cast<uintptr_t>(values.data), width = values.wide ? 8 : 4;
  for (int64_t j = 0; j < n; ++j) {
    prefetch(reinterpret_cast<void*>(base + width * static_cast<const EdgeId*>(ids)[j]));
  }
}

// Prefetches the values of `n` positions, or of one batch. These loads miss the TLB too, so they
// overlap only in so tight a loop. It has no lambda, since GCC deletes one that only prefetches.
template <class Id>
JG_INLINE void prefetch_by_edge(const Rows<Id>& rows, Ids values, int64_t first, int64_t n) {
  if (!rows.edge_ids.given) return;
  n = std::min<int64_t>(n, weight_batch());
  const void* ids = rows.edge_ids.address(first);
  rows.edge_ids.wide ? prefetch_each<int64_t>(values, ids, n)
                     : prefetch_each<int32_t>(values, ids, n);
}

// The weight of the edge at a position: 1 if there are no weights, and 0 if it is excluded or bad.
template <class Id>
struct EdgeWeights {
  Rows<Id> rows;
  Ids values;  // Floats, by edge id.
  Fault bad_weight;
  IdSet excluded;
  Thresholds thresholds;

  JG_INLINE bool all_one() const { return !values.given && !excluded.slots; }

  JG_INLINE double operator()(int64_t position, int64_t item = 0) const {
    const int64_t e = rows.edge_id(position, item);
    if (e == rows.num_edge_ids || (excluded.slots && excluded.contains(e))) return 0;
    if (!values.given) return 1;
    const double weight = Numbers{values}[e];
    if (weight >= 0 && weight < kInfinity<double>) [[likely]] {
      return weight;
    }
    bad_weight.of(item).report_real(weight);
    return 0;
  }

  JG_INLINE void read(int64_t first, int n, double* out) const {
    if (values.given && rows.edge_ids.given && !excluded.slots) {
      const bool sound = values.wide ? gather<double>(first, n, out) : gather<float>(first, n, out);
      if (sound) return;
    }
    for (int j = 0; j < n; ++j) out[j] = (*this)(first + j);
  }

  JG_INLINE void expect(int64_t first, int64_t n) const {
    if (values.given) prefetch_by_edge(rows, values, first, n);
  }

 private:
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

}  // namespace jg
