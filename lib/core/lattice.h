// A periodic cell, prepared for searching. Its basis is reduced (Seysen, 1993), so that the images
// to search follow the volume of the ball however skewed the cell is.
#pragma once

#include <cmath>

#include "core/cloud.h"

namespace jg {

constexpr int kMostCellAxes = 6;  // jaxgraph/_radius_graph.py checks it.

// A view of one cloud's `words(dims)` doubles. All is zero for an axis that is not periodic.
struct Lattice {
  enum Problem { kNone, kNotFinite, kSingular, kTooManyImages };

  // These keep every shift within int32, and one atom's search finite.
  static constexpr double kMostImages = 1 << 22, kMostShift = 1 << 29;

  double* data;
  int dims;

  JG_INLINE static int words(int dims) { return 4 * dims * dims + dims + 3; }

  JG_INLINE double* cell(int a) const { return data + a * dims; }
  JG_INLINE double* basis(int a) const { return cell(dims + a); }
  // The dot product of a point with it is the point's coordinate along `basis(a)`.
  JG_INLINE double* dual(int a) const { return cell(2 * dims + a); }
  // The integers that give `basis(a)` from the rows of the cell.
  JG_INLINE double* recipe(int a) const { return cell(3 * dims + a); }
  // No pair of wrapped points is more than this many steps of `basis(a)` apart.
  JG_INLINE double& span(int a) const { return cell(4 * dims)[a]; }
  JG_INLINE double& images() const { return span(dims); }
  // Bounds on the 1-norm of an image's offset, and of the terms in one step along every axis.
  JG_INLINE double& extent() const { return span(dims + 1); }
  JG_INLINE double& bulk() const { return span(dims + 2); }

  template <class T>
  JG_DEVICE Problem prepare(const T* rows, const bool* periodic, double radius) const {
    for (int i = 0; i < words(dims); ++i) data[i] = 0;
    for (int a = 0; a < dims; ++a) {
      if (!periodic[a]) continue;
      recipe(a)[a] = 1;
      for (int x = 0; x < dims; ++x) {
        cell(a)[x] = rows[a * dims + x];
        if (cell(a)[x] * 0 != 0) return kNotFinite;
      }
    }
    const double flattest = std::max(4.0 * std::numeric_limits<T>::epsilon(), 1e-10);
    if (!follow_recipes(periodic, flattest) || (reduce(periodic) && !follow_recipes(periodic, 0))) {
      return kSingular;
    }
    images() = 1;
    double largest_shift = 0;
    for (int a = 0; a < dims; ++a) {
      if (!periodic[a]) continue;
      span(a) = round_down(radius * std::sqrt(dot(dual(a), dual(a))) * 1.001 + 1.001);
      images() *= 2 * span(a) + 1;
      for (int x = 0; x < dims; ++x) {
        extent() += span(a) * std::abs(basis(a)[x]);
        largest_shift += span(a) * std::abs(recipe(a)[x]);
        for (int y = 0; y < dims; ++y) bulk() += std::abs(recipe(a)[x] * cell(x)[y]) * span(a);
      }
    }
    return images() <= kMostImages && largest_shift <= kMostShift ? kNone : kTooManyImages;
  }

  // Moves a point into the reduced cell, by subtracting `wraps @ cell`. Returns the most steps
  // along any axis, or infinity if the wraps are too large.
  template <int kDims, class T>
  JG_INLINE double wrap(const T* point, T* wrapped, int32_t* wraps) const {
    const int n = kDims ? kDims : dims;
    double steps[kMostCellAxes], whole[kMostCellAxes], most = 0;
    for (int a = 0; a < n; ++a) {
      double fraction = 0;
      for (int x = 0; x < n; ++x) fraction += point[x] * dual(a)[x];
      steps[a] = round_down(fraction);
      most = std::max(most, std::abs(steps[a]));
    }
    for (int x = 0; x < n; ++x) {
      whole[x] = 0;
      for (int a = 0; a < n; ++a) whole[x] += steps[a] * recipe(a)[x];
      if (!(std::abs(whole[x]) <= kMostShift)) return kInfinity<double>;
      wraps[x] = static_cast<int32_t>(whole[x]);
    }
    for (int x = 0; x < n; ++x) wrapped[x] = static_cast<T>(point[x] - offset<kDims>(whole, x));
    return most;
  }

  // One axis of `shift @ cell`.
  template <int kDims, class Number>
  JG_INLINE double offset(const Number* shift, int x) const {
    double sum = 0;
    for (int a = 0; a < (kDims ? kDims : dims); ++a) sum += shift[a] * cell(a)[x];
    return sum;
  }

