//===- SplitIntoPhases.cpp - A kernel for each phase ----------------------===//
//
// Each phase repeats the scalar work and the checks of sizes that it needs. The
// tensors that it takes from earlier phases become inputs, and those that later
// ones need become results, matched by name.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "dialects/host/HostOps.h"
#include "passes/batch/Phases.h"
#include "passes/fusion/Destinations.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Hoisting.h"
#include "passes/support/Messages.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {
#define GEN_PASS_DEF_SPLITINTOPHASES
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using fuse::MapOp;
using host::Access;

namespace {
/// The values that pass into or out of some phase.
using Names = DenseMap<Value, std::string>;

/// What a phase takes of the kernel.
struct Slice {
  /// Its own ops and those that it repeats.
  DenseSet<Operation *> ops;
  /// The kernel's arguments, and results of earlier phases.
  SetVector<Value> inputs;
};

class PhaseWriter {
public:
  PhaseWriter(func::FuncOp kernel, const Phase &phase, const Names &names)
      : kernel(kernel), phase(phase), names(names), e(kernel.getLoc(), kernel) {
  }

  /// Puts the phase's kernel before the original.
  void write(size_t number, const Slice &slice);

private:
  Value addInput(Access access, StringRef name, Type type);
  void addResult(StringRef name, Value tensor);

  SmallVector<Value> getSizes(Value tensor);
  Value copy(Value tensor, bool isNarrowed);
  Value claim(Value tensor);
  void emitRange();
  Value narrowUpdate(Value destination);
  void narrow(MapOp original, MapOp map);
  void copyChangedInputs(Operation *op);
  void emit(Operation &op);

  func::FuncOp kernel;
  const Phase &phase;
  const Names &names;
  Emitter e;
  Block *body = nullptr;
  IRMapping mapping;
  SmallVector<host::ParameterAttr> parameters;
  SmallVector<Value> results;
  NamedAttrList firstValues;
  /// The links of the results' chains.
  DenseSet<Value> claimed;
  /// The batch's rows, and the tensors that hold only those.
  Val first, count;
  DenseSet<Value> narrowed;
};
} // namespace

Value PhaseWriter::addInput(Access access, StringRef name, Type type) {
  parameters.push_back(
      host::ParameterAttr::get(e.getContext(), access, name, type, {}));
  return body->addArgument(type, kernel.getLoc());
}

void PhaseWriter::addResult(StringRef name, Value tensor) {
  parameters.push_back(host::ParameterAttr::get(e.getContext(), Access::Out,
                                                name, tensor.getType(), {}));
  results.push_back(tensor);
}

SmallVector<Value> PhaseWriter::getSizes(Value tensor) {
  tensor = findOrigin(tensor);
  if (auto map = tensor.getDefiningOp<MapOp>())
    return map.getExtents();
  auto empty = tensor.getDefiningOp<tensor::EmptyOp>();
  return getValueOrCreateConstantIndexOp(
      e, e.getLoc(),
      empty ? empty.getMixedSizes()
            : tensor::getMixedSizes(e, e.getLoc(), tensor));
}

/// A tensor of rank 0.
static Value storeScalar(Emitter &e, Val scalar) {
  if (scalar.getType().isIndex())
    scalar = scalar.to(e.getI64Type());
  Value out =
      fuse::emitEmpty(e, {}, RankedTensorType::get({}, scalar.getType()));
  return fuse::emitMap(e, {}, out, {},
                       [&](ArrayRef<Val>) { return Vals{scalar}; })
      .getResult(0);
}

static Type withAnyRows(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  SmallVector<int64_t> shape(type.getShape());
  shape[0] = ShapedType::kDynamic;
  return type.clone(shape);
}

Value PhaseWriter::copy(Value tensor, bool isNarrowed) {
  SmallVector<Value> sizes = getSizes(tensor);
  Type type = tensor.getType();
  if (isNarrowed) {
    sizes[0] = count;
    type = withAnyRows(type);
  }
  return fuse::emitMap(e, sizes, fuse::emitEmpty(e, sizes, type), {},
                       [&](ArrayRef<Val> point) {
                         Vals index(point);
                         if (isNarrowed)
                           index[0] = index[0] + first;
                         return Vals{e.load(tensor, index)};
                       })
      .getResult(0);
}

/// A result needs a chain of its own, from a `tensor.empty`.
Value PhaseWriter::claim(Value tensor) {
  for (Value link = tensor; !link.getDefiningOp<tensor::EmptyOp>();
       link = getDestination(link)->get())
    if (!getDestination(link) || !claimed.insert(link).second)
      return copy(tensor, /*isNarrowed=*/false);
  return tensor;
}

