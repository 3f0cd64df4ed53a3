// Relaxed atomics on plain memory. Only the end of a loop orders them. Each returns the old value.
#pragma once

#include "core/portable.h"

namespace jg {

template <class T>
JG_INLINE T atomic_load(const T* at) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(at);
#else
  return __atomic_load_n(at, __ATOMIC_RELAXED);
#endif
}

template <class T>
JG_INLINE void atomic_store(T* at, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(at) = value;
#else
  __atomic_store_n(at, value, __ATOMIC_RELAXED);
#endif
}

// The type under which CUDA overloads its atomics for T.
template <class T>
using CudaWord = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <class T>
JG_INLINE T compare_and_swap(T* at, std::type_identity_t<T> expected,
                             std::type_identity_t<T> desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(reinterpret_cast<CudaWord<T>*>(at), CudaWord<T>(expected), CudaWord<T>(desired));
#else
  __atomic_compare_exchange_n(at, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

template <class T>
JG_INLINE T atomic_add(T* at, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<CudaWord<T>*>(at), CudaWord<T>(value));
#else
  return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
#endif
}

// Sets a bit of a bitmap, and returns whether it was clear. A thread that is `alone` needs no
// atomic.
JG_INLINE bool claim_bit(uint32_t* bitmap, uint64_t index, bool alone = false) {
  uint32_t* word = bitmap + index / 32;
  const uint32_t bit = uint32_t{1} << index % 32;
  if (alone) {
    const uint32_t old = *word;
    *word = old | bit;
    return !(old & bit);
  }
  if (atomic_load(word) & bit) return false;
#ifdef __CUDA_ARCH__
  return !(atomicOr(word, bit) & bit);
#else
  return !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
#endif
}

template <class T>
JG_INLINE T atomic_min(T* at, std::type_identity_t<T> value) {
  static_assert(std::is_unsigned_v<T>);
#ifdef __CUDA_ARCH__
  return atomicMin(reinterpret_cast<CudaWord<T>*>(at), CudaWord<T>(value));
#else
  T seen = atomic_load(at);
  while (value < seen) {
    const T found = compare_and_swap(at, seen, value);
    if (found == seen) break;
    seen = found;
  }
  return seen;
#endif
}

}  // namespace jg
