//===- SolveBuilder.cpp - The ops of a solve ------------------------------===//

#include "frontend/semantics/SolveBuilder.h"

#include "dialects/array/Elements.h"
#include "frontend/semantics/Carried.h"
#include "frontend/semantics/Noise.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

#include <limits>

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using ast::ModelMember;

static Type getTensorType(const Operand &operand) {
  return array::getTensorType(getAsOpFoldResult(operand.shape),
                              getComputeType(operand.element.type));
}

/// Calls `visit` on each number and array of `record`, and of the records in
/// it.
static void forEachOperand(Record &record,
                           function_ref<void(Operand &)> visit) {
  for (Item &field : record.fields)
    if (auto *inner = std::get_if<Record>(&field.value))
      forEachOperand(*inner, visit);
    else if (auto *operand = std::get_if<Operand>(&field.value))
      visit(*operand);
}

Operand SolveBuilder::takePart(const Operand &operand, size_t rank) {
  if (operand.isScalar() || (rank != 0 && operand.shape.size() <= rank))
    return operand;
  if (rank == 0)
    return {arrays.readAt(operand.value, point), operand.element};
  Selection part;
  for (Val entry : point)
    part.window.push_back(
        {array::WindowAxis::Fixed, entry.get(), e.getIndexAttr(0)});
  for (Value size : ArrayRef(operand.shape).take_back(rank)) {
    part.window.push_back(
        {std::ssize(part.shape), e.getIndexAttr(0), e.getIndexAttr(1)});
    part.shape.push_back(size);
  }
  return arrays.view(operand, part);
}

SolveBuilder::Yielded SolveBuilder::packVariables(Instance &own) {
  SmallVector<Value> values;
  for (size_t place : variables) {
    const auto *value = own.inputs.fields[place].getIf<Operand>();
    const auto *model = instance.inputs.fields[place].getIf<Operand>();
    if (!value || !model)
      return failure();
    values.push_back(pack(arrays, *value, *model));
  }
  return values;
}

Instance SolveBuilder::unpackVariables(ValueRange values) {
  Instance own = instance;
  for (auto [place, value] : llvm::zip(variables, values))
    std::get<Operand>(own.inputs.fields[place].value).value = value;
  return own;
}

//===----------------------------------------------------------------------===//
// One trajectory
//===----------------------------------------------------------------------===//

void SolveBuilder::emitRegion(Region &region, Body body, bool takesIndex) {
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&region);
  Value time = block->addArgument(instance.real, e.getLoc());
  for (Value state : startValues)
    block->addArgument(state.getType(), e.getLoc());
  Instance own = unpackVariables(block->getArguments().drop_front());
  if (takesIndex)
    block->addArgument(e.getIndexType(), e.getLoc());
  bool isEvent =
      isa<ode::WhenOp, ode::AfterStepOp, ode::AtOp>(region.getParentOp());
  if (isEvent)
    own.drawNoise = [&](Val channel) {
      return e.make<ode::NoiseOp>(instance.real, request.seed, channel,
                                  channel);
    };
  ModelScope scope(translator, own, toItem(time));
  Yielded yielded = body(scope, own, scope.run());
  hasFailed |= failed(yielded);
  ode::YieldOp::create(e, yielded.value_or(SmallVector<Value>()));
  hasFailed |= isEvent && failed(removeUnreadNoise(region));
}

void SolveBuilder::emitEvent(const ast::Event &event, const Item &start) {
  Translator::Place place(translator, event.location);
  Operation *clause = nullptr;
  Value timeCount;
  if (event.kind == ast::Event::At) {
    // The times are worked out once, ahead of the solve.
    FailureOr<Operand> times;
    Block *clauses = e.getBlock();
    e.setInsertionPoint(clauses->getParentOp());
    {
      ModelScope scope(translator, instance, start);
      scope.run();
      times = scope.evaluateTimes(event);
    }
    e.setInsertionPointToEnd(clauses);
    hasFailed |= failed(times);
    if (failed(times))
      return;
    timeCount = times->shape.front();
    clause = ode::AtOp::create(e, times->value);
  } else {
    if (event.kind == ast::Event::AfterStep)
      clause = ode::AfterStepOp::create(e);
    else
      clause = ode::WhenOp::create(e, event.kind == ast::Event::Crosses);
    emitRegion(
        clause->getRegion(0), [&](ModelScope &scope, auto &&...) -> Yielded {
          Val trigger = scope.evaluateTrigger(event);
          return trigger.isNull() ? Yielded() : SmallVector<Value>{trigger};
        });
  }

  auto handle = [&](ModelScope &scope, Instance &own, auto &&) -> Yielded {
    Item index;
    if (timeCount) {
      Value slot = e.getBlock()->getArguments().back();
      arrays.assumeBelow(slot, timeCount);
      index = arrays.weak(e(slot).to(e.getI64Type()));
    }
    Item stops = scope.runHandler(event, index);
    Yielded values = packVariables(own);
    if (failed(values) || !stops.is<Operand>())
      return failure();
    values->insert(values->begin(), stops.getIf<Operand>()->value);
    return values;
  };
  emitRegion(clause->getRegions().back(), handle,
             /*takesIndex=*/timeCount != nullptr);
}

