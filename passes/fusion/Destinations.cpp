//===- Destinations.cpp - Which storage a tensor is written to ------------===//

#include "passes/fusion/Destinations.h"

#include "dialects/host/HostOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ingot;

OpOperand *ingot::getDestination(Value tensor) {
  auto result = dyn_cast<OpResult>(tensor);
  if (!result)
    return nullptr;
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  if (auto map = dyn_cast<fuse::MapOp>(op))
    return &map.getDestinations()[number];
  if (isa<scf::ForOp, scf::WhileOp>(op))
    return &cast<LoopLikeOpInterface>(op).getInitsMutable()[number];
  if (auto branch = dyn_cast<scf::IfOp>(op))
    if (auto own = findChainStart(branch.thenYield()->getOpOperand(number))
                       .getDefiningOp<fuse::OwnOp>())
      return &own.getSourceMutable();
  return nullptr;
}

bool ingot::startsChain(Value tensor) {
  auto map = tensor.getDefiningOp<fuse::MapOp>();
  return map && map.isOut(cast<OpResult>(tensor));
}

Value ingot::findChainStart(OpOperand &yielded) {
  Value tensor = yielded.get();
  while (tensor.getParentBlock() == yielded.getOwner()->getBlock() &&
         getDestination(tensor))
    tensor = getDestination(tensor)->get();
  return tensor;
}

namespace {
class Assigner {
public:
  Assigner(MLIRContext *context, SizeFinder getSizes)
      : e(UnknownLoc::get(context), context), getSizes(getSizes) {}

  void assignBranch(scf::IfOp branch);
  void assignLoop(LoopLikeOpInterface loop);
  /// Its chain starts from `initial`, or else from a new tensor of `type`.
  void assignResult(OpOperand &returned, Type type, Value initial);

private:
  /// Gives `yielded` a chain of its own, and returns its first link. That holds
  /// `initial` already, or else is only written.
  OpOperand &claimChain(OpOperand &yielded, Value initial);
  Value emitEmpty(OpOperand &link, Value model, Type type);

  Emitter e;
  SizeFinder getSizes;
  DenseSet<Value> claimed;
};
} // namespace

OpOperand &Assigner::claimChain(OpOperand &yielded, Value initial) {
  OpOperand *link = &yielded;
  while (link->get() != initial) {
    Value tensor = link->get();
    if (tensor.getDefiningOp<tensor::EmptyOp>())
      break;
    if (!getDestination(tensor) ||
        tensor.getParentBlock() != yielded.getOwner()->getBlock() ||
        !claimed.insert(tensor).second) {
      e.setInsertionPoint(link->getOwner());
      e.setLoc(link->getOwner()->getLoc());
      SmallVector<Value> sizes = getSizes(tensor);
      link->set(fuse::emitMap(e, sizes,
                              fuse::emitEmpty(e, sizes, tensor.getType()), {},
                              [&](ArrayRef<Val> point) {
                                return Vals{e.load(tensor, point)};
                              })
                    .getResult(0));
      continue;
    }
    link = getDestination(tensor);
    if (startsChain(tensor))
      break;
  }
  return *link;
}

/// A tensor of `type` with the sizes of `model`, for `link`.
Value Assigner::emitEmpty(OpOperand &link, Value model, Type type) {
  e.setInsertionPoint(link.getOwner());
  return fuse::emitEmpty(e, getSizes(model), type);
}

/// The tensor from outside its branch that `yielded` is, or changes a part of.
static Value findOuterSource(OpOperand &yielded) {
  Value tensor = yielded.get();
  for (; tensor.getParentBlock() == yielded.getOwner()->getBlock();
       tensor = getDestination(tensor)->get())
    if (!getDestination(tensor) || startsChain(tensor))
      return {};
  return tensor;
}

