//===- Passes.h - Ingot's passes ------------------------------------------===//

#ifndef INGOT_PASSES_PASSES_H
#define INGOT_PASSES_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

enum class DeviceKind : uint8_t { Cuda, Cpu, Sim };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/Passes.h.inc"

/// Adds every dialect that the pipeline reads or writes.
void registerDialects(mlir::DialectRegistry &registry);

/// Teaches One-Shot Bufferize about the `fuse` ops.
void registerMapBufferization(mlir::DialectRegistry &registry);

} // namespace ingot

#endif // INGOT_PASSES_PASSES_H
