//===- UpdateEntries.cpp - Changing a dense matrix at entries alone -------===//

#include "passes/sparse/Lowering.h"

#include "dialects/array/Functions.h"
#include "passes/sparse/SparseElements.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

/// A map that stores what `compute` gives into `dests`, at each entry.
static ValueRange updateAtEntries(Emitter &e, PatternRef pattern,
                                  ValueRange dests,
                                  function_ref<Vals(ElementReader &)> compute) {
  Slots slots(e, pattern);
  fuse::MapOp map = fuse::emitMap(
      e, slots.getCount().get(), {}, dests, [&](ArrayRef<Val> point) {
        ElementReader reader(slots, slots.getEntry(point[0]));
        Vals values = compute(reader);
        for (auto [update, value] : llvm::enumerate(values))
          fuse::StoreOp::create(e, value.get(), update,
                                toValues(reader.getIndex()),
                                /*run=*/nullptr);
        return Vals();
      });
  map.setAbout(describeEntries(pattern.matrix));
  return map.getResults();
}

ValueRange ingot::lower(Emitter &e, OverlayOp op) {
  PatternRef pattern = findSupport(op.getPattern()).cover.front();
  return updateAtEntries(e, pattern, op.getDests(), [&](ElementReader &reader) {
    for (Value dest : op.getDests())
      reader.assumeStored(dest, dest);
    return llvm::map_to_vector(op.getSources(), [&](Value source) {
      return reader.read(source).value;
    });
  });
}

/// The array of `element`s of which `value` is an exact widening, if any.
static Value findNarrowSource(Value value, Type element) {
  while (getElementTypeOrSelf(value) != element) {
    auto widening = value.getDefiningOp<ConvertOp>();
    if (!widening || isSparse(widening.getSource().getType()))
      return {};
    value = widening.getSource();
    Type from = getElementTypeOrSelf(value);
    Type to = widening.getType().getElementType();
    if (from.isInteger() != to.isInteger() ||
        from.getIntOrFloatBitWidth() >= to.getIntOrFloatBitWidth())
      return {};
  }
  return value;
}

Value ingot::lowerSum(Emitter &e, ApplyOp op, Type element) {
  Value dense = op.getInputs().front();
  Value sparse = op.getInputs().back();
  if (op.getFunction() == Function::Add && isSparse(dense.getType()))
    std::swap(dense, sparse);
  else if (op.getFunction() != Function::Add &&
           op.getFunction() != Function::Subtract)
    return {};
  if (!isa<TensorType>(dense.getType()) || isSparse(dense.getType()) ||
      !isSparse(sparse.getType()))
    return {};
  Value original = findNarrowSource(dense, element);
  if (!original)
    return {};

  // Each pattern leaves alone the entries that an earlier one has changed.
  Patterns cover = findSupport(sparse).cover;
  Value updated = original;
  for (size_t which : llvm::seq(cover.size()))
    updated =
        updateAtEntries(e, cover[which], updated, [&](ElementReader &reader) {
          reader.assumeStored(original, updated);
          return Vals{select(reader.isInAny(ArrayRef(cover).take_front(which)),
                             reader.read(original).value,
                             convert(reader.compute(op).value, element))};
        })[0];
  return updated;
}