/// The caller may ask for more rows than are left.
void PhaseWriter::emitRange() {
  first = e(body->getArguments().take_back(2)[0]).to(e.getIndexType());
  Val wanted = e(body->getArguments().back()).to(e.getIndexType());
  count = maximum(minimum(wanted, e(mapping.lookup(phase.rows)) - first), 0);
}

Value PhaseWriter::narrowUpdate(Value destination) {
  if (narrowed.contains(destination))
    return destination;
  if (!destination.getDefiningOp<tensor::EmptyOp>())
    return copy(destination, /*isNarrowed=*/true);
  SmallVector<Value> sizes = getSizes(destination);
  sizes[0] = count;
  return fuse::emitEmpty(e, sizes, withAnyRows(destination.getType()));
}

void PhaseWriter::narrow(MapOp original, MapOp map) {
  map.getExtentsMutable()[0].set(count);
  for (auto [destination, result, old] : llvm::zip_equal(
           map.getDestinations(), map.getResults(), original.getResults())) {
    if (!isWrittenByRows(original, result.getResultNumber())) {
      const std::string &name = names.at(old);
      auto *parameter = llvm::find_if(
          parameters, [&](auto known) { return known.getName() == name; });
      destination.set(body->getArgument(parameter - parameters.begin()));
      continue;
    }
    if (!map.isOut(result))
      destination.set(narrowUpdate(destination.get()));
    result.setType(withAnyRows(result.getType()));
    narrowed.insert(result);
  }

  // All but the batch's own tensors go on seeing the point that they saw.
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(map.getBody());
  Value row = map.getPoint()[0];
  auto offset = arith::AddIOp::create(e, row, first.get());
  row.replaceUsesWithIf(offset, [&](OpOperand &use) {
    Operation *user = use.getOwner();
    Value tensor;
    if (auto read = dyn_cast<tensor::ExtractOp>(user))
      tensor = read.getTensor();
    else if (std::optional<unsigned> update = fuse::getWrittenUpdate(user);
             update && user->getParentOfType<MapOp>() == map)
      tensor = map.getResult(map.getOuts().size() + *update);
    return user != offset && !(tensor && narrowed.contains(tensor) &&
                               use.getOperandNumber() == 1);
  });
}

/// Bufferization would copy them too, but never straight into a result.
void PhaseWriter::copyChangedInputs(Operation *op) {
  for (Value result : op->getResults()) {
    if (!isa<TensorType>(result.getType()) || startsChain(result))
      continue;
    OpOperand *destination = getDestination(result);
    if (!destination || !isa<BlockArgument>(destination->get()))
      continue;
    e.setInsertionPoint(destination->getOwner());
    destination->set(copy(destination->get(), /*isNarrowed=*/false));
  }
}

void PhaseWriter::emit(Operation &op) {
  e.setLoc(op.getLoc());
  if (phase.rows && &op == phase.ops.front())
    emitRange();
  Operation *clone = e.clone(op, mapping);
  OpBuilder::InsertionGuard guard(e);
  if (!phase.rows)
    copyChangedInputs(clone);
  auto map = dyn_cast<MapOp>(clone);
  if (!map)
    return;
  e.setInsertionPoint(map);
  if (phase.rows)
    narrow(cast<MapOp>(op), map);
  // The storage that was suggested may be another phase's.
  for (auto [out, result] : llvm::zip(map.getOutsMutable(), map.getResults()))
    out.set(fuse::emitEmpty(e, map.getExtents(), result.getType()));
}

/// The results that every batch continues, each with its first value.
static SmallVector<std::pair<Value, Value>> findContinued(const Phase &phase) {
  SmallVector<std::pair<Value, Value>> continued;
  if (phase.rows)
    for (Operation *op : phase.ops)
      for (OpResult result : op->getResults())
        if (!isWrittenByRows(cast<MapOp>(op), result.getResultNumber()))
          continued.emplace_back(result, getDestination(result)->get());
  return continued;
}

