//===- Lowering.td - The passes that know the runtime and the target ------===//

#ifndef INGOT_CODEGEN_LOWER_LOWERING_TD
#define INGOT_CODEGEN_LOWER_LOWERING_TD

include "passes/Options.td"

def LowerMath : Pass<"ingot-lower-math"> {
  let summary = "Turn math ops that no instruction computes into library calls";
  let description = [{
    `cuda` calls libdevice, and the others call libm, or libmvec for vectors. On
    `cuda`, an op with the `afn` flag becomes an approximate instruction, which
    changes bits. Runs on a module, and leaves nested modules alone.
  }];
  let options = [DeviceOption, VectorBitsOption];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def LowerDevice : Pass<"ingot-lower-device", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower a variant to the LLVM dialect, and NVVM for a GPU";
  let options = [DeviceOption];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"
  ];
}

def LowerHost : Pass<"ingot-lower-host", "::mlir::ModuleOp"> {
  let summary = "Lower kernels to LLVM functions that call the runtime";
  let description = [{
    A launch names its device function by the place of its `gpu.module` among
    the others. Those modules are left as they are.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect"
  ];
}

#endif // INGOT_CODEGEN_LOWER_LOWERING_TD