  // The squared length that decides an edge. The vector is formed in double precision and then
  // rounded, so that atoms far outside the cell lose nothing, and a zero shift changes nothing.
  template <int kDims, class T>
  JG_INLINE T squared_length(const T* sender, const T* receiver, const int32_t* shift) const {
    T sum = 0;
    for (int x = 0; x < (kDims ? kDims : dims); ++x) {
      sum += square(static_cast<T>((double{sender[x]} - receiver[x]) + offset<kDims>(shift, x)));
    }
    return sum;
  }

  // Calls `f(shift)`, until it returns false, for each image of the wrapped points that may come
  // within `reach` of a box.
  template <int kDims, class T, class F>
  JG_INLINE void for_each_image(const T* low, const T* high, double reach, F f) const {
    const int n = kDims ? kDims : dims;
    int32_t first[kMostCellAxes], last[kMostCellAxes], steps[kMostCellAxes], shift[kMostCellAxes];
    for (int a = 0; a < n; ++a) {
      double most = reach * std::sqrt(dot(dual(a), dual(a))) + 1e-4, least = -most;
      for (int x = 0; x < n; ++x) {
        least += std::min(low[x] * dual(a)[x], high[x] * dual(a)[x]);
        most += std::max(low[x] * dual(a)[x], high[x] * dual(a)[x]);
      }
      first[a] =
          static_cast<int32_t>(least > -span(a) ? round_down(std::min(least, 0.0)) : -span(a));
      last[a] = static_cast<int32_t>(most < span(a) ? std::max(most, 0.0) : span(a));
      steps[a] = first[a];
    }
    for (bool done = false; !done;) {
      for (int x = 0; x < n; ++x) {
        double sum = 0;
        for (int a = 0; a < n; ++a) sum += steps[a] * recipe(a)[x];
        shift[x] = static_cast<int32_t>(sum);
      }
      if (!f(shift)) return;
      done = true;
      for (int a = n - 1; a >= 0; --a) {
        if (!done) continue;
        done = steps[a] >= last[a];
        steps[a] = done ? first[a] : steps[a] + 1;
      }
    }
  }

 private:
  JG_INLINE double dot(const double* u, const double* v) const {
    double sum = 0;
    for (int x = 0; x < dims; ++x) sum += u[x] * v[x];
    return sum;
  }

  JG_INLINE void add(double* to, double factor, const double* from) const {
    for (int x = 0; x < dims; ++x) to[x] += factor * from[x];
  }

  // Sets the basis, and its duals by Greville's recursion for a pseudoinverse. Fails if a vector's
  // height over the earlier ones is no more than `flattest` times its length.
  JG_DEVICE bool follow_recipes(const bool* periodic, double flattest) const {
    for (int a = 0; a < dims; ++a) {
      if (!periodic[a]) continue;
      for (int x = 0; x < dims; ++x) dual(a)[x] = basis(a)[x] = offset<0>(recipe(a), x);
      // The second sweep removes what rounding left of the first.
      for (int b = 0; b < 2 * a; ++b) add(dual(a), -dot(dual(b % a), dual(a)), basis(b % a));
      const double height = dot(dual(a), dual(a));
      if (!(height > square(flattest) * dot(basis(a), basis(a)))) return false;
      for (int x = 0; x < dims; ++x) dual(a)[x] /= height;
      for (int b = 0; b < a; ++b) add(dual(b), -dot(dual(b), basis(a)), dual(a));
    }
    return true;
  }

  // Adds multiples of one vector to another while that shortens the basis and its duals.
  JG_DEVICE bool reduce(const bool* periodic) const {
    int sweeps = 0;
    for (bool changed = true; changed && sweeps < 64; ++sweeps) {
      changed = false;
      for (int pair = 0; pair < dims * dims; ++pair) {
        const int a = pair / dims, b = pair % dims;
        if (a == b || !periodic[a] || !periodic[b]) continue;
        const double best = (dot(dual(a), dual(b)) / dot(dual(a), dual(a)) -
                             dot(basis(a), basis(b)) / dot(basis(b), basis(b))) /
                            2;
        if (!(std::abs(best) > 0.6)) continue;
        const double times = round_down(best + 0.5);
        add(basis(a), times, basis(b)), add(recipe(a), times, recipe(b));
        add(dual(b), -times, dual(a));
        changed = true;
      }
    }
    return sweeps > 1;
  }
};

}  // namespace jg