void Assigner::assignBranch(scf::IfOp branch) {
  for (OpResult result : branch.getResults()) {
    if (!isa<TensorType>(result.getType()))
      continue;
    OpOperand *yields[] = {
        &branch.thenYield()->getOpOperand(result.getResultNumber()),
        &branch.elseYield()->getOpOperand(result.getResultNumber())};
    Value source = findOuterSource(*yields[0]);
    // What a loop carries has to end in its own storage anyway.
    if (Value other = findOuterSource(*yields[1]);
        !source ||
        (other && isa<BlockArgument>(other) && !isa<BlockArgument>(source) &&
         isa<LoopLikeOpInterface>(other.getParentBlock()->getParentOp())))
      source = other;
    e.setInsertionPoint(branch);
    e.setLoc(branch.getLoc());
    SmallVector<Value> sizes = getSizes(result);
    auto differs = [&](Value size) {
      auto choice = size.getDefiningOp<arith::SelectOp>();
      return choice && choice.getCondition() == branch.getCondition();
    };
    if (!source || llvm::any_of(sizes, differs))
      source = fuse::emitEmpty(e, sizes, result.getType());
    Value own = fuse::OwnOp::create(e, source.getType(), source);
    for (OpOperand *yielded : yields)
      claimChain(*yielded, source).set(own);
  }
}

void Assigner::assignLoop(LoopLikeOpInterface loop) {
  Block &body = loop->getRegions().back().front();
  MutableArrayRef<OpOperand> yields = body.getTerminator()->getOpOperands();
  for (auto [yielded, carried] :
       llvm::zip_equal(yields, body.getArguments().take_back(yields.size())))
    if (isa<TensorType>(carried.getType()))
      claimChain(yielded, carried).set(carried);
}

/// A destination may know more or less of its shape than the one it replaced.
static void updateTypes(Operation *op) {
  if (auto own = dyn_cast<fuse::OwnOp>(op))
    own.getResult().setType(own.getSource().getType());
  for (OpResult result : op->getResults()) {
    OpOperand *destination =
        isa<TensorType>(result.getType()) ? getDestination(result) : nullptr;
    if (!destination)
      continue;
    result.setType(destination->get().getType());
    if (isa<LoopLikeOpInterface>(op))
      for (Region &region : op->getRegions())
        region.getArguments()
            .take_back(op->getNumResults())[result.getResultNumber()]
            .setType(result.getType());
  }
}

/// Reading the operand of a `fuse.own` in its branches would cost a copy.
static void readOwned(scf::IfOp branch) {
  for (Value result : branch.getResults()) {
    if (!isa<TensorType>(result.getType()))
      continue;
    auto own = cast<fuse::OwnOp>(getDestination(result)->getOwner());
    own.getSource().replaceUsesWithIf(own, [&](OpOperand &use) {
      return isa<tensor::ExtractOp>(use.getOwner()) &&
             branch->isProperAncestor(use.getOwner());
    });
  }
}

void Assigner::assignResult(OpOperand &returned, Type type, Value initial) {
  Value result = returned.get();
  OpOperand &link = claimChain(returned, initial);
  if (initial)
    link.set(initial);
  else if (link.get().getType() != type)
    link.set(emitEmpty(link, result, type));
}

/// The array of values of a sparse argument, as one value for all its users.
static Value findValues(Value argument) {
  Emitter e(argument.getLoc(), argument.getContext());
  e.setInsertionPointAfterValue(argument);
  auto parts = array::UnpackOp::create(e, argument);
  for (Operation *user : argument.getUsers())
    if (isa<array::UnpackOp>(user) && user != parts)
      user->replaceAllUsesWith(parts);
  return parts.getValues();
}

void ingot::assignDestinations(func::FuncOp kernel, SizeFinder getSizes) {
  Assigner assigner(kernel.getContext(), getSizes);
  kernel.walk([&](Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      assigner.assignBranch(branch);
    else if (isa<scf::ForOp, scf::WhileOp>(op) &&
             llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      assigner.assignLoop(cast<LoopLikeOpInterface>(op));
  });
  for (auto [returned, type, initial] : llvm::zip_equal(
           kernel.front().getTerminator()->getOpOperands(),
           kernel.getResultTypes(), host::getInitialValues(kernel))) {
    auto matrix = returned.get().getDefiningOp<array::AssembleOp>();
    if (!matrix) {
      assigner.assignResult(returned, type, initial);
    } else if (initial) {
      assigner.assignResult(matrix.getValuesMutable(), Type(),
                            findValues(initial));
    } else {
      for (OpOperand &part : matrix->getOpOperands().take_back(3))
        assigner.assignResult(
            part,
            RankedTensorType::get({ShapedType::kDynamic},
                                  getElementTypeOrSelf(part.get())),
            Value());
    }
  }
  kernel.walk<WalkOrder::PreOrder>(updateTypes);
  kernel.walk<WalkOrder::PreOrder>(readOwned);
}
