//===- PackLines.h - Storing some slots on a CPU --------------------------===//
//
// The lines are cut into *pieces* of about equal work. The patterns are merged
// along each twice: to count its entries, and to write them.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PASSES_SPARSE_PACKLINES_H
#define INGOT_PASSES_SPARSE_PACKLINES_H

#include "passes/sparse/Slots.h"

namespace ingot {

using EntryTest = llvm::function_ref<Val(const Slots::Entry &)>;

struct Packed {
  mlir::Value entries;
  /// A vector for each of the elements, and then any offsets.
  mlir::ValueRange arrays;
};

/// Stores `elements` for the entries at which `holds`, or for all if that is
/// null. With an `offsetType`, it also stores where each line starts. `about`
/// is for `explain`.
Packed packLines(const Slots &slots, EntryTest holds, mlir::TypeRange elements,
                 llvm::function_ref<Vals(const Slots::Entry &)> getElements,
                 mlir::IntegerType offsetType, llvm::StringRef about);

} // namespace ingot

#endif // INGOT_PASSES_SPARSE_PACKLINES_H
