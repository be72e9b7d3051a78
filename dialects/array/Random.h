//===- Random.h - Counter-based random numbers ------------------*- C++ -*-===//
//
// A number is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011) of a
// counter, keyed by the seed. Programs depend on these values, so they can
// never change.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_ARRAY_RANDOM_H
#define INGOT_DIALECTS_ARRAY_RANDOM_H

#include "dialects/support/Emitter.h"

namespace ingot::array {

/// A counter, of which `position` is the first two words. It and the seed are
/// `i64`s, and the others `i32`s.
struct Draw {
  Val seed, position, third, fourth;
};

/// An `f64` in [0, 1).
Val drawUniform(const Draw &draw);
/// A standard normal number. Both float types get the same, up to rounding.
Val drawNormal(const Draw &draw, mlir::Type real);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_RANDOM_H
