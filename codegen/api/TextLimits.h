//===- TextLimits.h - Bounding the work of MLIR's parser ------------------===//
//
// That parser, and what later walks or prints its types and attributes,
// recurses without a limit of its own. So the text is measured first.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_CODEGEN_API_TEXTLIMITS_H
#define INGOT_CODEGEN_API_TEXTLIMITS_H

#include "frontend/Source.h"

#include "mlir/IR/MLIRContext.h"

namespace ingot::codegen {

/// Emits an error if brackets, affine operators or aliases nest too deeply, or
/// if an alias stands for too much.
mlir::LogicalResult checkTextLimits(mlir::MLIRContext *context,
                                    const frontend::Source &source);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_API_TEXTLIMITS_H
