//===- Support.cpp - Where a sparse expression can have entries -----------===//

#include "dialects/array/Support.h"

#include "dialects/array/Sparsity.h"

using namespace mlir;

namespace ingot::array {

PatternRef getPattern(Value stored, bool isTransposed) {
  while (auto refilled = stored.getDefiningOp<RefillOp>())
    stored = refilled.getMatrix();
  return {stored, isTransposed};
}

static Patterns unite(Patterns a, const Patterns &b) {
  for (PatternRef pattern : b)
    if (!llvm::is_contained(a, pattern))
      a.push_back(pattern);
  return a;
}

static Patterns intersect(Patterns a, const Patterns &b) {
  llvm::erase_if(a,
                 [&](PatternRef own) { return !llvm::is_contained(b, own); });
  return a;
}

bool Support::isUnion() const { return intersect(cover, sufficient) == cover; }

std::optional<PatternRef> Support::getExact() const {
  Patterns both = intersect(necessary, sufficient);
  return both.empty() ? std::nullopt : std::optional(both.front());
}

using SupportCache = DenseMap<Value, Support>;

static Support findSupport(Value value, SupportCache &cache);

static Support findSupport(ApplyOp op, SupportCache &cache) {
  SmallVector<Support, 2> sides;
  for (Value operand : op.getInputs())
    if (isSparse(operand.getType()))
      sides.push_back(findSupport(operand, cache));
  const Support &a = sides.front();
  const Support &b = sides.back();
  if (getAbsence(op) == Absence::InAll)
    return {unite(a.cover, b.cover), unite(a.sufficient, b.sufficient),
            intersect(a.necessary, b.necessary)};
  if (getAbsence(op) == Absence::InAny)
    return {b.cover.size() < a.cover.size() ? b.cover : a.cover,
            intersect(a.sufficient, b.sufficient),
            unite(a.necessary, b.necessary)};
  return a;
}

static Support findSupport(Value value, SupportCache &cache) {
  if (getStorage(value.getType())) {
    Patterns own{getPattern(value)};
    return {own, own, own};
  }
  if (auto found = cache.find(value); found != cache.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  auto applied = dyn_cast<ApplyOp>(op);
  Support support = applied ? findSupport(applied, cache)
                            : findSupport(op->getOperand(0), cache);
  if (isa<KeepOp>(op))
    support.sufficient.clear();
  for (PatternRef &pattern : llvm::concat<PatternRef>(
           support.cover, support.sufficient, support.necessary))
    pattern.isTransposed ^= isa<ViewOp>(op);
  if (std::optional<PatternRef> exact = support.getExact())
    support.cover = {*exact};
  else if (support.cover.size() > 1 && !support.necessary.empty())
    support.cover = {support.necessary.front()};
  return cache[value] = support;
}

Support findSupport(Value sparse) {
  SupportCache cache;
  return findSupport(sparse, cache);
}

Format getNaturalFormat(Value sparse) {
  PatternRef first = findSupport(sparse).cover.front();
  if (first.getStorage().getFormat() == Format::Coo)
    return Format::Coo;
  return first.isByRows() ? Format::Csr : Format::Csc;
}

RankedTensorType getStoredType(Value matrix, Format format) {
  auto type = cast<RankedTensorType>(matrix.getType());
  Builder builder(type.getContext());
  IntegerType minor = builder.getI32Type();
  IntegerType major = builder.getI64Type();
  if (isSparse(type)) {
    Support support = findSupport(matrix);
    for (PatternRef pattern : support.cover)
      if (StoredAttr own = pattern.getStorage();
          own.getMinorType().isInteger(64) ||
          (own.getFormat() == Format::Coo && own.getMajorType().isInteger(64)))
        minor = builder.getI64Type();
    if (std::optional<PatternRef> exact = support.getExact();
        exact && exact->getStorage().getFormat() != Format::Coo)
      major = exact->getStorage().getMajorType();
  }
  return type.cloneWithEncoding(StoredAttr::get(
      type.getContext(), format, format == Format::Coo ? minor : major, minor));
}

Value store(Emitter &e, Value matrix, Format format) {
  if (StoredAttr storage = getStorage(matrix.getType());
      storage && storage.getFormat() == format)
    return matrix;
  return StoreOp::create(e, getStoredType(matrix, format), matrix);
}

Value refill(Emitter &e, Value matrix, Value values) {
  return RefillOp::create(
      e, cast<ShapedType>(matrix.getType()).clone(getElementTypeOrSelf(values)),
      matrix, values);
}

Value sample(Emitter &e, Value source, Value matrix, StringAttr complaint) {
  // This keeps a matrix that a loop does not change free of copies.
  if (auto refilled = source.getDefiningOp<RefillOp>();
      refilled && getPattern(source) == getPattern(matrix))
    return refilled.getValues();
  return SampleOp::create(e,
                          RankedTensorType::get({ShapedType::kDynamic},
                                                getElementTypeOrSelf(source)),
                          source, matrix, complaint);
}

ProductOp multiply(Emitter &e, Reduction kind, Function times, Value left,
                   Value right) {
  RankedTensorType model = getStoredType(right, Format::Csr);
  auto storage = StoredAttr::get(e.getContext(), Format::Csr, e.getI64Type(),
                                 getStorage(model).getMinorType());
  auto type = RankedTensorType::get(
      {cast<ShapedType>(left.getType()).getDimSize(0), model.getDimSize(1)},
      model.getElementType(), storage);
  return ProductOp::create(e, type, kind, times, left, right);
}

} // namespace ingot::array
