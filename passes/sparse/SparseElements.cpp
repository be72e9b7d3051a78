//===- SparseElements.cpp - Evaluating a sparse expression at a position --===//

#include "passes/sparse/SparseElements.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"
#include "dialects/array/Sparsity.h"
#include "passes/support/Vectors.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace ingot::array;

namespace ingot {

/// A chain of stencils reads twice as many elements with each link. Past this
/// many, arrays are stored after all.
constexpr size_t MostSteps = 1000;

ElementReader::ElementReader(const Slots &slots, const Slots::Entry &entry)
    : e(slots.getEmitter()), index{entry.row, entry.column}, isAtEntry(true),
      slots(&slots), slot(entry.slot), sources(entry.sources) {}

ElementReader::ElementReader(Val row, Val column, Value matrix, Val value)
    : e(row.getEmitter()), index{row, column}, isAtEntry(true) {
  known[{matrix, false}] = {value, e.boolean(true)};
}

ElementReader ElementReader::atEntry(Val row, Val column) {
  ElementReader reader(row.getEmitter(), {row, column});
  reader.isAtEntry = true;
  return reader;
}

bool ElementReader::mayTabulate(Value value) {
  SetVector<Value> values;
  values.insert(value);
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (auto reduce = dyn_cast_if_present<ReduceOp>(op);
        reduce && cast<TensorType>(values[next].getType()).getRank() == 2)
      return true;
    if (isa_and_present<ApplyOp, ConvertOp, ViewOp, KeepOp, PatternOp>(op))
      values.insert_range(op->getOperands());
  }
  return false;
}

void ElementReader::assumeStored(Value dense, Value memory) {
  stored.insert(dense);
  known[{dense, false}] = {e.load(memory, index), e.boolean(true)};
}

ElementReader::Element ElementReader::read(Value value, bool transposed) {
  if (!isa<TensorType>(value.getType()))
    return {e(value), e.boolean(true)};
  if (!isSparse(value.getType()) && !isAtEntry)
    return {e.load(value, transposed ? Vals{index[1], index[0]} : index),
            e.boolean(true)};
  if (auto found = known.find({value, transposed}); found != known.end())
    return found->second;
  Element element =
      isSparse(value.getType())
          ? readSparse(value, transposed)
          : Element{readMatrix(value, transposed), e.boolean(true)};
  return known[{value, transposed}] = element;
}

//===----------------------------------------------------------------------===//
// Dense arrays at an entry
//===----------------------------------------------------------------------===//

bool ElementReader::isStored(Value dense) const {
  // A result may take the place of an array that computing it again would read.
  return stored.contains(dense) ||
         llvm::any_of(dense.getUsers(), [](Operation *user) {
           return user->hasTrait<OpTrait::IsTerminator>();
         });
}

ElementReader::Subscripts ElementReader::getSubscripts(bool transposed) const {
  Subscripts at{{index[0], Row}, {index[1], Column}};
  if (transposed)
    std::swap(at[0], at[1]);
  return at;
}

std::optional<bool> ElementReader::matchIndex(const Subscripts &at) const {
  for (bool transposed : {false, true})
    if (llvm::equal(at, getSubscripts(transposed),
                    [](const Subscript &a, const Subscript &b) {
                      return a.value.get() == b.value.get();
                    }))
      return transposed;
  return std::nullopt;
}

Val ElementReader::readMatrix(Value value, bool transposed) {
  // These may have sparse operands, which only `read` knows.
  Operation *op = isStored(value) ? nullptr : value.getDefiningOp();
  if (auto applied = dyn_cast_if_present<ApplyOp>(op))
    return compute(applied, transposed).value;
  if (auto converted = dyn_cast_if_present<ConvertOp>(op))
    return convert(read(converted.getSource(), transposed).value,
                   getElementTypeOrSelf(value));
  if (auto overlay = dyn_cast_if_present<OverlayOp>(op);
      overlay && overlay.getProvisional()) {
    // Only the pattern that the slots are of is sure to have this entry.
    std::optional<PatternRef> pattern =
        findSupport(overlay.getPattern()).getExact();
    if (pattern && !transposed && !sources.empty() &&
        *pattern == sources.front().pattern &&
        getConstant(sources.front().isPresent) > 0.0)
      return read(overlay.getSources()[cast<OpResult>(value).getResultNumber()])
          .value;
  }
  return readDense(value, getSubscripts(transposed));
}