/// What a save or a log holds must be able to be NaN.
static Type getRecordedType(const Operand &operand, Type real) {
  return operand.getCategory() == Category::Float
             ? getComputeType(operand.element.type)
             : real;
}

Record SolveBuilder::emitRecording(Region &region, Value count) {
  Record named;
  emitRegion(region, [&](ModelScope &scope, auto &&...) -> Yielded {
    named = scope.getObservables();
    SmallVector<Value> values;
    forEachOperand(named, [&](Operand &operand) {
      operand =
          arrays.convert(operand, getRecordedType(operand, instance.real));
      values.push_back(operand.value);
      operand.shape.insert(operand.shape.begin(), count);
    });
    return values;
  });
  return named;
}

void SolveBuilder::emitClauses(const Item &start, Record &saved,
                               Record &logged) {
  auto takeTimes = [&](const Operand &times) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPoint(e.getBlock()->getParentOp());
    return takePart(times, 1).value;
  };
  for (const ast::Event &event : instance.model->events)
    emitEvent(event, start);
  if (request.tstops)
    ode::AtOp::create(e, takeTimes(*request.tstops));
  if (request.saveat)
    saved = emitRecording(
        ode::SaveOp::create(e, takeTimes(*request.saveat)).getValues(),
        request.saveat->shape.back());
  if (request.maxEvents) {
    logged = emitRecording(ode::LogOp::create(e, request.maxEvents).getValues(),
                           request.maxEvents);
    logged.names.insert(logged.names.begin(), "id");
    logged.fields.insert(logged.fields.begin(),
                         Operand{{}, {instance.real}, {request.maxEvents}});
  }
  ode::YieldOp::create(e, ValueRange());
}

FailureOr<Record> SolveBuilder::emitTrajectory() {
  auto takeTime = [&](const Operand &time) {
    Val value = e(takePart(time, 0).value);
    return (value.isFloat() ? value : array::convert(value, e.getF64Type()))
        .get();
  };
  Value t0 = takeTime(request.t0);
  Value t1 = takeTime(request.t1);
  Value dt = request.dt ? takeTime(*request.dt) : Value();
  Item start = toItem(array::convert(e(t0), instance.real));
  SmallVector<const ModelMember *> inputs = getInputs(*instance.model);
  for (const ModelMember *input : inputs)
    if (Item *given = instance.inputs.find(input->name.text))
      *given = takePart(*given->getIf<Operand>(), input->type.sizes.size());
  ModelScope(translator, instance, start).fillInputs();

  for (ModelMember::Kind kind : {ModelMember::State, ModelMember::Parameter})
    for (auto [place, input] : llvm::enumerate(inputs))
      if (input->kind == kind && isVariable(*instance.model, *input))
        variables.push_back(place);
  Yielded packed = packVariables(instance);
  if (failed(packed))
    return failure();
  startValues = *packed;

  // The types of the records are known only once the clauses have been emitted.
  auto create = [&](TypeRange records) {
    return ode::SolveOp::create(
        e, instance.real, e.getI32Type(), e.getI32Type(),
        ValueRange(startValues).getTypes(), records, request.method, t0, t1, dt,
        request.tolerances, request.maxSteps, startValues,
        findAlgebraicStates(*instance.model), request.schedule);
  };
  ode::SolveOp op = create({});
  instance.drawNoise = [&](Val channel) {
    return e.make<ode::NoiseOp>(
        instance.real, request.seed,
        array::linearize(e, point, e.wrap(request.shape)), channel);
  };
  emitRegion(op.getBody(),
             [&](ModelScope &, Instance &own,
                 const std::vector<Item> &derivatives) -> Yielded {
               for (auto [place, derivative] :
                    llvm::zip(variables, derivatives))
                 own.inputs.fields[place] = derivative;
               Yielded values = packVariables(own);
               if (succeeded(values))
                 values->truncate(derivatives.size());
               return values;
             });

  instance.drawNoise = nullptr;
  hasFailed = hasFailed || failed(checkLinearInNoise(op.getBody()));

  Record saved, logged;
  Operand zero{e.integer(e.getI32Type(), 0), {e.getI32Type()}};
  Record records{{"num_saved", "num_events"}, {zero, zero}};
  if (!instance.model->events.empty() || request.tstops || request.saveat ||
      request.maxEvents) {
    e.createBlock(&op.getClauses());
    emitClauses(start, saved, logged);
    e.setInsertionPointToEnd(op->getBlock());
    if (request.saveat)
      records.add("saved", saved);
    if (request.maxEvents)
      records.add("events", logged);
    SmallVector<Type> types;
    forEachOperand(records, [&](Operand &record) {
      types.push_back(record.shape.empty() ? record.element.type
                                           : getTensorType(record));
    });
    ode::SolveOp draft = std::exchange(op, create(types));
    op.getBody().takeBody(draft.getBody());
    op.getClauses().takeBody(draft.getClauses());
    draft.erase();
    auto result = op.getRecords().begin();
    forEachOperand(records, [&](Operand &record) { record.value = *result++; });
  }
  if (hasFailed)
    return failure();

  Instance last = unpackVariables(op.getFinalStates());
  ModelScope scope(translator, last, toItem(op.getTime()));
  scope.run();
  records.add("final", scope.getObservables());
  records.add("status", Operand{op.getStatus(), zero.element});
  records.add("num_steps", Operand{op.getSteps(), zero.element});
  return records;
}

