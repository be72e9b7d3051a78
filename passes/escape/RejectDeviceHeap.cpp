//===- RejectDeviceHeap.cpp - No heap allocation in device code -----------===//

#include "passes/Passes.h"

#include "dialects/fuse/FuseOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ingot {
#define GEN_PASS_DEF_REJECTDEVICEHEAP
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {
/// A breadth-first search over the functions that device code names, so that
/// each allocation is reported once, with a shortest path to it.
class HeapSearch {
public:
  LogicalResult run(ModuleOp module);

private:
  void visit(Operation *op, Operation *scope);
  void report(Operation *op, Operation *scope, const Twine &what);

  SymbolTableCollection symbols;
  /// Entry points, then the functions that they reach.
  SmallVector<Operation *> scopes;
  struct Reference {
    Operation *op = nullptr;
    Operation *scope = nullptr;
  };
  /// How each scope was first reached; empty for an entry point.
  DenseMap<Operation *, Reference> reachedBy;
  bool found = false;
};
} // namespace

static bool isEntryPoint(Operation *op) {
  if (auto function = dyn_cast<gpu::GPUFuncOp>(op))
    return function.isKernel();
  return isa<fuse::MapOp, gpu::LaunchOp>(op) || op->hasAttr("gpu.kernel") ||
         op->hasAttr("nvvm.kernel");
}

static bool allocatesOnHeap(Operation *op) {
  // These two do not state an effect.
  if (isa<memref::ReallocOp, bufferization::AllocTensorOp>(op))
    return true;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return false;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    return isa<MemoryEffects::Allocate>(effect.getEffect()) &&
           !isa<SideEffects::AutomaticAllocationScopeResource>(
               effect.getResource());
  });
}

static bool isAllocator(StringRef name) {
  static constexpr StringLiteral Names[] = {
      "malloc",   "calloc",         "realloc",    "aligned_alloc",
      "memalign", "posix_memalign", "cudaMalloc", "__nv_aligned_device_malloc"};
  // The prefixes are those of C++'s `operator new` and `operator new[]`.
  return llvm::is_contained(Names, name) || name.starts_with("_Znw") ||
         name.starts_with("_Zna");
}

void HeapSearch::report(Operation *op, Operation *scope, const Twine &what) {
  found = true;
  InFlightDiagnostic error = emitError(op->getLoc())
                             << what << " would allocate on the device heap";
  for (Reference step = reachedBy[scope]; step.op; step = reachedBy[scope]) {
    error.attachNote(step.op->getLoc())
        << "'" << SymbolTable::getSymbolName(scope).getValue()
        << "' is reached from here";
    scope = step.scope;
  }
  error.attachNote(scope->getLoc())
      << "device code starts here; allocate before the launch, or on the stack";
}

void HeapSearch::visit(Operation *op, Operation *scope) {
  if (allocatesOnHeap(op))
    report(op, scope, "'" + op->getName().getStringRef() + "'");
  // Any mention counts, since a function whose address is taken can be called.
  op->getAttrDictionary().walk([&](SymbolRefAttr name) {
    auto function = dyn_cast_if_present<FunctionOpInterface>(
        symbols.lookupNearestSymbolFrom(op, name));
    if (!function)
      return;
    if (function.isExternal() && isAllocator(function.getName()))
      report(op, scope, "'" + function.getName() + "'");
    else if (reachedBy.try_emplace(function, Reference{op, scope}).second)
      scopes.push_back(function);
  });
}

LogicalResult HeapSearch::run(ModuleOp module) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isEntryPoint(op))
      return WalkResult::advance();
    scopes.push_back(op);
    reachedBy[op] = {};
    return WalkResult::skip();
  });
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < scopes.size(); ++next) {
    Operation *scope = scopes[next];
    for (Region &region : scope->getRegions())
      region.walk([&](Operation *op) { visit(op, scope); });
  }
  return failure(found);
}

namespace {
struct RejectDeviceHeapPass
    : ingot::impl::RejectDeviceHeapBase<RejectDeviceHeapPass> {
  void runOnOperation() override {
    if (failed(HeapSearch().run(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