Val ElementReader::readDense(Value value, const Subscripts &at) {
  if (!isa<TensorType>(value.getType()))
    return e(value);
  unsigned axes = 0;
  Vals values;
  for (const Subscript &subscript : at) {
    axes |= subscript.axes;
    values.push_back(subscript.value);
  }
  Operation *op = value.getDefiningOp();
  // A view is free, and may be all that makes a vector look like a matrix.
  if (!op || isStored(value) || (axes != (Row | Column) && !isa<ViewOp>(op)))
    return e.load(value, values);
  std::vector<const void *> key{value.getAsOpaquePointer()};
  for (Val entry : values)
    key.push_back(entry.get().getAsOpaquePointer());
  if (auto found = computed.find(key); found != computed.end())
    return found->second;
  Val element =
      ++steps > MostSteps ? Val() : computeDense(cast<OpResult>(value), at);
  return computed[key] = element.isNull() ? e.load(value, values) : element;
}

Val ElementReader::computeDense(OpResult result, const Subscripts &at) {
  Operation *op = result.getOwner();
  Vals values =
      llvm::map_to_vector(at, [](const Subscript &own) { return own.value; });
  if (auto view = dyn_cast<ViewOp>(op)) {
    Window window = view.getWindow();
    Subscripts source;
    for (auto [entry, value] :
         llvm::zip_equal(window, mapIndex(e, window, values)))
      source.push_back(
          {value, entry.axis == WindowAxis::Fixed ? 0 : at[entry.axis].axes});
    return readDense(view.getSource(), source);
  }
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduceAt(reduce, at);
  if (auto generate = dyn_cast<GenerateOp>(op))
    return e.inlineBlock(generate.getBody().front(),
                         toValues(values))[result.getResultNumber()];
  if (!isa<ApplyOp, ConvertOp>(op))
    return {};

  if (std::optional<bool> transposed = matchIndex(at); transposed && depth == 0)
    return read(result, *transposed).value;
  Vals operands;
  for (Value operand : op->getOperands())
    operands.push_back(isSparse(operand.getType()) ? Val()
                                                   : readDense(operand, at));
  if (llvm::any_of(operands, std::mem_fn(&Val::isNull)))
    return isa<ApplyOp>(op)
               ? ElementReader(e, values).compute(cast<ApplyOp>(op)).value
               : convert(ElementReader(e, values).read(op->getOperand(0)).value,
                         getElementTypeOrSelf(op->getResult(0)));
  return isa<ApplyOp>(op)
             ? apply(cast<ApplyOp>(op).getFunction(), operands)
             : convert(operands[0], getElementTypeOrSelf(op->getResult(0)));
}

/// The number of terms of a reduction along one axis.
static Value countTerms(ReduceOp op) {
  return Emitter(op.getLoc(), op)
      .make<tensor::DimOp>(op.getSource(), op.getAxes().front());
}

Val ElementReader::readTerm(ReduceOp op, Subscripts at, Val term) {
  llvm::SaveAndRestore inLoop(depth, depth + 1);
  llvm::SaveAndRestore outside(computed);
  at.insert(at.begin() + op.getAxes().front(), {term, 0});
  return readDense(op.getSource(), at);
}

