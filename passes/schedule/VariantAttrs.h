//===- VariantAttrs.h - What a variant's module says of it ----------------===//

#ifndef INGOT_PASSES_SCHEDULE_VARIANTATTRS_H
#define INGOT_PASSES_SCHEDULE_VARIANTATTRS_H

#include "llvm/ADT/StringRef.h"

namespace ingot {

/// Attributes of a variant's `gpu.module`. Compiling reads the first three;
/// the rest are for `ingot explain`.
inline constexpr llvm::StringLiteral IndexBitsAttr = "ingot.index_bits";
inline constexpr llvm::StringLiteral ElasticAttr = "ingot.elastic";
inline constexpr llvm::StringLiteral CooperativeAttr = "ingot.cooperative";
inline constexpr llvm::StringLiteral LaunchAttr = "ingot.launch";
inline constexpr llvm::StringLiteral VariantAttr = "ingot.variant";
inline constexpr llvm::StringLiteral GuardAttr = "ingot.guard";
inline constexpr llvm::StringLiteral LanesAttr = "ingot.lanes";

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_VARIANTATTRS_H
