//===- Registry.cpp - The dialects that Ingot knows -----------------------===//

#include "passes/Passes.h"

#include "dialects/array/ArrayOps.h"
#include "dialects/fuse/FuseOps.h"
#include "dialects/host/HostOps.h"
#include "dialects/ode/OdeOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

void ingot::registerDialects(DialectRegistry &registry) {
  registry
      .insert<array::ArrayDialect, fuse::FuseDialect, host::HostDialect,
              ode::OdeDialect, arith::ArithDialect,
              bufferization::BufferizationDialect, cf::ControlFlowDialect,
              func::FuncDialect, gpu::GPUDialect, LLVM::LLVMDialect,
              math::MathDialect, memref::MemRefDialect, NVVM::NVVMDialect,
              scf::SCFDialect, tensor::TensorDialect, vector::VectorDialect>();
  // Only MLIR input loads these.
  registry.insert<affine::AffineDialect, linalg::LinalgDialect,
                  sparse_tensor::SparseTensorDialect>();
}
