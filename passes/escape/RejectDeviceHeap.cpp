//===- RejectDeviceHeap.cpp - No heap allocation in device code -----------===//
//
// Any allocation that is left is refused, whatever the analyses make of it.
// They serve only to say why it is still there.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "passes/analysis/Flow.h"
#include "passes/escape/Describe.h"
#include "passes/escape/DeviceCode.h"
#include "passes/escape/Placement.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot {
#define GEN_PASS_DEF_REJECTDEVICEHEAP
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {
class Gate {
public:
  explicit Gate(Operation *root) : code(root) {}

  LogicalResult run();

private:
  void check(Operation *op);
  void checkAllocation(const Allocation &allocation);
  void refuseSize(const Allocation &allocation, const Fate &fate,
                  const Blame &blame);
  /// Starts an error on `op`. `explain` adds the notes that are its own.
  void refuse(Operation *op, const Twine &message,
              function_ref<void(InFlightDiagnostic &)> explain = {});
  void refuse(const Allocation &allocation, const Twine &why, const Twine &fix,
              function_ref<void(InFlightDiagnostic &)> explain = {});

  DeviceCode code;
  EscapeAnalysis analysis;
  Operation *scope = nullptr;
  /// The allocations whose only fault is that they are still there. They are
  /// often held back by another, so are reported only if there is none.
  SmallVector<std::pair<Operation *, Allocation>> unplaced;
  SmallVector<std::pair<Operation *, Operation *>> frees;
  bool hasFailed = false;
};
} // namespace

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

static bool isAllocator(Operation *op) {
  static constexpr StringLiteral Names[] = {
      "malloc",   "calloc",         "realloc",    "aligned_alloc",
      "memalign", "posix_memalign", "cudaMalloc", "__nv_aligned_device_malloc"};
  auto function = cast<FunctionOpInterface>(op);
  StringRef name = function.getName();
  // The prefixes are those of C++'s `operator new` and `operator new[]`.
  return function.isExternal() &&
         (llvm::is_contained(Names, name) || name.starts_with("_Znw") ||
          name.starts_with("_Zna"));
}

void Gate::refuse(Operation *op, const Twine &message,
                  function_ref<void(InFlightDiagnostic &)> explain) {
  hasFailed = true;
  InFlightDiagnostic error = emitError(op->getLoc(), message);
  code.explainPath(error, scope);
  if (explain)
    explain(error);
}

void Gate::refuse(const Allocation &allocation, const Twine &why,
                  const Twine &fix,
                  function_ref<void(InFlightDiagnostic &)> explain) {
  refuse(allocation.getOp(),
         Twine(allocation.isOnHeap()
                   ? "this array would need the device heap: "
                   : "this array would need a stack that grows: ") +
             why + "; " + fix,
         explain);
}

void Gate::refuseSize(const Allocation &allocation, const Fate &fate,
                      const Blame &blame) {
  bool isInMap = isa<fuse::MapOp>(scope);
  StringRef cap = isInMap ? "cap it, as in minimum(size, 64)"
                          : "cap it with a constant, as by 'arith.minui'";
  auto note = [&](StringRef text) {
    return [&blame, text](InFlightDiagnostic &error) {
      error.attachNote(blame.source.getLoc()) << text;
    };
  };
  if (blame.overflow)
    return refuse(allocation, "its size may overflow",
                  "cap it after the arithmetic, or on both sides before",
                  [&](InFlightDiagnostic &error) {
                    note("this may be any number")(error);
                    error.attachNote(blame.overflow->getLoc())
                        << "so this may wrap around";
                  });
  if (blame.isCarried && !fate.survivors.empty())
    return refuse(allocation,
                  "it is carried from one iteration to the next, "
                  "and grows",
                  "make it once, before the loop, in its largest size",
                  [&](InFlightDiagnostic &error) {
                    attachPath(error, fate.getPath(fate.survivors.front()));
                    note("the next size comes from here")(error);
                  });
  if (blame.isCarried)
    return refuse(allocation, "its size changes from one iteration to the next",
                  cap, note("the loop changes this without a known bound"));
  auto argument = dyn_cast<BlockArgument>(blame.source);
  if (argument && isEntryPoint(argument.getOwner()->getParentOp()))
    return refuse(allocation,
                  "its size depends on an argument of the kernel, which has no "
                  "workspace",
                  "pass the memory in, or " + cap,
                  note("the size comes from this argument"));
  refuse(allocation, "its size depends on data", cap,
         note("the size comes from here, and is not known before the launch"));
}