//===----------------------------------------------------------------------===//
// The ensemble
//===----------------------------------------------------------------------===//

/// A copy of the arithmetic that computes `size` in `ensemble`, ahead of it.
/// Null if trajectories might differ in it.
static Value liftSize(Emitter &e, Operation *ensemble, Value size,
                      IRMapping &lifted) {
  // A block that is still being built belongs to no op yet.
  Operation *owner = size.getParentBlock()->getParentOp();
  if (!owner || !ensemble->isAncestor(owner))
    return size;
  if (Value known = lifted.lookupOrNull(size))
    return known;
  Operation *op = size.getDefiningOp();
  if (!op || !isPure(op) || op->getNumRegions() != 0 ||
      isa<tensor::ExtractOp>(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return liftSize(e, ensemble, operand, lifted);
      }))
    return {};
  e.clone(*op, lifted);
  return lifted.lookup(size);
}

/// Gives each field sizes from outside `ensemble`, or drops it.
static void liftShapes(Emitter &e, Operation *ensemble, size_t rank,
                       Record &record, IRMapping &lifted) {
  Record kept{.missing = record.missing};
  for (auto [name, field] : llvm::zip_equal(record.names, record.fields)) {
    if (auto *inner = std::get_if<Record>(&field.value))
      liftShapes(e, ensemble, rank, *inner, lifted);
    auto *operand = std::get_if<Operand>(&field.value);
    if (operand)
      for (Value &size : operand->shape)
        size = liftSize(e, ensemble, size, lifted);
    if (operand && llvm::is_contained(operand->shape, Value()))
      kept.missing[name] = "a solution cannot hold '" + name +
                           "', whose size may differ between trajectories";
    else if (operand && rank + operand->shape.size() > array::MaxRank)
      kept.missing[name] = "'" + name + "' would have more than " +
                           std::to_string(array::MaxRank) + " axes";
    else
      kept.add(name, field);
  }
  record = kept;
}

/// The log of a solve that has room for no event.
static Record makeEmptyLog(ArrayBuilder &arrays, Record named, size_t rank,
                           Type real) {
  Emitter &e = arrays.getEmitter();
  named.add("id", *named.find("t"));
  forEachOperand(named, [&](Operand &operand) {
    operand.shape.insert(operand.shape.begin() + rank, e.index(0));
    operand = arrays.generate(operand.shape, {getRecordedType(operand, real)},
                              [&](ArrayRef<Val>) { return e.real(real, 0); });
  });
  return named;
}

FailureOr<Record> SolveBuilder::build() {
  auto draft =
      ode::EnsembleOp::create(e, TypeRange(), request.shape, ValueRange());
  point = e.wrap(e.createBlock(&draft.getBody(), {},
                               ValueRange(request.shape).getTypes(),
                               SmallVector(request.shape.size(), e.getLoc()))
                     ->getArguments());
  FailureOr<Record> solution;
  {
    ArrayBuilder::Scope scope(arrays, ArrayBuilder::Context::Thread);
    solution = emitTrajectory();
  }
  auto yield = ode::YieldOp::create(e, ValueRange());
  e.setInsertionPoint(draft);
  if (failed(solution))
    return failure();

  IRMapping lifted;
  liftShapes(e, draft, request.shape.size(), *solution, lifted);
  SmallVector<Value> parts;
  SmallVector<Type> types;
  forEachOperand(*solution, [&](Operand &field) {
    yield.getValuesMutable().append(field.value);
    llvm::append_range(parts, field.shape);
    field.shape.insert(field.shape.begin(), request.shape.begin(),
                       request.shape.end());
    field.element.isWeak = false;
    types.push_back(getTensorType(field));
  });
  auto ensemble = ode::EnsembleOp::create(e, types, request.shape, parts);
  ensemble.getBody().takeBody(draft.getBody());
  e.setInsertionPointAfter(draft);
  draft.erase();
  auto result = ensemble.getResults().begin();
  forEachOperand(*solution, [&](Operand &field) { field.value = *result++; });
  if (!request.maxEvents && request.shape.size() < array::MaxRank)
    solution->add("events",
                  makeEmptyLog(arrays,
                               *solution->find("final")->getIf<Record>(),
                               request.shape.size(), instance.real));
  return solution;
}
