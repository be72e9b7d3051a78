//===- Passes.td - Ingot's passes, in the order in which they run ---------===//

#ifndef INGOT_PASSES_PASSES_TD
#define INGOT_PASSES_PASSES_TD

include "passes/Options.td"

defvar ScalarDialects = [
  "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
  "::mlir::scf::SCFDialect"
];

def ExpandSolve : Pass<"ingot-expand-solve", "::mlir::func::FuncOp"> {
  let summary = "Turn each ode.solve into its method's loop";
  let description = [{
    The loop is that of one trajectory, and does not say what runs it. Adaptive
    steps are controlled in `f32`, with approximate logarithms and reciprocals,
    so the steps taken can differ between devices. Array states become `array` ops
    in that loop.
  }];
  let dependentDialects = ScalarDialects # ["::ingot::array::ArrayDialect"];
}

def ConvertToMaps : Pass<"ingot-convert-to-maps", "::mlir::func::FuncOp"> {
  let summary = "Turn each dense array op into a fuse.map of its own";
  let description = [{
    Sparse intermediates get no map. Adding one to a dense matrix, or subtracting
    it, becomes a map over its entries; any other use looks its elements up.
    Each `inout` parameter becomes the destination of its own final value.
  }];
  let dependentDialects = ScalarDialects # ["::ingot::fuse::FuseDialect"];
}

def UnifySizes : Pass<"ingot-unify-sizes", "::mlir::func::FuncOp"> {
  let summary = "Check sizes first, and give sizes that must be equal one name";
  let description = [{
    Afterwards two maps have the same space exactly if their extents are the
    same values, and no check can fail once an array has been written.
  }];
}

def Fuse : Pass<"ingot-fuse", "::mlir::func::FuncOp"> {
  let summary = "Fuse maps across statements and outputs";
  let description = [{
    First cheap producers are recomputed wherever they are read, through any
    index map. Then maps over the same space merge, passing values in registers.
    Each map that remains, after the first, says why in its `apart` attribute.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def BindArguments : Pass<"ingot-bind-arguments", "::mlir::func::FuncOp"> {
  let summary = "Replace a kernel's arguments and results with the caller's memory";
  let dependentDialects = ScalarDialects # [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def Bufferize : Pass<"ingot-bufferize", "::mlir::func::FuncOp"> {
  let summary = "Decide which maps write in place, by One-Shot Bufferize";
  let description = [{
    A map may overwrite what it reads if each point reads only the element that
    it writes. Otherwise it writes to a temporary, which another map copies.
  }];
  let dependentDialects = [
    "::ingot::fuse::FuseDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def PlanMemory : Pass<"ingot-plan-memory", "::mlir::func::FuncOp"> {
  let summary = "Place all temporaries in one workspace, reused by liveness";
  let dependentDialects = ["::ingot::host::HostDialect"];
}

def SplitByEntries : Pass<"ingot-split-by-entries", "::mlir::func::FuncOp"> {
  let summary = "Turn a map over a sparse matrix into one over its positions";
  let description = [{
    Each point finds its own row or column by binary search, so neither a long
    row nor a run of empty ones unbalances the work.
  }];
  let dependentDialects = ScalarDialects;
}

def Schedule : Pass<"ingot-schedule", "::mlir::ModuleOp"> {
  let summary = "Turn each map into guarded launches of its variants";
  let description = [{
    Each variant is a `gpu.module` of its own, so that it can be compiled when
    it is first launched. `sim` gets the very schedule of `cuda`.
  }];
  let options = [DeviceOption, VectorBitsOption];
  let dependentDialects = ScalarDialects # [
    "::ingot::host::HostDialect", "::mlir::gpu::GPUDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def RejectDeviceHeap : Pass<"ingot-reject-device-heap", "::mlir::ModuleOp"> {
  let summary = "Fail if device code can reach a heap allocation";
  let description = [{
    Device code is the body of a `fuse.map` or a `gpu.launch`, a GPU kernel, and
    every function that those name, directly or not.
  }];
}

#endif // INGOT_PASSES_PASSES_TD
