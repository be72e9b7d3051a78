//===- Poison.h - What uninitialised memory holds on sim ------------------===//

#ifndef INGOT_RUNTIME_SIM_POISON_H
#define INGOT_RUNTIME_SIM_POISON_H

#include <cstdint>

namespace ingot::rt {

/// Repeated, this is a NaN in every float type and a huge i32 or i64, so that
/// reading it spoils a result or takes an index out of bounds.
inline constexpr uint32_t PoisonWord = 0x7FFF7FFF;

inline void poison(void *data, int64_t bytes) {
  auto *target = static_cast<uint8_t *>(data);
  for (int64_t i = 0; i < bytes; ++i)
    target[i] = static_cast<uint8_t>(i % 2 ? PoisonWord >> 8 : PoisonWord);
}

} // namespace ingot::rt

#endif // INGOT_RUNTIME_SIM_POISON_H
