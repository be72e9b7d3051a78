//===- PromoteToStack.cpp - Bounded buffers that stay, on the stack -------===//

#include "passes/Passes.h"

#include "passes/analysis/Flow.h"
#include "passes/escape/DeviceCode.h"
#include "passes/escape/Placement.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {
#define GEN_PASS_DEF_PROMOTETOSTACK
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// What `malloc` promises on a GPU.
constexpr unsigned MallocAlignment = 16;

namespace {
struct Candidate {
  Allocation allocation;
  Operation *scope;
  Fate fate;
  /// In each copy, and of all the copies.
  double elements, bytes;
};
} // namespace

static bool isPointer(const Allocation &allocation) {
  return isa<LLVM::LLVMPointerType>(allocation.getBuffer().getType());
}

/// The allocations that do not escape and are within the budget by themselves.
static std::vector<Candidate> findCandidates(const DeviceCode &code) {
  EscapeAnalysis analysis;
  Bounds constants;
  std::vector<Candidate> candidates;
  for (Operation *scope : code.getScopes())
    scope->walk([&](Operation *op) {
      std::optional<Allocation> allocation = Allocation::match(op);
      if (!allocation || allocation->isPlaced())
        return;
      Fate fate = analysis.getFate(*allocation);
      auto copies = static_cast<double>(countCopies(fate));
      double elements = allocation->countElements(constants).value.getMost();
      // A pointer just past the end of one copy must not be in the next.
      if (copies > 1 && (isPointer(*allocation) || elements == 0))
        ++elements;
      double bytes = copies * elements *
                     static_cast<double>(allocation->getElementBytes());
      if (!fate.escape && bytes <= StackBudget)
        candidates.push_back(
            {*allocation, scope, std::move(fate), elements, bytes});
    });
  return candidates;
}

//===----------------------------------------------------------------------===//
// Buffers that outlive their function
//===----------------------------------------------------------------------===//

static bool canInline(FunctionOpInterface function) {
  // A copy of an argument, or a buffer of the function's own, would be lost.
  return function.front().getNumArguments() == function.getNumArguments() &&
         llvm::none_of(llvm::seq(function.getNumArguments()), [&](unsigned n) {
           return function.getArgAttr(n, LLVM::LLVMDialect::getByValAttrName());
         });
}

/// The body goes in a region of its own, since the call may be in one that
/// cannot have several blocks.
static void inlineCall(Operation *call, FunctionOpInterface callee) {
  IRRewriter rewriter(call);
  auto inlined = scf::ExecuteRegionOp::create(rewriter, call->getLoc(),
                                              call->getResultTypes());
  IRMapping mapping;
  mapping.map(callee.getArguments(),
              cast<CallOpInterface>(call).getArgOperands());
  Region &body = inlined.getRegion();
  callee.getFunctionBody().cloneInto(&body, mapping);
  for (Block &block : callee.getFunctionBody())
    if (isReturn(&block.back())) {
      Operation *end = mapping.lookup(&block.back());
      rewriter.setInsertionPoint(end);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(end, end->getOperands());
    }
  body.walk([&](Operation *op) {
    op->setLoc(CallSiteLoc::get(op->getLoc(), call->getLoc()));
  });
  rewriter.replaceOp(call, inlined);
  if (!body.hasOneBlock())
    return;
  Operation *yield = body.front().getTerminator();
  rewriter.inlineBlockBefore(&body.front(), inlined);
  rewriter.replaceOp(inlined, yield->getOperands());
  rewriter.eraseOp(yield);
}

/// Inlines one function that returns a candidate, whose buffer can then live in
/// the frame of each caller. Returns whether there was one.
static bool inlineOneMaker(const DeviceCode &code,
                           ArrayRef<Candidate> candidates) {
  const auto *returned = llvm::find_if(candidates, [](const Candidate &one) {
    return !one.fate.results.empty() && one.allocation.isOnHeap() &&
           canInline(cast<FunctionOpInterface>(one.scope));
  });
  if (returned == candidates.end() || code.findRecursion())
    return false;
  auto maker = cast<FunctionOpInterface>(returned->scope);
  for (Operation *scope : code.getScopes())
    for (const Mention &mention : code.getMentions(scope))
      if (mention.to == maker)
        inlineCall(mention.op, maker);
  if (SymbolTable::symbolKnownUseEmpty(maker, maker->getParentOp()))
    maker.erase();
  return true;
}

//===----------------------------------------------------------------------===//
// Promotion
//===----------------------------------------------------------------------===//

