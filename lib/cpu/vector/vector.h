// Vectors of JG_VECTOR_BYTES bytes. Every source file in this folder is compiled once a width.
//
// Code between JG_VECTOR_BEGIN and JG_VECTOR_END may use that width's instructions, and is private
// to its file. Compiler flags would also widen the shared inline functions, and the linker could
// then hand a widened copy to a processor that cannot run it. So include nothing in between.
#pragma once

#include <array>

#include "core/portable.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define JG_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define JG_TARGET_PUSH(features) \
  JG_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define JG_TARGET_POP JG_PRAGMA(clang attribute pop)
#else
#define JG_TARGET_PUSH(features) JG_PRAGMA(GCC push_options) JG_PRAGMA(GCC target features)
#define JG_TARGET_POP JG_PRAGMA(GCC pop_options)
#endif

// clang-format off
#if JG_VECTOR_BYTES == 64
#define JG_VECTOR_BEGIN JG_TARGET_PUSH("avx2,bmi,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl") namespace {
#define JG_VECTOR_END } JG_TARGET_POP
#elif JG_VECTOR_BYTES == 32
#define JG_VECTOR_BEGIN JG_TARGET_PUSH("avx2,bmi,bmi2,popcnt") namespace {
#define JG_VECTOR_END } JG_TARGET_POP
#else
#define JG_VECTOR_BEGIN namespace {
#define JG_VECTOR_END }
#endif
// clang-format on

namespace jg {

// For each choice among lanes of kWords 32-bit words, the numbers of the chosen words, a byte each.
template <int kWords>
inline constexpr auto kChosenWords = [] {
  std::array<uint64_t, (1 << 8 / kWords)> table{};
  for (size_t lanes = 0; lanes < table.size(); ++lanes) {
    for (int word = 7; word >= 0; --word) {
      if (lanes >> word / kWords & 1) table[lanes] = table[lanes] << 8 | word;
    }
  }
  return table;
}();

JG_VECTOR_BEGIN

template <class T, int kBytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(kBytes)));
};

template <class T, int kBytes = JG_VECTOR_BYTES>
using Vector = typename VectorOf<T, kBytes>::type;

template <class T>
constexpr int kLanes = JG_VECTOR_BYTES / sizeof(T);

template <class T>
JG_INLINE Vector<T> load(const T* from) {
  typedef T Unaligned __attribute__((vector_size(JG_VECTOR_BYTES), aligned(alignof(T))));
  return *reinterpret_cast<const Unaligned*>(from);
}

template <class T>
JG_INLINE void store(T* to, Vector<T> values) {
  typedef T Unaligned __attribute__((vector_size(JG_VECTOR_BYTES), aligned(alignof(T))));
  *reinterpret_cast<Unaligned*>(to) = values;
}

template <class T>
JG_INLINE Vector<T> splat(T value) {
  return value - Vector<T>{};
}

// 0, 1, 2, ...
template <class T>
JG_INLINE Vector<T> lane_numbers() {
  static constexpr T kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

template <class V>
JG_INLINE V lesser(V a, V b) {
  return a < b ? a : b;
}

template <class V>
JG_INLINE V greater(V a, V b) {
  return a > b ? a : b;
}

// The largest lane, or with kLargest false the smallest.
template <bool kLargest = true, class V>
JG_INLINE auto extreme(V values) {
  using T = std::remove_cvref_t<decltype(values[0])>;
  if constexpr (sizeof(V) == 2 * sizeof(T)) {
    return kLargest ? greater<T>(values[0], values[1]) : lesser<T>(values[0], values[1]);
  } else {
    Vector<T, sizeof(V) / 2> halves[2];
    memcpy(halves, &values, sizeof values);
    return extreme<kLargest>(kLargest ? greater(halves[0], halves[1])
                                      : lesser(halves[0], halves[1]));
  }
}

template <class V>
JG_INLINE auto sum_of_lanes(V values) {
  using T = std::remove_cvref_t<decltype(values[0])>;
  if constexpr (sizeof(V) == 2 * sizeof(T)) {
    return values[0] + values[1];
  } else {
    Vector<T, sizeof(V) / 2> halves[2];
    memcpy(halves, &values, sizeof values);
    return sum_of_lanes(halves[0] + halves[1]);
  }
}

// In no particular order of the axes, so the last bits depend on the width.
template <class T>
JG_INLINE T dot(const T* a, const T* b, int64_t dims) {
  Vector<T> sums{};
  int64_t axis = 0;
  for (; axis + kLanes<T> <= dims; axis += kLanes<T>) sums += load(a + axis) * load(b + axis);
  T sum = sum_of_lanes(sums);
  for (; axis < dims; ++axis) sum += a[axis] * b[axis];
  return sum;
}

// Bit i is set where a[i] < b[i], or with kOrEqual where a[i] <= b[i].
template <bool kOrEqual = false, class V>
JG_INLINE uint32_t lanes_below(V a, V b) {
  [[maybe_unused]] constexpr bool kSingle = sizeof(a[0]) == 4;
#if JG_VECTOR_BYTES == 64
  constexpr int kTest = kOrEqual ? _CMP_LE_OQ : _CMP_LT_OQ;
  constexpr int kIntegerTest = kOrEqual ? _MM_CMPINT_LE : _MM_CMPINT_LT;
  if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(a[0])>>) {
    return kSingle ? _mm512_cmp_epi32_mask((__m512i)a, (__m512i)b, kIntegerTest)
                   : _mm512_cmp_epi64_mask((__m512i)a, (__m512i)b, kIntegerTest);
  } else if constexpr (kSingle) {
    return _mm512_cmp_ps_mask(a, b, kTest);
  } else {
    return _mm512_cmp_pd_mask(a, b, kTest);
  }
#else
  const auto holds = kOrEqual ? a <= b : a < b;
#if JG_VECTOR_BYTES == 32
  return kSingle ? _mm256_movemask_ps((__m256)holds) : _mm256_movemask_pd((__m256d)holds);
#elif defined(__x86_64__)
  return kSingle ? _mm_movemask_ps((__m128)holds) : _mm_movemask_pd((__m128d)holds);
#else
  uint32_t bits = 0;
  for (unsigned i = 0; i < sizeof a / sizeof a[0]; ++i) bits |= holds[i] & (1u << i);
  return bits;
#endif
#endif
}