Value ElementReader::reduceAtSlots(ReduceOp op, bool transposed) {
  if (Value earlier = reductions->lookup({op, transposed}))
    return earlier;
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(slots->getAnchor());
  // Stored, so that the threads of an entry do not each search for its line.
  Value lines = tabulate(slots->getCount(), [&](Val at) {
    Slots::Entry entry = slots->getEntry(at);
    return (slots->isByRows() ? entry.row : entry.column).to(e.getI64Type());
  });
  Val terms = generate(
      e, {slots->getCount().get(), countTerms(op)}, [&](ArrayRef<Val> point) {
        ElementReader inner(
            *slots,
            slots->getEntry(point[0],
                            e.load(lines, {point[0]}).to(e.getIndexType())));
        inner.reductions = reductions;
        return Vals{
            inner.readTerm(op, inner.getSubscripts(transposed), point[1])};
      })[0];
  // The reductions that its terms read have come in after it.
  terms.get().getDefiningOp()->moveBefore(slots->getAnchor());
  return (*reductions)[{op, transposed}] =
             e.make<ReduceOp>(op.getKind(), terms, ArrayRef<int64_t>{1});
}

Val ElementReader::reduceAt(ReduceOp op, const Subscripts &at) {
  if (op.getAxes().size() != 1)
    return {};
  // As a reduction of its own, it gets a team of threads for each entry.
  if (std::optional<bool> transposed = matchIndex(at);
      transposed && slots && slots->getAnchor())
    return e.load(reduceAtSlots(op, *transposed), {slot});
  return e
      .forRange(
          e.index(0), e(countTerms(op)), e.index(1),
          getIdentities(e, op.getKind(), getElementTypeOrSelf(op.getSource())),
          [&](Val term, ArrayRef<Val> state) {
            return combine(op.getKind(), state,
                           {readTerm(op, at, term), term.to(e.getI64Type())});
          })
      .back();
}

//===----------------------------------------------------------------------===//
// Sparse arrays
//===----------------------------------------------------------------------===//

ElementReader::Element ElementReader::readSparse(Value value, bool transposed) {
  if (getStorage(value.getType()))
    return readStored(value, transposed);
  Operation *op = value.getDefiningOp();
  if (auto applied = dyn_cast<ApplyOp>(op))
    return compute(applied, transposed);
  Element source = read(op->getOperand(0), transposed != isa<ViewOp>(op));
  if (auto keep = dyn_cast<KeepOp>(op)) {
    Val isKept = source.isPresent & read(keep.getCondition(), transposed).value;
    return {select(isKept, source.value, 0), isKept};
  }
  return {convert(isa<PatternOp>(op) ? source.isPresent : source.value,
                  getElementTypeOrSelf(value)),
          source.isPresent};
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

ElementReader::Element ElementReader::readStored(Value matrix,
                                                 bool transposed) {
  PatternRef pattern = getPattern(matrix, transposed);
  const auto *found = llvm::find_if(sources, [&](const Slots::Source &source) {
    return source.pattern == pattern;
  });
  Slots::Source source =
      found == sources.end() ? sources.emplace_back(search(pattern)) : *found;
  auto load = [&] {
    return Vals{e.load(Parts::of(matrix).values, {source.place})};
  };
  if (getConstant(source.isPresent) > 0.0)
    return {load()[0], source.isPresent};
  return {e.ifElse(source.isPresent, load,
                   [&] {
                     return Vals{e.integer(getElementTypeOrSelf(matrix), 0)};
                   })[0],
          source.isPresent};
}

Val ElementReader::isInAny(ArrayRef<PatternRef> patterns) {
  Val isPresent = e.boolean(false);
  for (PatternRef pattern : patterns)
    isPresent =
        isPresent | read(pattern.matrix, pattern.isTransposed).isPresent;
  return isPresent;
}

Slots::Source ElementReader::search(PatternRef pattern) {
  bool isByRows = pattern.isByRows();
  auto [isPresent, position] =
      StoredPattern(e, pattern.matrix)
          .find(index[isByRows ? 0 : 1], index[isByRows ? 1 : 0]);
  return {pattern, isPresent, position};
}

} // namespace ingot
