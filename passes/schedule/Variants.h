//===- Variants.h - The ways to run a map, and when each applies ----------===//

#ifndef INGOT_PASSES_SCHEDULE_VARIANTS_H
#define INGOT_PASSES_SCHEDULE_VARIANTS_H

#include "passes/schedule/Accesses.h"

namespace ingot {

/// What a schedule knows of the hardware.
struct Machine {
  /// Whether a block has many threads, as on a GPU. Otherwise it has one, which
  /// has a vector unit.
  bool hasThreads;
  unsigned vectorBits;
};

/// A way to run a map. The points are cut into groups of `lanes`, and a thread
/// does a group at once.
struct Variant {
  enum class Layout : uint8_t {
    /// A group is consecutive in row-major order, and so are its elements in
    /// the arrays that have the space's shape.
    Contiguous,
    /// A group lies in one row, and its elements are adjacent.
    Rows,
    /// Every element has an address of its own.
    Strided
  };

  /// Whether a group makes `access` as one vector.
  bool vectorizes(const LinearAccess &access) const;
  std::string getName() const;

  Layout layout;
  unsigned lanes;
  /// Whether indices have 32 bits, which makes dividing them far cheaper.
  bool isNarrow;
};

/// The variants worth having, best first. The last is right for any arguments.
llvm::SmallVector<Variant> chooseVariants(const FlatMap &map, Machine machine);

/// Whether `variant` is right for the arguments, as host code and in words.
Val emitGuard(const FlatMap &map, const Variant &variant, Machine machine);
std::string describeGuard(const Variant &variant, Machine machine);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_VARIANTS_H