// Bit i is set where `bytes[i]` is zero.
template <int kCount>
JG_INLINE uint32_t zero_bytes(const uint8_t* bytes) {
#ifdef __x86_64__
  int64_t words[2] = {};
  memcpy(words, bytes, kCount);
  const __m128i loaded = _mm_set_epi64x(words[1], words[0]);
  return _mm_movemask_epi8(_mm_cmpeq_epi8(loaded, __m128i{})) & ((1u << kCount) - 1);
#else
  uint32_t bits = 0;
  for (int i = 0; i < kCount; ++i) bits |= uint32_t{bytes[i] == 0} << i;
  return bits;
#endif
}

// As many ids as a vector of T has lanes, each as wide as a T.
template <class T>
JG_INLINE Vector<BitsOf<T>> load_ids(const int32_t* from) {
  Vector<int32_t, 4 * kLanes<T>> ids;
  memcpy(&ids, from, sizeof ids);
  return __builtin_convertvector(ids, Vector<BitsOf<T>>);
}

// Stores the chosen lanes side by side. It may write a whole vector.
template <class T>
JG_INLINE void store_chosen(T* to, Vector<T> values, uint32_t lanes) {
#if JG_VECTOR_BYTES == 64
  const auto words = (__m512i)values;
  store(to, (Vector<T>)(sizeof(T) == 4 ? _mm512_mask_compress_epi32(words, lanes, words)
                                       : _mm512_mask_compress_epi64(words, lanes, words)));
#elif JG_VECTOR_BYTES == 32
  const auto order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kChosenWords<sizeof(T) / 4>[lanes]));
  store(to, (Vector<T>)_mm256_permutevar8x32_epi32((__m256i)values, order));
#else
  for (int lane = 0; lane < kLanes<T>; ++lane) {
    *to = values[lane];
    to += lanes >> lane & 1;
  }
#endif
}

// Stores `first + lane` for each chosen lane, and returns how many. It may write a whole vector.
JG_INLINE int list_lanes(int32_t* to, Vector<int32_t> first, uint32_t lanes) {
#if JG_VECTOR_BYTES == 32
  store(to,
        (Vector<int32_t>)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kChosenWords<1>[lanes])) + first);
#elif JG_VECTOR_BYTES == 16
  static constexpr auto kChosen = [] {
    std::array<int32_t, 64> table{};
    for (int i = 0; i < 64; ++i) table[i] = kChosenWords<1>[i / 4] >> i % 4 * 8 & 0xFF;
    return table;
  }();
  store(to, load(kChosen.data() + 4 * lanes) + first);
#else
  store_chosen(to, lane_numbers<int32_t>() + first, lanes);
#endif
  return count_bits(lanes);
}

// Each lane holds two int16, and gets the sum of their products with the other vector's two.
JG_INLINE Vector<int32_t> dot_pairs(Vector<int32_t> a, Vector<int32_t> b) {
#if JG_VECTOR_BYTES == 64
  return (Vector<int32_t>)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif JG_VECTOR_BYTES == 32
  return (Vector<int32_t>)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
  return (Vector<int32_t>)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

JG_VECTOR_END
}  // namespace jg