void PhaseWriter::write(size_t number, const Slice &slice) {
  auto function = func::FuncOp::create(
      e, (kernel.getName() + "_phase" + Twine(number)).str(),
      e.getFunctionType({}, {}));
  body = function.addEntryBlock();
  e.setInsertionPointToStart(body);
  for (Value input : slice.inputs)
    mapping.map(input, addInput(Access::In, names.at(input), input.getType()));
  SmallVector<std::pair<Value, Value>> continued = findContinued(phase);
  for (auto [result, start] : continued) {
    addInput(Access::InOut, names.at(result), result.getType());
    firstValues.append(names.at(result), e.getStringAttr(names.at(start)));
  }
  if (phase.rows)
    for (StringRef name : {"first row", "most rows"})
      addInput(Access::In, name, e.getI64Type());

  for (Operation &op : kernel.front())
    if (slice.ops.contains(&op))
      emit(op);

  e.setLoc(kernel.getLoc());
  for (Value result : llvm::make_first_range(continued))
    results.push_back(mapping.lookup(result));
  for (Operation *op : phase.ops)
    for (Value result : op->getResults())
      if (names.contains(result) &&
          !llvm::is_contained(llvm::make_first_range(continued), result))
        addResult(names.at(result), claim(mapping.lookup(result)));
  if (phase.rows) {
    addResult("all rows", storeScalar(e, e(mapping.lookup(phase.rows))));
    function->setAttr(FirstValuesName,
                      firstValues.getDictionary(e.getContext()));
  } else {
    function->setAttr(WhyWholeName, e.getStringAttr(phase.whyWhole));
  }
  func::ReturnOp::create(e, results);
  function.setType(e.getFunctionType(body->getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  host::setParameters(function, parameters);
  simplify(function);
}

static Slice findSlice(func::FuncOp kernel, ArrayRef<Phase> phases,
                       const Phase &phase) {
  DenseSet<Operation *> others;
  for (const Phase &other : phases)
    if (&other != &phase)
      others.insert_range(other.ops);
  Slice slice;
  slice.ops.insert_range(phase.ops);
  bool isReached = &phase == &phases.back();
  for (Operation &op : llvm::reverse(kernel.front().without_terminator())) {
    isReached |= slice.ops.contains(&op);
    if (isReached && mayFail(op) && !others.contains(&op))
      slice.ops.insert(&op);
    if (!slice.ops.contains(&op))
      continue;
    forEachInput(&op, [&](OpOperand &use) {
      Operation *source = use.get().getDefiningOp();
      if (!source || others.contains(source))
        slice.inputs.insert(use.get());
      else
        slice.ops.insert(source);
    });
  }
  return slice;
}

/// Phases pass on only tensors, and a loop over arrays may give a scalar too.
static void storeScalars(Operation *op) {
  Emitter e(op->getLoc(), op->getNextNode());
  for (Value result : op->getResults()) {
    Type type = result.getType();
    if (isa<TensorType>(type) || result.use_empty())
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    Value stored = storeScalar(e, e(result));
    Value read = e.load(stored, {}).to(type);
    for (OpOperand *use : uses)
      use->set(read);
  }
}

static Names nameParameters(func::FuncOp kernel) {
  Names names;
  unsigned argument = 0, result = 0;
  for (host::ParameterAttr parameter : host::getParameters(kernel)) {
    StringRef name = parameter.getName();
    if (parameter.getAccess() != Access::Out)
      names[kernel.getArgument(argument++)] = name;
    if (parameter.getAccess() != Access::In)
      names.try_emplace(kernel.front().getTerminator()->getOperand(result++),
                        parameter.getAccess() == Access::Out
                            ? name.str()
                            : nameFinalValue(name));
  }
  return names;
}

static LogicalResult split(func::FuncOp kernel) {
  for (Operation &op : kernel.front())
    if (!isa<host::TallyOp>(op) &&
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<MemRefType>))
      return emitError(op.getLoc())
             << "'" << kernel.getName()
             << "' cannot run in batches, since it has a buffer of its own";

  for (const Phase &phase : findPhases(kernel))
    llvm::for_each(phase.ops, storeScalars);
  SmallVector<Phase> phases = findPhases(kernel);
  Names names = nameParameters(kernel);
  size_t temporaries = 0;
  auto giveName = [&](Value value) {
    if (!names.contains(value))
      names[value] =
          describeAt("temporary " + Twine(temporaries++), value.getLoc());
  };
  SmallVector<Slice> slices;
  for (const Phase &phase : phases) {
    slices.push_back(findSlice(kernel, phases, phase));
    llvm::for_each(slices.back().inputs, giveName);
    llvm::for_each(llvm::make_first_range(findContinued(phase)), giveName);
  }
  for (auto [number, phase, slice] : llvm::enumerate(phases, slices))
    PhaseWriter(kernel, phase, names).write(number, slice);
  kernel.erase();
  return success();
}

namespace {
struct SplitIntoPhasesPass
    : ingot::impl::SplitIntoPhasesBase<SplitIntoPhasesPass> {
  void runOnOperation() override {
    for (auto kernel : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (host::isKernel(kernel) && !host::isBound(kernel) &&
          failed(split(kernel)))
        return signalPassFailure();
  }
};
} // namespace
