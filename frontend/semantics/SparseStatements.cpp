//===- SparseStatements.cpp - Assignments that involve patterns -----------===//

#include "frontend/semantics/SparseMatrices.h"
#include "frontend/semantics/Translator.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using array::Function;

//===----------------------------------------------------------------------===//
// Sparse destinations
//===----------------------------------------------------------------------===//

bool Translator::takesSparse(const Binding &binding, const Operand &value) {
  if (binding.isAssigned)
    return binding.item.getIf<Operand>()->isSparse();
  if (binding.declared)
    return binding.declared->format.has_value();
  return binding.supplied || (!binding.element && value.isSparse());
}

/// The first op in `dense` that turns a sparse operand into a dense result.
static Operation *findWhereDense(Value dense) {
  SetVector<Value> values;
  values.insert(dense);
  Operation *found = nullptr;
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (!isa_and_present<array::ApplyOp, array::ConvertOp>(op) ||
        array::isSparse(values[next].getType()))
      continue;
    if (llvm::any_of(op->getOperandTypes(), array::isSparse))
      found = op;
    values.insert_range(op->getOperands());
  }
  return found;
}

LogicalResult Translator::failAsDense(const Operand &value, StringRef name) {
  Operation *cause = findWhereDense(value.value);
  auto applied = dyn_cast_if_present<array::ApplyOp>(cause);
  InFlightDiagnostic error = emitError(applied ? cause->getLoc() : e.getLoc());
  error << "'" << name << "' is sparse, but ";
  if (applied)
    error << "this '" << array::stringifyFunction(applied.getFunction())
          << "' is not 0 wherever its operand is absent, so it gives a dense "
             "value";
  else
    error << "this value is dense";
  return error << "; to compute it at the entries of a matrix S alone, put the "
                  "statement in "
                  "on pattern(S) { }";
}

/// Has the host wait to see that `value` has entries only where `supplied`
/// does.
static void requireFits(ArrayBuilder &arrays, const Operand &value,
                        Value supplied, StringRef complaint) {
  Emitter &e = arrays.getEmitter();
  Operand strays =
      *keep(arrays, getPattern(arrays, value),
            findAbsent(arrays, arrays.fromStorage(supplied, value.shape)));
  Operand first =
      reduceEntries(arrays, array::Reduction::Min,
                    *arrays.call(Function::Multiply, strays,
                                 numberPositions(arrays, value.shape)),
                    {0, 1});
  Val number = e.load(first.value, {});
  Val columns = maximum(e(value.shape[1]).to(number.getType()), 1);
  (void)arrays.require(equal(number, INT64_MAX), complaint,
                       toValues({number / columns, number % columns}));
}

FailureOr<Operand> Translator::storeSparse(const Binding &binding,
                                           const Operand &value,
                                           StringRef name) {
  if (!value.isSparse())
    return failAsDense(value, name);
  const auto *old =
      binding.isAssigned ? binding.item.getIf<Operand>() : nullptr;
  ElementType element =
      binding.element ? ElementType{binding.element} : value.element;
  if (old)
    element = old->element.isWeak && !binding.element ? promote({*old, value})
                                                      : old->element;
  FailureOr<Operand> stored = arrays.convertForStore(value, element.type, name);
  if (failed(stored))
    return failure();
  stored->element = element;

  Shape shape = old ? old->shape : value.shape;
  if (!old && binding.supplied)
    shape = {e.make<tensor::DimOp>(binding.supplied, 0),
             e.make<tensor::DimOp>(binding.supplied, 1)};
  if (failed(arrays.requireShape(value, shape, name)) ||
      (!old && binding.declared &&
       failed(bindSizes(*binding.declared, shape, name))))
    return failure();
  stored->shape = shape;
  if (!binding.supplied)
    return stored;
  array::PatternRef pattern{binding.supplied};
  StringAttr complaint;
  if (!llvm::is_contained(array::findSupport(value.value).necessary, pattern))
    complaint = e.getStringAttr("'" + name +
                                "' keeps its pattern, which has no entry at "
                                "row {} and column {}, but this value has one");
  // The host waits for the answer only if there are old values to keep intact.
  if (complaint && binding.kind != Binding::Output)
    requireFits(arrays, *stored, binding.supplied,
                std::exchange(complaint, {}));
  return refillAt(arrays, pattern,
                  sampleAt(arrays, *stored, pattern, complaint), *stored);
}

//===----------------------------------------------------------------------===//
// on pattern
//===----------------------------------------------------------------------===//

