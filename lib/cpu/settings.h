// Limits on what the CPU kernels use. Results never depend on them.
#pragma once

#include <atomic>
#include <type_traits>

namespace jg {

inline std::atomic<int> max_threads{1 << 20};
inline std::atomic<int> max_vector_bytes{64};

// The widest vectors that are allowed and that this processor has.
inline int vector_bytes() {
#ifdef __x86_64__
  static const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  static const bool avx512 =
      avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (avx512 && max_vector_bytes >= 64) return 64;
  if (avx2 && max_vector_bytes >= 32) return 32;
#endif
  return 16;
}

// Calls `f` with that width as a std::integral_constant.
template <class F>
void with_vector_width(F f) {
#ifdef __x86_64__
  const int bytes = vector_bytes();
  if (bytes == 64) return f(std::integral_constant<int, 64>());
  if (bytes == 32) return f(std::integral_constant<int, 32>());
#endif
  f(std::integral_constant<int, 16>());
}

}  // namespace jg
