//===- ExpandSolve.cpp - Ensembles as maps, and solves as loops -----------===//

#include "passes/Passes.h"

#include "dialects/array/Elements.h"
#include "dialects/host/HostOps.h"
#include "passes/solve/Monitor.h"
#include "passes/solve/Recorder.h"
#include "passes/solve/Trajectory.h"
#include "passes/support/Cleanup.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

namespace ingot {
#define GEN_PASS_DEF_EXPANDSOLVE
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::ode;

static bool isRecordedArray(Value value) {
  auto solve = value.getDefiningOp<SolveOp>();
  return solve && isa<TensorType>(value.getType()) &&
         llvm::is_contained(solve.getRecords(), value);
}

/// An `array.generate` around one solve is an ensemble too.
static void convertToEnsemble(array::GenerateOp op) {
  Block &body = op.getBody().front();
  if (!llvm::hasSingleElement(body.getOps<SolveOp>()) ||
      op.getNumResults() == 0)
    return;
  Emitter e(op.getLoc(), op);
  auto ensemble =
      EnsembleOp::create(e, op.getResultTypes(), op.getSizes(), ValueRange());
  ensemble.getBody().takeBody(op.getBody());
  Operation *yield = body.getTerminator();
  e.setInsertionPoint(yield);
  YieldOp::create(e, yield->getOperands());
  yield->erase();
  op->replaceAllUsesWith(ensemble);
  op.erase();
}

static LogicalResult expandEnsemble(EnsembleOp op, Value tally,
                                    ExpandSolveOptions options) {
  Block &body = op.getBody().front();
  Operation *yield = body.getTerminator();
  SolveOp solve = *body.getOps<SolveOp>().begin();
  FailureOr<Plan> plan = choosePlan(solve, op, options.device);
  if (failed(plan))
    return failure();
  Emitter e(op.getLoc(), op);
  Locals locals(e);
  Outputs outputs(e, op.getSizes(), plan->crowd);
  Recorder saves(locals, outputs, op, solve.getSaved());
  Recorder log(locals, outputs, op, solve.getLogged());
  llvm::MapVector<unsigned, Outputs::Handle> finals;
  for (auto [number, result] : llvm::enumerate(op.getResults()))
    if (!result.use_empty() && !isRecordedArray(yield->getOperand(number)))
      finals[number] = outputs.declare(getElementTypeOrSelf(result),
                                       op.getPartSizes(number));

  LogicalResult emitted = success();
  fuse::MapOp map = outputs.emitMap([&] {
    for (auto [index, own] :
         llvm::zip_equal(body.getArguments(), outputs.getPoint()))
      index.replaceAllUsesWith(own);
    Block *own = e.getBlock();
    own->getOperations().splice(own->end(), body.getOperations(), body.begin(),
                                yield->getIterator());
    e.setInsertionPoint(solve);
    Vals sizes = e.wrap(op.getSizes());
    Monitor monitor(locals, tally,
                    array::linearize(e, outputs.getPoint(), sizes),
                    multiplyAll(e, sizes), options.reportsProgress);
    saves.start();
    log.start();
    emitted = emitTrajectory(locals, solve, *plan,
                             {saves.isRead() ? &saves : nullptr,
                              log.isRead() ? &log : nullptr, &monitor});
    saves.finish();
    log.finish();
    e.setInsertionPointToEnd(own);
    for (auto [number, output] : finals)
      outputs.write(output, e(yield->getOperand(number)));
  });

  if (plan->isTolerant)
    map->setAttr(fuse::TolerantAttr, e.getUnitAttr());
  saves.replaceUses();
  log.replaceUses();
  for (auto [number, output] : finals)
    op.getResult(number).replaceAllUsesWith(
        e.make<tensor::CastOp>(op.getType(number), outputs.getResult(output)));
  op.erase();
  solve.erase();
  return emitted;
}

/// A recorded array is never whole in one trajectory's code.
static LogicalResult checkRecordsAreYielded(SolveOp op) {
  for (Value record : llvm::make_filter_range(op.getRecords(), isRecordedArray))
    for (Operation *user : record.getUsers())
      if (!isa<YieldOp>(user) || !isa<EnsembleOp>(user->getParentOp()))
        return user->emitOpError(
            "takes an array that a solve records; only the "
            "results of its ensemble may");
  return success();
}

namespace {
struct ExpandSolvePass : ingot::impl::ExpandSolveBase<ExpandSolvePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    bool hasSolve = false;
    WalkResult checked = kernel.walk([&](SolveOp op) -> WalkResult {
      hasSolve = true;
      return checkRecordsAreYielded(op);
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    if (!hasSolve)
      return markAllAnalysesPreserved();

    kernel.walk(convertToEnsemble);
    // What nothing reads must not be recorded, or solved for at all.
    simplify(kernel);
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa<EnsembleOp>(op) ? op->use_empty() : isOpTriviallyDead(op))
        op->erase();
    });

    SmallVector<EnsembleOp> ensembles;
    kernel.walk([&](EnsembleOp op) { ensembles.push_back(op); });
    Value tally;
    for (EnsembleOp op : ensembles) {
      if (!tally) {
        auto builder = OpBuilder::atBlockBegin(&kernel.front());
        tally = host::TallyOp::create(
            builder, op.getLoc(),
            MemRefType::get({ShapedType::kDynamic}, builder.getI64Type()));
      }
      if (failed(expandEnsemble(op, tally, {reportsProgress, device})))
        return signalPassFailure();
    }
    kernel.walk([&](SolveOp op) {
      Emitter e(op.getLoc(), op);
      Locals locals(e);
      FailureOr<Plan> plan = choosePlan(op, nullptr, device);
      if (failed(plan) || failed(emitTrajectory(locals, op, *plan, {})))
        return signalPassFailure();
      op.erase();
    });
    simplify(kernel);
  }
};
} // namespace