void Translator::execute(const ast::OnPattern &node) {
  Argument argument = evaluateArgument(*node.matrix);
  FailureOr<Operand> matrix = toOperand(arrays, argument);
  if (frame->mask)
    fail("one 'on pattern' cannot be inside another; for the entries of both, "
         "write on pattern(A * B)");
  llvm::SaveAndRestore outer(frame->mask, std::optional<Operand>());
  // A dense array has an entry at every position.
  if (succeeded(matrix) && matrix->isSparse())
    frame->mask = settlePattern(arrays, *matrix);
  // Whether a result is sparse depends on the matrix's type.
  if (failed(matrix))
    for (auto &[name, binding] : frame->names)
      if ((binding.kind == Binding::Variable ||
           binding.kind == Binding::Output) &&
          node.body.targets.contains(name)) {
        binding.item = Item();
        binding.isAssigned = true;
      }
  auto markOuterNames = [&](bool isMasked) {
    for (auto &[name, binding] : frame->names)
      binding.isMasked = isMasked;
  };
  markOuterNames(frame->mask.has_value());
  inScope([&] { execute(node.body.statements); });
  markOuterNames(false);
}

FailureOr<Operand> Translator::restrictToMask(const Operand &value,
                                              StringRef name) {
  const Operand &matrix = *frame->mask;
  array::PatternRef pattern = getSettledPattern(matrix);
  if (value.isSparse()) {
    if (llvm::is_contained(array::findSupport(value.value).necessary, pattern))
      return value;
    return keep(arrays, value,
                arrays.convert(getPattern(arrays, matrix), e.getI1Type()));
  }
  FailureOr<Value> filled = arrays.fill(value, matrix.shape, name);
  if (failed(filled))
    return failure();
  // A half would round on its way through memory, before the store's
  // conversion.
  Operand whole{*filled, {getElementTypeOrSelf(*filled)}, matrix.shape};
  Operand restricted =
      refillAt(arrays, pattern, sampleAt(arrays, whole, pattern), whole);
  restricted.element = value.element;
  return restricted;
}

FailureOr<Operand> Translator::storeMasked(const Binding &binding,
                                           const Operand &value,
                                           StringRef name) {
  const Operand &matrix = *frame->mask;
  const auto *old =
      binding.isAssigned ? binding.item.getIf<Operand>() : nullptr;
  size_t rank = old                ? old->shape.size()
                : binding.declared ? binding.declared->sizes.size()
                : binding.supplied ? 2
                                   : value.shape.size();
  if (rank == 0)
    return store(binding, value, name);
  if (rank != 2)
    return arrays.fail("'" + name +
                       "' is not a matrix, so 'on pattern' cannot change it at "
                       "entries; assign to it outside the block");
  for (size_t axis = 0; old && axis < rank; ++axis)
    if (failed(arrays.require(
            equal(e(old->shape[axis]), e(matrix.shape[axis])),
            "'" + name +
                "' has shape [{}, {}], but the pattern has shape [{}, {}]",
            {old->shape[0], old->shape[1], matrix.shape[0], matrix.shape[1]})))
      return failure();

  if (old && !old->isSparse()) {
    FailureOr<Operand> stored = store(binding, value, name);
    if (failed(stored))
      return failure();
    Value dest = arrays.toStorage({old->value, stored->element});
    auto overlay = array::OverlayOp::create(e, dest.getType(), matrix.value,
                                            arrays.toStorage(*stored), dest,
                                            /*provisional=*/true);
    stored->value = arrays.fromStorage(overlay.getResult(0), old->shape).value;
    return stored;
  }
  FailureOr<Operand> changed = restrictToMask(value, name);
  if (old && succeeded(changed) &&
      !llvm::is_contained(array::findSupport(old->value).necessary,
                          getSettledPattern(matrix)))
    changed = arrays.call(Function::Add, changed,
                          keep(arrays, *old, findAbsent(arrays, matrix)));
  return failed(changed) ? changed : store(binding, *changed, name);
}

void Translator::commitMasked() {
  if (!frame->mask)
    return;
  auto findProvisional = [&](Value value) {
    auto overlay = value.getDefiningOp<array::OverlayOp>();
    return overlay && overlay.getProvisional() &&
                   overlay->getBlock() == e.getBlock()
               ? overlay
               : nullptr;
  };
  SmallVector<Binding *> changed;
  SmallVector<Value> sources, dests;
  for (auto &[name, binding] : frame->names) {
    const auto *operand = binding.item.getIf<Operand>();
    if (!binding.isMasked || !operand || operand->shape.size() != 2 ||
        operand->isSparse())
      continue;
    Value value = arrays.toStorage(*operand);
    if (!findProvisional(value))
      continue;
    changed.push_back(&binding);
    sources.push_back(value);
    while (array::OverlayOp overlay = findProvisional(value))
      value = overlay.getDests().front();
    dests.push_back(value);
  }
  if (changed.empty())
    return;
  auto overlay = array::OverlayOp::create(e, ValueRange(dests).getTypes(),
                                          frame->mask->value, sources, dests);
  for (auto [binding, result] :
       llvm::zip_equal(changed, overlay.getResults())) {
    Operand operand = *binding->item.getIf<Operand>();
    operand.value = arrays.fromStorage(result, operand.shape).value;
    binding->item = operand;
  }
}
