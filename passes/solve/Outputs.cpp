//===- Outputs.cpp - The results of an ensemble's map ---------------------===//

#include "passes/solve/Outputs.h"

#include "dialects/array/Elements.h"
#include "dialects/array/Functions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace ingot::ode {

/// Up to this many elements are stored without a loop, so that an array that
/// is only a list of scalars never takes memory.
constexpr int64_t MostUnrolledStores = 64;

Outputs::Handle Outputs::declare(Type element, ValueRange partSizes) {
  unsigned number = partSizes.empty() ? yielded.size() : updateCount++;
  if (partSizes.empty())
    yielded.emplace_back();
  outputs.push_back({element, partSizes, number});
  return outputs.size() - 1;
}

fuse::MapOp Outputs::emitMap(function_ref<void()> body) {
  SmallVector<Value> outs, updates;
  for (const Output &output : outputs) {
    SmallVector<Value> all = sizes;
    llvm::append_range(all, output.partSizes);
    (output.partSizes.empty() ? outs : updates)
        .push_back(fuse::emitEmpty(
            e, all,
            array::getTensorType(getAsOpFoldResult(all), output.element)));
  }
  map = fuse::emitMap(e, sizes, outs, updates, [&](ArrayRef<Val> own) {
    point = Vals(own);
    body();
    return yielded;
  });
  map.setCrowd(crowd);
  return map;
}

Value Outputs::getResult(Handle handle) {
  const Output &output = outputs[handle];
  return map.getResult(output.number +
                       (output.partSizes.empty() ? 0 : yielded.size()));
}

void Outputs::store(const Output &output, Vals index, Val piece, bool isRun) {
  size_t first = index.size();
  ArrayRef<Value> own =
      ArrayRef(output.partSizes).drop_front(first - point.size());
  auto storeElement = [&] {
    Val element =
        own.empty() ? piece : e.load(piece, ArrayRef(index).drop_front(first));
    fuse::StoreOp::create(
        e, element.get(), output.number, toValues(index),
        isRun && !crowd
            ? e.getI32IntegerAttr(static_cast<int32_t>(output.partSizes.size()))
            : nullptr);
  };

  if (auto known = getConstantIntValues(getAsOpFoldResult(own));
      known && !crowd &&
      llvm::all_of(*known,
                   [](int64_t size) {
                     return size > 0 && size <= MostUnrolledStores;
                   }) &&
      ShapedType::getNumElements(*known) <= MostUnrolledStores) {
    for (const Vals &entries : array::listIndices(e, *known)) {
      index.truncate(first);
      llvm::append_range(index, entries);
      storeElement();
    }
    return;
  }
  std::function<void(ArrayRef<Value>)> sweep = [&](ArrayRef<Value> left) {
    if (left.empty())
      return storeElement();
    auto loop =
        scf::ForOp::create(e, e.index(0).get(), left.front(), e.index(1).get());
    if (crowd)
      loop->setAttr(fuse::ParallelAttr, e.getUnitAttr());
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(loop.getBody());
    index.push_back(e(loop.getInductionVar()));
    sweep(left.drop_front());
  };
  sweep(own);
}

void Outputs::write(Handle handle, Val part) {
  const Output &output = outputs[handle];
  if (output.partSizes.empty())
    yielded[output.number] = part;
  else
    store(output, point, part, /*isRun=*/false);
}

void Outputs::write(Handle handle, Val slot, Val isOrdered, Val piece) {
  Vals index = point;
  index.push_back(slot);
  auto storeAs = [&](bool isRun) {
    store(outputs[handle], index, piece, isRun);
    return Vals();
  };
  if (std::optional<double> known = array::getConstant(isOrdered))
    storeAs(*known != 0);
  else
    e.ifElse(
        isOrdered, [&] { return storeAs(true); },
        [&] { return storeAs(false); });
}

} // namespace ingot::ode
