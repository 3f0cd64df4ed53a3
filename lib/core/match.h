// How neighbor searches rank points and test them against a radius.
#pragma once

#include <cmath>

#include "core/cloud.h"

namespace jg {

// A point as a query sees it. A box's distance and lowest id make a bound on its points.
template <class T>
struct Match {
  T squared;
  int32_t id;
};

// It is within no limit.
template <class T>
JG_INLINE Match<T> no_match() {
  return {std::numeric_limits<T>::quiet_NaN(), INT32_MAX};
}

struct ByDistance {
  template <class T>
  JG_INLINE bool operator()(Match<T> a, Match<T> b) const {
    return a.squared < b.squared || (a.squared == b.squared && a.id < b.id);
  }
};

// Orders as ByDistance does, with NaN last.
JG_INLINE uint64_t word(Match<float> match) {
  return uint64_t{bit_cast<uint32_t>(match.squared)} << 32 | static_cast<uint32_t>(match.id);
}

struct ById {
  template <class T>
  JG_INLINE bool operator()(Match<T> a, Match<T> b) const {
    return a.id < b.id;
  }
};

template <class Order>
constexpr bool kById = std::is_same_v<Order, ById>;

// A search keeps the matches within a limit, which it tightens as its list fills.
template <class Order, class T>
JG_INLINE bool within(Match<T> match, Match<T> limit) {
  return Order()(match, limit) && (!kById<Order> || match.squared < limit.squared);
}

template <class Order, class T>
JG_INLINE void tighten(Match<T>& limit, Match<T> last_kept) {
  limit = {kById<Order> ? limit.squared : last_kept.squared, last_kept.id};
}

// The least square whose rounded root is not below `radius`. Testing squares against it agrees
// with `distances < radius` on the distances that are returned; `radius * radius` would not.
template <class T>
JG_INLINE T squared_limit(T radius) {
  auto bits = bit_cast<BitsOf<T>>(square(radius));
  while (bits > 0 && std::sqrt(bit_cast<T>(bits - 1)) >= radius) --bits;
  while (std::sqrt(bit_cast<T>(bits)) < radius) ++bits;
  return bit_cast<T>(bits);
}

// Boxes prune well only where the points far outnumber a box's corners.
JG_INLINE bool boxes_prune(int64_t points, int dims) {
  return dims <= 3 || (dims < 32 && points >> dims >= 16);
}

}  // namespace jg
