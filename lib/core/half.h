// Reading half precision, with no branch and no special instruction.
#pragma once

#include "core/portable.h"

namespace jg {

enum class Format { kFull, kBfloat16, kFloat16 };

// `Words` is uint32_t or a vector of them, each holding 16 bits, and `Floats` is its float twin.
template <Format kFormat, class Floats, class Words>
JG_INLINE Floats widen(Words half) {
  if constexpr (kFormat == Format::kBfloat16) {
    return bit_cast<Floats>(half << 16);
  } else {
    // The product corrects the exponent's bias, and makes subnormal numbers normal.
    const Words magnitude = half & 0x7fff, is_special = (magnitude + 0x400) >> 15;
    const Words scaled = bit_cast<Words>(bit_cast<Floats>(magnitude << 13) * 0x1p112f);
    return bit_cast<Floats>(scaled | ((0 - is_special) & 0x7f800000) | (half ^ magnitude) << 16);
  }
}

}  // namespace jg
