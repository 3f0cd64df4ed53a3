// The little that differs between host and device code, and the basic views of memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

// A loop's lambda is JG_DEVICE, never for host and device both. nvcc copies one of those through a
// pointer that each source file sets for itself, which is null once the linker has mixed two files.
#ifdef __CUDACC__
#define JG_DEVICE __device__
#define JG_INLINE __host__ __device__ __forceinline__
#define JG_COLD JG_INLINE
#define JG_RARE JG_INLINE
#else
#define JG_DEVICE
#define JG_COLD inline __attribute__((cold, noinline))
#define JG_RARE __attribute__((noinline))
#define JG_INLINE inline __attribute__((always_inline))
#endif

namespace jg {

template <class T>
struct Span {
  T* data = nullptr;
  int64_t size = 0;
  bool given = false;  // False for an optional operand that was left out.

  JG_INLINE T& operator[](int64_t i) const { return data[i]; }
};

// Ids whose width is known only at run time. The branch is free next to the memory access that
// follows an id, and it saves compiling each op for every mix of widths.
struct Ids {
  void* data = nullptr;
  int64_t size = 0;
  bool given = false;
  bool wide = false;

  JG_INLINE int64_t operator[](int64_t i) const {
    return wide ? static_cast<int64_t*>(data)[i] : static_cast<int32_t*>(data)[i];
  }
  JG_INLINE void set(int64_t i, int64_t id) const {
    if (wide) {
      static_cast<int64_t*>(data)[i] = id;
    } else {
      static_cast<int32_t*>(data)[i] = static_cast<int32_t>(id);
    }
  }
  JG_INLINE const void* address(int64_t i) const {
    return static_cast<char*>(data) + (wide ? 8 : 4) * i;
  }
};

// A number of items: a bound that the host knows, cut by a value that only the device may read.
struct Count {
  int64_t bound;
  const int64_t* actual;

  JG_INLINE Count(int64_t bound, const int64_t* actual = nullptr) : bound(bound), actual(actual) {}
  JG_INLINE int64_t get() const { return actual && *actual < bound ? *actual : bound; }
};

// A run of an array whose ends only the device knows.
struct Window {
  const int64_t* begin;
  Count size;
};

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

JG_INLINE bool in_range(int64_t id, int64_t size) {
  return static_cast<uint64_t>(id) < static_cast<uint64_t>(size);
}

JG_INLINE int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Takes no time for the divisor 1, which is usual. A GPU has no instruction for dividing.
JG_INLINE int64_t quotient(int64_t a, int64_t b) { return b == 1 ? a : a / b; }

// Of floats that are not NaN. On a GPU, std::min and std::max take two instructions.
template <class T>
JG_INLINE T least_of(T a, T b) {
#ifdef __CUDA_ARCH__
  return fmin(a, b);
#else
  return std::min(a, b);
#endif
}

template <class T>
JG_INLINE T most_of(T a, T b) {
#ifdef __CUDA_ARCH__
  return fmax(a, b);
#else
  return std::max(a, b);
#endif
}

JG_INLINE int bit_width(uint64_t x) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(x);
#else
  return x ? 64 - __builtin_clzll(x) : 0;
#endif
}

JG_INLINE int count_bits(uint64_t x) {
#ifdef __CUDA_ARCH__
  return __popcll(x);
#else
  return __builtin_popcountll(x);
#endif
}

// Calls `f` with the index of each set bit, lowest first.
template <class F>
JG_INLINE void for_each_bit(uint64_t bits, F f) {
  for (; bits; bits &= bits - 1) {
#ifdef __CUDA_ARCH__
    f(__ffsll(bits) - 1);
#else
    f(__builtin_ctzll(bits));
#endif
  }
}

// The bits that the ids below `size` need.
JG_INLINE int bits_for(int64_t size) { return size > 1 ? bit_width(size - 1) : 0; }

JG_INLINE uint64_t low_bits(int bits) { return bits ? ~uint64_t{0} >> (64 - bits) : 0; }

template <class To, class From>
JG_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The signed integer as wide as the float T.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

JG_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

// A size of a thread's own working memory, which on a GPU has to be small.
JG_INLINE constexpr int by_device([[maybe_unused]] int on_cpu, [[maybe_unused]] int on_gpu) {
#ifdef __CUDA_ARCH__
  return on_gpu;
#else
  return on_cpu;
#endif
}

// How many independent items a thread overlaps. A GPU overlaps its threads instead.
JG_INLINE constexpr int overlapped(int on_cpu) { return by_device(on_cpu, 1); }

// The hardware follows a long row by itself, once it has begun.
template <class T>
JG_INLINE void prefetch_row(const T* row, int64_t size) {
  constexpr int64_t kLine = 64 / sizeof(T);
  for (int64_t i = 0; i < size && i < 8 * kLine; i += kLine) prefetch(row + i);
}

// The first i in [begin, end) where `holds(i)`, or `end`. Once true, `holds` must stay true.
template <class Predicate>
JG_INLINE int64_t first_where(int64_t begin, int64_t end, Predicate holds) {
  while (begin < end) {
    const int64_t middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

// The same, in time logarithmic in the distance from `begin` to the answer.
template <class Predicate>
JG_INLINE int64_t first_nearby_where(int64_t begin, int64_t end, Predicate holds) {
  for (int64_t step = 1; begin < end; step *= 2) {
    const int64_t probe = std::min(begin + step, end) - 1;
    if (holds(probe)) return first_where(begin, probe, holds);
    begin = probe + 1;
  }
  return end;
}

}  // namespace jg
