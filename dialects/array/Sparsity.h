//===- Sparsity.h - Which entries of a result are stored ------------------===//

#ifndef INGOT_DIALECTS_ARRAY_SPARSITY_H
#define INGOT_DIALECTS_ARRAY_SPARSITY_H

#include "dialects/array/ArrayOps.h"

namespace ingot::array {

/// What an elementwise function makes of absent entries.
enum class Absence : uint8_t {
  /// The result is dense: `cos(S)`, `S + a`, `D / S`.
  Ends,
  /// It is absent where all sparse operands are: `S + T`, `sqrt(S)`, `S ^ 2`.
  InAll,
  /// It is absent where any is, even against a NaN: `S * D`, `S * T`.
  InAny,
  /// It is absent where the first operand is: `S / D`, `S / T`.
  InFirst
};

/// Whether the language gives `function` of `operands` a sparse type. That
/// depends on types and constants alone, never on run-time values.
bool staysSparse(Function function, mlir::ValueRange operands);

/// Follows from the op's function and result type, however its operands fold.
Absence getAbsence(ApplyOp op);

} // namespace ingot::array

#endif // INGOT_DIALECTS_ARRAY_SPARSITY_H