/// Takes the smallest first, so that the fewest are left for the workspace. A
/// function counts once for each entry point that reaches it, since without
/// recursion it is on a thread's stack at most once.
static SmallVector<Candidate *> spendBudget(const DeviceCode &code,
                                            std::vector<Candidate> &all) {
  struct Thread {
    SetVector<Operation *> scopes;
    double bytes = 0;
  };
  SmallVector<Thread, 0> threads;
  for (Operation *entry :
       llvm::make_filter_range(code.getScopes(), isEntryPoint)) {
    Thread &thread = threads.emplace_back(code.findReachable(entry));
    for (Operation *scope : thread.scopes)
      thread.bytes += countStackBytes(scope);
  }

  auto sorted = llvm::to_vector(llvm::make_pointer_range(all));
  llvm::sort(sorted, [](Candidate *a, Candidate *b) {
    return std::pair(a->bytes, a) < std::pair(b->bytes, b);
  });
  SmallVector<Candidate *> chosen;
  for (Candidate *candidate : sorted) {
    auto users = llvm::make_filter_range(threads, [&](const Thread &thread) {
      return thread.scopes.contains(candidate->scope);
    });
    if (!candidate->fate.results.empty() ||
        llvm::any_of(users, [&](const Thread &thread) {
          return thread.bytes + candidate->bytes > StackBudget;
        }))
      continue;
    for (Thread &thread : users)
      thread.bytes += candidate->bytes;
    chosen.push_back(candidate);
  }
  return chosen;
}

/// The shape that `allocation` always has, if there is one.
static std::optional<SmallVector<int64_t>>
getFixedShape(const Candidate &candidate, MemRefType type) {
  auto shape = getConstantIntValues(getMixedValues(
      type.getShape(), candidate.allocation.getOp()->getOperands(),
      type.getContext()));
  if (!shape || llvm::any_of(*shape, [](int64_t size) { return size <= 0; }))
    return std::nullopt;
  return shape;
}

static Value emitCopy(Emitter &e, const Candidate &candidate) {
  Operation *op = candidate.allocation.getOp();
  Type result = op->getResult(0).getType();
  auto elements = static_cast<int64_t>(candidate.elements);
  if (auto type = dyn_cast<MemRefType>(result)) {
    auto shape =
        getFixedShape(candidate, type).value_or(SmallVector<int64_t>{elements});
    return memref::AllocaOp::create(
        e,
        MemRefType::get(shape, type.getElementType(), AffineMap(),
                        type.getMemorySpace()),
        op->getAttrOfType<IntegerAttr>("alignment"));
  }
  Value count = LLVM::ConstantOp::create(e, e.getI64Type(), elements);
  if (auto variable = dyn_cast<LLVM::AllocaOp>(op))
    return LLVM::AllocaOp::create(e, result, variable.getElemType(), count,
                                  variable.getAlignment().value_or(0));
  return LLVM::AllocaOp::create(e, result, e.getI8Type(), count,
                                MallocAlignment);
}

/// Leaves the allocation without uses.
static void promote(const Candidate &candidate) {
  const Allocation &allocation = candidate.allocation;
  Operation *op = allocation.getOp();
  Emitter e(op->getLoc(), allocation.getFrame(),
            allocation.getFrame()->begin());
  SmallVector<Value> copies;
  for (int64_t left = countCopies(candidate.fate); left > 0; --left)
    copies.push_back(emitCopy(e, candidate));

  e.setInsertionPoint(op);
  Value buffer = copies.front();
  if (copies.size() > 1)
    buffer = chooseFreeCopy(
        e, candidate.fate, copies,
        e.integer(e.getI64Type(), static_cast<int64_t>(candidate.elements) *
                                      allocation.getElementBytes()));
  if (auto type = dyn_cast<MemRefType>(allocation.getBuffer().getType()))
    buffer = getFixedShape(candidate, type)
                 ? e.make<memref::CastOp>(type, buffer).get()
                 : shapeLike(e, allocation, buffer);
  allocation.getBuffer().replaceAllUsesWith(buffer);
}

namespace {
struct PromoteToStackPass
    : ingot::impl::PromoteToStackBase<PromoteToStackPass> {
  void runOnOperation() override {
    DeviceCode code(getOperation());
    std::vector<Candidate> candidates = findCandidates(code);
    if (candidates.empty())
      return markAllAnalysesPreserved();
    while (inlineOneMaker(code, candidates)) {
      code = DeviceCode(getOperation());
      candidates = findCandidates(code);
    }

    // A free that another allocation shares goes too. If that one finds no
    // place, the gate refuses the whole module.
    SetVector<Operation *> dead;
    for (Candidate *candidate : spendBudget(code, candidates)) {
      promote(*candidate);
      dead.insert(candidate->allocation.getOp());
      dead.insert_range(candidate->fate.frees);
    }
    for (Operation *op : dead)
      op->erase();
  }
};
} // namespace
