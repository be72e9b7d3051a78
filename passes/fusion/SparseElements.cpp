//===- SparseElements.cpp - Evaluating a sparse expression at a position --===//

#include "passes/fusion/SparseElements.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Sparsity.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot::array;

namespace ingot {

using PatternCache = DenseMap<Value, std::optional<PatternSource>>;

static std::optional<PatternSource> findCover(Value value, PatternCache &cache);

static std::optional<PatternSource> findCover(ApplyOp op, PatternCache &cache) {
  SmallVector<std::optional<PatternSource>> covers;
  for (Value operand : op.getInputs())
    if (isSparse(operand.getType()))
      covers.push_back(findCover(operand, cache));
  switch (getAbsence(op)) {
  case Absence::InFirst:
    return covers.front();
  case Absence::InAny:
    return covers.front() ? covers.front() : covers.back();
  default:
    return llvm::all_equal(covers) ? covers.front() : std::nullopt;
  }
}

static std::optional<PatternSource> findCover(Value value,
                                              PatternCache &cache) {
  if (getStorage(value.getType()))
    return PatternSource{value};
  if (auto found = cache.find(value); found != cache.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  auto applied = dyn_cast<ApplyOp>(op);
  std::optional<PatternSource> cover =
      applied ? findCover(applied, cache) : findCover(op->getOperand(0), cache);
  if (cover && isa<ViewOp>(op))
    cover->isTransposed = !cover->isTransposed;
  return cache[value] = cover;
}

std::optional<PatternSource> findCoveringPattern(Value value) {
  PatternCache cache;
  return findCover(value, cache);
}

/// The arrays of a stored matrix, taken apart once, where it is defined.
static UnpackOp unpack(Value matrix) {
  for (Operation *user : matrix.getUsers())
    if (auto parts = dyn_cast<UnpackOp>(user))
      return parts;
  OpBuilder builder(matrix.getContext());
  builder.setInsertionPointAfterValue(matrix);
  return UnpackOp::create(builder, matrix.getLoc(), matrix);
}

fuse::Space getEntrySpace(Emitter &e, Value matrix) {
  UnpackOp parts = unpack(matrix);
  return {{e.make<tensor::DimOp>(matrix, 0), e.make<tensor::DimOp>(matrix, 1)},
          getStorage(matrix.getType()).getFormat(),
          {parts.getMajor(), parts.getMinor()}};
}

ElementReader::ElementReader(Emitter &e, PatternSource source,
                             ArrayRef<Val> entry)
    : e(e), index(entry.take_front(2)) {
  if (source.isTransposed)
    std::swap(index[0], index[1]);
  known[{source.matrix, source.isTransposed}] = {
      e.load(unpack(source.matrix).getValues(), {entry[2]}), e.boolean(true)};
}

ElementReader::Element ElementReader::read(Value value, bool transposed) {
  if (!isa<TensorType>(value.getType()))
    return {e(value), e.boolean(true)};
  if (!isSparse(value.getType()))
    return {e.load(value, transposed ? Vals{index[1], index[0]} : index),
            e.boolean(true)};
  if (auto found = known.find({value, transposed}); found != known.end())
    return found->second;
  Element element = readSparse(value, transposed);
  return known[{value, transposed}] = element;
}

ElementReader::Element ElementReader::readSparse(Value value, bool transposed) {
  if (getStorage(value.getType()))
    return search(value, transposed);
  if (auto view = value.getDefiningOp<ViewOp>())
    return read(view.getSource(), !transposed);
  if (auto op = value.getDefiningOp<ApplyOp>())
    return compute(op, transposed);
  Element source =
      read(value.getDefiningOp<ConvertOp>().getSource(), transposed);
  return {convert(source.value, getElementTypeOrSelf(value)), source.isPresent};
}

ElementReader::Element ElementReader::compute(ApplyOp op, bool transposed) {
  Vals values, presences;
  for (Value operand : op.getInputs()) {
    Element element = read(operand, transposed);
    values.push_back(element.value);
    if (isSparse(operand.getType()))
      presences.push_back(element.isPresent);
  }
  Function function = op.getFunction();
  Val result = apply(function, values);
  // Adding an absent entry changes nothing, not even the sign of a zero.
  if (function == Function::Add || function == Function::Subtract)
    result = select(read(op.getInputs()[1], transposed).isPresent, result,
                    values[0]);
  if (function == Function::Add)
    result = select(read(op.getInputs()[0], transposed).isPresent, result,
                    values[1]);

  Val isPresent;
  switch (getAbsence(op)) {
  case Absence::Ends:
    return {result, e.boolean(true)};
  case Absence::InAll:
    isPresent = presences.front() | presences.back();
    break;
  case Absence::InAny:
    isPresent = presences.front() & presences.back();
    break;
  case Absence::InFirst:
    isPresent = presences.front();
    break;
  }
  return {select(isPresent, result, 0), isPresent};
}

ElementReader::Element ElementReader::search(Value matrix, bool transposed) {
  UnpackOp parts = unpack(matrix);
  Format format = getStorage(matrix.getType()).getFormat();
  bool swapped = transposed != (format == Format::Csc);
  Val major = index[swapped ? 1 : 0];
  Val minor = index[swapped ? 0 : 1];
  auto at = [&](Value indices, Val position) {
    return e.load(indices, {position}).to(e.getIndexType());
  };

  Val begin, end;
  if (format == Format::Coo) {
    Val count;
    {
      OpBuilder::InsertionGuard guard(e);
      e.setInsertionPointAfter(parts);
      count = e.make<tensor::DimOp>(parts.getValues(), 0);
    }
    begin = e.search(e.index(0), count,
                     [&](Val k) { return at(parts.getMajor(), k) >= major; });
    end = e.search(begin, count,
                   [&](Val k) { return at(parts.getMajor(), k) > major; });
  } else {
    begin = at(parts.getMajor(), major);
    end = at(parts.getMajor(), major + 1);
  }
  Val position = e.search(
      begin, end, [&](Val k) { return at(parts.getMinor(), k) >= minor; });

  Val zero = e.integer(getElementTypeOrSelf(matrix), 0);
  Vals found = e.ifElse(
      position < end,
      [&]() -> Vals {
        Val isPresent = equal(at(parts.getMinor(), position), minor);
        return {select(isPresent, e.load(parts.getValues(), {position}), zero),
                isPresent};
      },
      [&]() -> Vals { return {zero, e.boolean(false)}; });
  return {found[0], found[1]};
}

} // namespace ingot
