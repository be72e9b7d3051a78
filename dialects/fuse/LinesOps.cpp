//===- LinesOps.cpp - The ops on the lines of a sparse matrix -------------===//

#include "dialects/fuse/FuseOps.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fuse;

void fuse::fillRegion(Emitter &e, Region &region, TypeRange arguments,
                      function_ref<Vals(ArrayRef<Val>)> body) {
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&region, {}, arguments,
                               SmallVector(arguments.size(), e.getLoc()));
  YieldOp::create(e, toValues(body(e.wrap(block->getArguments()))));
}

static void fill(Emitter &e, Region &region, function_ref<Val(Val)> body) {
  fillRegion(e, region, e.getIndexType(),
             [&](ArrayRef<Val> index) { return Vals{body(index[0])}; });
}

Val fuse::emitLocate(Emitter &e, Val position, Val count, Offsets offsets) {
  auto op = LocateOp::create(e, e.getIndexType(), position.get(), count.get());
  fill(e, op.getOffsets(), offsets);
  return e(op);
}

Val fuse::emitReduceLine(Emitter &e, Val line, Val total, Offsets offsets,
                         Val identity, function_ref<Val(Val)> term,
                         function_ref<Val(Val, Val)> combine) {
  Type type = identity.getType();
  auto op =
      ReduceLineOp::create(e, type, line.get(), total.get(), identity.get());
  fill(e, op.getOffsets(), offsets);
  fill(e, op.getTerms(), term);
  fillRegion(e, op.getCombine(), {type, type}, [&](ArrayRef<Val> both) {
    return Vals{combine(both[0], both[1])};
  });
  return e(op);
}

LogicalResult fuse::verifyRegion(Region &region, StringRef name,
                                 TypeRange arguments, TypeRange result) {
  auto yield = region.front().empty()
                   ? nullptr
                   : dyn_cast<YieldOp>(region.front().back());
  if (yield && llvm::equal(region.getArgumentTypes(), arguments) &&
      llvm::equal(yield.getOperandTypes(), result))
    return success();
  return region.getParentOp()->emitOpError("needs '")
         << name << "' to take " << arguments << " and yield " << result;
}

SmallVector<Region *> LocateOp::getLoopRegions() { return {&getOffsets()}; }

LogicalResult LocateOp::verifyRegions() {
  return verifyRegion(getOffsets(), "offsets", getType(), getType());
}

SmallVector<Region *> ReduceLineOp::getLoopRegions() {
  return {&getOffsets(), &getTerms(), &getCombine()};
}

LogicalResult ReduceLineOp::verifyRegions() {
  Type index = getLine().getType();
  return success(
      succeeded(verifyRegion(getOffsets(), "offsets", index, index)) &&
      succeeded(verifyRegion(getTerms(), "terms", index, getType())) &&
      succeeded(verifyRegion(getCombine(), "combine", {getType(), getType()},
                             getType())));
}

bool ReduceLineOp::hasSameOffsets(ReduceLineOp other) {
  return getTotal() == other.getTotal() &&
         OperationEquivalence::isRegionEquivalentTo(
             &getOffsets(), &other.getOffsets(),
             OperationEquivalence::IgnoreLocations);
}

SmallVector<Region *> MultiplyRowOp::getLoopRegions() {
  return {&getLink(), &getTerm(), &getVisit(), &getTake(), &getGiven()};
}

LogicalResult MultiplyRowOp::verifyRegions() {
  if (!isa<MapOp>((*this)->getParentOp()) ||
      getVisit().getNumArguments() != 2 || getTake().getNumArguments() != 4)
    return emitOpError("needs a map around it, and regions that take an entry");
  Type index = getBegin().getType();
  Type value = getVisit().getArgument(1).getType();
  Type payload = getTake().getArgument(1).getType();
  Builder builder(getContext());
  SmallVector<Type> visited{builder.getI1Type(), payload};
  if (getUse() == RowUse::Best)
    visited.push_back(
        builder.getIntegerType(std::max(payload.getIntOrFloatBitWidth(), 32U)));
  return success(
      succeeded(
          verifyRegion(getLink(), "link", index, {index, index, value})) &&
      succeeded(
          verifyRegion(getTerm(), "term", {index, value}, {index, value})) &&
      succeeded(verifyRegion(getVisit(), "visit", {index, value}, visited)) &&
      succeeded(verifyRegion(getTake(), "take",
                             {index, payload, index, builder.getI1Type()},
                             {})) &&
      succeeded(verifyRegion(getGiven(), "given", index, index)));
}