void Gate::checkAllocation(const Allocation &allocation) {
  Fate fate = analysis.getFate(allocation);
  if (fate.escape)
    return refuse(
        allocation, describeEscape(*fate.escape), suggestFix(*fate.escape),
        [&](InFlightDiagnostic &error) { attachEscape(error, *fate.escape); });

  // Lowering moves such a buffer to the start of its function.
  Bounds constants;
  Operation *op = allocation.getOp();
  if (!allocation.isOnHeap() && fate.survivors.empty() &&
      llvm::all_of(op->getOperands(), getConstantIntValue))
    return;

  Blame blame = allocation.countElements(constants).blame;
  auto map = dyn_cast<fuse::MapOp>(scope);
  if (map) {
    Operation *start = findFirstLaunch(map);
    Emitter host(map.getLoc(), start);
    Bounds bounds(host, start);
    blame = allocation.countElements(bounds).blame;
  }
  if (blame)
    return refuseSize(allocation, fate, blame);
  if (map && canUseWorkspace(map)) {
    unplaced.emplace_back(scope, allocation);
    return;
  }

  double bytes = allocation.getMostBytes(constants) *
                 static_cast<double>(countCopies(fate));
  if (map && bytes + countStackBytes(scope) > StackBudget)
    return refuse(allocation,
                  "it is too large for the stack, and a launch that reduces or "
                  "scans has no workspace",
                  "store the result of the comprehension in an out parameter");
  double used = 0;
  for (Operation *entry : code.getScopes())
    if (SetVector<Operation *> reached = code.findReachable(entry);
        reached.contains(scope)) {
      double sum = 0;
      for (Operation *function : reached)
        sum += countStackBytes(function);
      used = std::max(used, sum);
    }
  if (bytes + used > StackBudget)
    return refuse(
        allocation,
        llvm::formatv("it can take {0:F0} bytes, and a thread has {1:F0} left "
                      "of its {2} bytes of stack",
                      bytes, std::max(StackBudget - used, 0.0), StackBudget),
        "make it smaller, or pass the memory in");
  unplaced.emplace_back(scope, allocation);
}

void Gate::check(Operation *op) {
  if (std::optional<Allocation> allocation = Allocation::match(op)) {
    if (!allocation->isPlaced())
      checkAllocation(*allocation);
    return;
  }
  constexpr StringLiteral Advice =
      "' would allocate on the device heap; only 'malloc' and a plain "
      "'memref.alloc' can be moved off it";
  if (allocatesOnHeap(op))
    refuse(op, "'" + op->getName().getStringRef() + Advice);
  for (const Mention &mention : code.getMentions(scope))
    if (mention.op == op && isAllocator(mention.to))
      refuse(op,
             "'" + SymbolTable::getSymbolName(mention.to).getValue() + Advice);
  if (isRelease(op) && !isa<LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(op))
    frees.emplace_back(scope, op);
}

LogicalResult Gate::run() {
  if (std::optional<Mention> cycle = code.findRecursion()) {
    scope = cycle->from;
    refuse(cycle->op, "'" + SymbolTable::getSymbolName(cycle->to).getValue() +
                          "' is recursive, so its stack has no bound; write "
                          "it as a loop");
    return failure();
  }
  for (Operation *current : code.getScopes()) {
    scope = current;
    for (Region &region : scope->getRegions())
      region.walk([&](Operation *op) { check(op); });
  }
  if (hasFailed)
    return failure();
  for (auto [where, allocation] : unplaced) {
    scope = where;
    refuse(allocation, "it does not escape, but has not been given a place",
           "run --ingot-promote-to-stack and --ingot-promote-to-workspace");
  }
  if (hasFailed)
    return failure();
  for (auto [where, free] : frees) {
    scope = where;
    refuse(free, "this frees memory that the kernel did not allocate, which "
                 "needs the device heap; free it on the host");
  }
  return failure(hasFailed);
}

namespace {
struct RejectDeviceHeapPass
    : ingot::impl::RejectDeviceHeapBase<RejectDeviceHeapPass> {
  void runOnOperation() override {
    if (failed(Gate(getOperation()).run()))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
