//===- Parameters.cpp - What the host passes to a device function ---------===//

#include "passes/schedule/Parameters.h"

#include "dialects/host/HostOps.h"
#include "passes/support/Messages.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot;

/// The words that fit the 4 KB that every GPU has for a launch.
constexpr int64_t MostParameters = 512;

/// The uses of each host value, which may have thousands in other functions.
using Captures = llvm::MapVector<Value, SmallVector<OpOperand *>>;

static bool isScalarArithmetic(Operation *op) {
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<ShapedType>(op->getResult(0).getType()) && isPure(op);
}

/// Moves arithmetic on host values alone to the host, which does it only once.
/// An op shares the parameter of an equal one that came before it in its own
/// block or an outer one. Sharing more would keep more in registers.
static void hoistToHost(gpu::GPUFuncOp function, OpBuilder &host) {
  Region &region = function.getBody();
  // Each op and the block that it left, by its constant or an operand.
  DenseMap<const void *, SmallVector<std::pair<Operation *, Block *>, 2>>
      hoisted;
  auto findFirstLike = [&](Operation *op) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    auto &candidates =
        hoisted[constant ? constant.getValue().getAsOpaquePointer()
                         : op->getOperand(0).getAsOpaquePointer()];
    for (auto [other, block] : candidates)
      if (block->findAncestorOpInBlock(*op) &&
          (constant || OperationEquivalence::isEquivalentTo(
                           op, other, OperationEquivalence::IgnoreLocations)))
        return other;
    candidates.emplace_back(op, op->getBlock());
    return op;
  };
  region.walk([&](Operation *op) {
    if (!isScalarArithmetic(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return region.isAncestor(operand.getParentRegion());
        }))
      return;
    if (Operation *first = findFirstLike(op); first != op) {
      op->replaceAllUsesWith(first);
      op->erase();
    } else {
      op->moveBefore(host.getInsertionBlock(), host.getInsertionPoint());
    }
  });
}

static Captures findCaptures(Region &region) {
  Captures captures;
  region.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (!region.isAncestor(use.get().getParentRegion()))
        captures[use.get()].push_back(&use);
  });
  return captures;
}

/// Repeats `op` with `i64` for `index`, which may be narrower on the device.
static void repeatWide(Emitter &e, Operation *op, IRMapping &mapping) {
  Value first = op->getResult(0);
  Type i64 = e.getI64Type();
  Type type = first.getType().isIndex() ? i64 : first.getType();
  if (auto message = dyn_cast<host::MessageOp>(op))
    return mapping.map(
        first,
        getMessageKey(e, getMessagePieces(op->getLoc(), message.getText()))
            .get());
  if (auto constant = dyn_cast<arith::ConstantIndexOp>(op))
    return mapping.map(first, e.integer(i64, constant.value()).get());
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    Value from = mapping.lookup(op->getOperand(0));
    if (from.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
      from = arith::TruncIOp::create(e, type, from);
    else if (from.getType() != type)
      from = isa<arith::IndexCastOp>(op) ? e.make<arith::ExtSIOp>(type, from)
                                         : e.make<arith::ExtUIOp>(type, from);
    return mapping.map(first, from);
  }
  for (Value result : e.clone(*op, mapping)->getResults())
    if (result.getType().isIndex())
      result.setType(i64);
}

/// Has `function` take only what the host's arithmetic starts from.
static void sinkToDevice(gpu::GPUFuncOp function, Emitter &host,
                         const Captures &captures) {
  SetVector<Value> needed(llvm::from_range, llvm::make_first_range(captures));
  SetVector<Operation *> ops;
  IRMapping mapping;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    Operation *op = value.getDefiningOp();
    if (op && (isScalarArithmetic(op) || isa<host::MessageOp>(op))) {
      ops.insert(op);
      needed.insert_range(op->getOperands());
    } else {
      mapping.map(value, value.getType().isIndex()
                             ? host(value).to(host.getI64Type()).get()
                             : value);
    }
  }
  Emitter e(function.getLoc(), &function.front(), function.front().begin());
  for (Operation *op : topologicalSort(ops))
    repeatWide(e, op, mapping);
  for (const auto &[value, uses] : captures) {
    Value inside = mapping.lookup(value);
    if (value.getType().isIndex())
      inside = arith::IndexCastOp::create(e, value.getType(), inside);
    for (OpOperand *use : uses)
      use->set(inside);
  }
}

SmallVector<Value> ingot::closeOver(gpu::GPUFuncOp function, Emitter &host) {
  hoistToHost(function, host);
  Region &region = function.getBody();
  Captures captures = findCaptures(region);
  auto isPassed = [](Value value) {
    return !matchPattern(value, m_Constant());
  };
  if (llvm::count_if(llvm::make_first_range(captures), isPassed) >
      MostParameters) {
    sinkToDevice(function, host, captures);
    captures = findCaptures(region);
  }
  auto builder = OpBuilder::atBlockBegin(&region.front());
  SmallVector<Value> arguments;
  for (auto &[value, uses] : captures) {
    Value inside;
    if (!isPassed(value)) {
      inside = builder.clone(*value.getDefiningOp())->getResult(0);
    } else {
      inside = region.addArgument(value.getType(), value.getLoc());
      arguments.push_back(value);
    }
    for (OpOperand *use : uses)
      use->set(inside);
  }
  function.setFunctionType(
      builder.getFunctionType(region.getArgumentTypes(), {}));
  return arguments;
}
