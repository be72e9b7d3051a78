//===- Links.cpp - Updates that need no analysis --------------------------===//

#include "passes/memory/Links.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot;
using fuse::MapOp;

/// The numbers of a map's operands that are links.
constexpr StringLiteral LinksAttr = "ingot.links";
constexpr size_t FewestLinks = 32;

static bool canLink(MapOp map, OpOperand &update) {
  auto earlier = update.get().getDefiningOp<MapOp>();
  return earlier && earlier->getBlock() == map->getBlock() &&
         llvm::all_of(update.get().getUses(), [&](OpOperand &use) {
           auto read = dyn_cast<tensor::ExtractOp>(use.getOwner());
           if (!read)
             return &use == &update;
           Operation *reader = map->getBlock()->findAncestorOpInBlock(*read);
           return reader == map ? map.readsOwnElement(read, update)
                                : reader->isBeforeInBlock(map);
         });
}

void ingot::markLinks(Operation *root) {
  llvm::MapVector<Operation *, SmallVector<int64_t>> links;
  root->walk([&](MapOp map) {
    for (OpOperand &update : map.getUpdatesMutable())
      if (canLink(map, update))
        links[map].push_back(update.getOperandNumber());
  });
  if (links.size() < FewestLinks)
    return;
  for (auto &[op, numbers] : links) {
    op->setAttr(LinksAttr, DenseI64ArrayAttr::get(op->getContext(), numbers));
    for (auto [operand, result] :
         llvm::zip_equal(cast<MapOp>(op).getDestinations(), op->getResults()))
      if (isLink(operand))
        result.replaceAllUsesWith(operand.get());
  }
}

bool ingot::isLink(OpOperand &operand) {
  auto numbers =
      operand.getOwner()->getAttrOfType<DenseI64ArrayAttr>(LinksAttr);
  return numbers && llvm::is_contained(numbers.asArrayRef(),
                                       int64_t{operand.getOperandNumber()});
}

void ingot::unmarkLinks(Operation *root) {
  root->walk([](MapOp map) { map->removeAttr(LinksAttr); });
}
