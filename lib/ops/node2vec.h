// The bias of a node2vec step (Grover and Leskovec, 2016).
//
// A step proposes an edge, and accepts it with a chance in proportion to its bias. After too many
// refusals it weighs the edges instead, so no p or q can stall it.
#pragma once

#include "core/edge_values.h"

namespace jg {

// The chances of accepting an edge back to the previous node, into its row, and elsewhere. The
// largest is 1.
struct Biases {
  double back, near, far;

  // Most chances settle it with no search of the previous row.
  JG_INLINE bool needs_search(double chance) const { return (chance < near) != (chance < far); }
};

// The part of a sorted row where `node` would stand if its neighbors were spread evenly.
template <class Id>
JG_INLINE Row likely_part(const Rows<Id>& rows, Row row, int64_t node) {
  constexpr int64_t kPart = 32;
  const float share = static_cast<float>(node) / static_cast<float>(rows.num_neighbors);
  const auto middle =
      static_cast<int64_t>(std::clamp(share, 0.f, 1.f) * static_cast<float>(row.degree));
  const int64_t size = row.degree < kPart ? row.degree : kPart;
  return {row.begin + std::clamp<int64_t>(middle - kPart / 2, 0, row.degree - size), size};
}

template <class Id>
struct BiasedStep {
  const EdgeWeights<Id>& weights;
  const Biases& biases;
  bool sorted;
  int64_t item, previous;
  Row row, previous_row;

  JG_INLINE bool accepts(double chance, int64_t node) const {
    return chance < (node == previous || biases.needs_search(chance) ? bias(node) : biases.far);
  }

  // By this many, the refusals have cost about as much as weighing will.
  JG_INLINE int64_t most_refusals() const {
    return 8 + (enters_hub() ? previous_row.degree : row.degree / 2);
  }

  // Returns a position, or `otherwise` if no edge has weight.
  JG_RARE int64_t weigh(Random random, int64_t otherwise) const {
    int64_t position = enters_hub() ? weigh_by_previous_row(random.aside()) : row.end();
    if (position != row.end()) return position;
    const auto weight = [&](int64_t p) {
      return (shares() ? weights(p, item) : 1) * bias(weights.rows.neighbor(p, item));
    };
    return draw_with_replacement(random, row, weight, 1, &position) ? position : otherwise;
  }

 private:
  JG_INLINE const uint32_t* shares() const { return weights.thresholds.shares; }
  JG_INLINE bool enters_hub() const {
    return sorted && row.degree > 256 && row.degree / 8 > previous_row.degree;
  }
  JG_INLINE bool is_near(int64_t node) const {
    const Id* nodes = weights.rows.indices.data;
    const Row part = likely_part(weights.rows, previous_row, node);
    const bool within =
        sorted && ((part.begin == previous_row.begin) | (nodes[part.begin] <= node)) &
                      ((part.end() == previous_row.end()) | (node <= nodes[part.end() - 1]));
    return row_holds(weights.rows, within ? part : previous_row, node, sorted);
  }
  JG_INLINE double bias(int64_t node) const {
    if (node == previous) return biases.back;
    return biases.near != biases.far && is_near(node) ? biases.near : biases.far;
  }

  // The weight of the row's edges before `position`, in whole units.
  JG_INLINE int64_t units_before(int64_t position) const {
    return !shares() || position == row.begin ? position - row.begin : shares()[position - 1];
  }

  // Groups 0 to n - 1 are the edges to each of the previous row's n nodes, group n the edges back,
  // and group n + 1 the whole row.
  JG_INLINE Row group(int64_t g) const {
    const Id* nodes = weights.rows.indices.data;
    if (g > previous_row.degree) return row;
    int64_t node = previous;
    if (g < previous_row.degree) {
      node = nodes[previous_row.begin + g];
      if (node == previous || (g && nodes[previous_row.begin + g - 1] == node))
        return {row.begin, 0};
    }
    const int64_t begin =
        first_where(row.begin, row.end(), [=](int64_t p) { return nodes[p] >= node; });
    const auto beyond = [=](int64_t p) { return nodes[p] > node; };
    return {begin, first_nearby_where(begin, row.end(), beyond) - begin};
  }

  // Only the edges into the short previous row have a bias of their own, so a hub's row need not be
  // read. The whole row stands in for its far edges. Gives the row's end if too few of them are.
  JG_INLINE int64_t weigh_by_previous_row(Random random) const {
    const int64_t n = previous_row.degree;
    const auto units = [&](Row edges) {
      return std::max<int64_t>(units_before(edges.end()) - units_before(edges.begin), 0);
    };
    const auto weight = [&](int64_t g) {
      const double bias = g < n ? biases.near : g == n ? biases.back : biases.far;
      return static_cast<double>(units(group(g))) * bias;
    };
    RunningSums sums;
    int64_t position = row.end(), tries = 0;
    if (!sums.add_up({0, n + 2}, weight)) return position;
    sums.draw(random, weight, [&](int64_t g) {
      const Row edges = group(g);
      const int64_t unit = units_before(edges.begin) + random.aside().below(tries, units(edges));
      const int64_t p = first_where(edges.begin, edges.end(),
                                    [&](int64_t q) { return units_before(q + 1) > unit; });
      if (p == edges.end()) return false;
      const int64_t node = weights.rows.neighbor(p, item);
      if (g <= n || (node != previous && !is_near(node))) position = p;
      return position == row.end() && ++tries < row.degree / 16;
    });
    return position;
  }
};

}  // namespace jg
