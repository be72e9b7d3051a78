//===- Sensitivity.cpp - Tangents through a solve -------------------------===//
//
// The tangent s of the states, at a fixed time, obeys s' = J s + df/dp. It
// joins the states, so it has its share in the choice of steps.
//
// An event's time has a tangent too, its *shift*. The handler is differentiated
// at the moving time, where the states' tangent is s + f shift. The slope after
// it then takes the result back to a fixed time. The solve's ends are treated
// in the same way.
//
//===----------------------------------------------------------------------===//

#include "dialects/tangent/Sensitivity.h"

#include "dialects/array/Sizes.h"
#include "dialects/tangent/Rules.h"

#include <limits>

using namespace mlir;
using namespace ingot::ode;

namespace ingot::tangent {

namespace {
class Augmenter {
public:
  Augmenter(Differentiator &outer, SolveOp op)
      : outer(outer), e(outer.getEmitter()), op(op),
        real(op.getTime().getType()), directions(outer.countDirections()),
        solved(op.getSolvedStates().size()) {}

  void run();

private:
  /// The time, and then the states. The time's tangents are a shift.
  using Moment = Duals;
  using Body = function_ref<Vals(Moment, ArrayRef<Val> extra)>;

  /// The new solve's states: those that are solved for, their tangents, the
  /// others, their tangents, and the shift of the last event.
  Vals pack(const Moment &moment) const;
  Moment unpack(Val time, ArrayRef<Val> states) const;
  void fill(Region &region, Body body, size_t indices = 0);

  Duals call(Region &region, Moment moment, ArrayRef<Val> extra = {});
  Vals getSlope(const Moment &moment);
  /// Turns tangents at a fixed time into those at one that moves by `shift`.
  Moment follow(Moment moment, const Vals &shift);
  /// The reverse. It keeps the shift.
  Moment pin(Moment moment);
  /// How the time of an event moves. `slot` is for an `ode.at`.
  Vals findShift(Operation &clause, const Moment &moment, Val slot);
  Vals getShift(Value time) const;
  void checkShift(const Vals &shift, Location location);
  bool changesSlope(Region &handler);

  void emitHandler(Operation &clause, Region &into);
  Vals emitValues(Region &values, const Moment &moment,
                  SmallVector<Dual, 0> &recorded);
  void emitClause(Operation &clause);
  void bindResults(SolveOp made);

  Differentiator &outer;
  Emitter &e;
  SolveOp op;
  Type real;
  size_t directions, solved;
  Vals start;
  /// Only which tangents they have matters.
  Duals saved, logged;
  bool hasMovingEvents = false;
};
} // namespace

static bool isEvent(Operation &clause) {
  return isa<WhenOp, AfterStepOp, AtOp>(clause) &&
         !clause.getRegions().back().empty();
}

Vals Augmenter::pack(const Moment &moment) const {
  Vals packed;
  ArrayRef<Dual> states = ArrayRef(moment).drop_front();
  for (ArrayRef<Dual> group :
       {states.take_front(solved), states.drop_front(solved)}) {
    for (const Dual &state : group)
      packed.push_back(state.value);
    for (size_t direction = 0; direction < directions; ++direction)
      for (const Dual &state : group)
        packed.push_back(
            array::castTo(state.getOrZeros(direction), state.value.getType()));
  }
  for (size_t direction = 0; direction < directions; ++direction)
    packed.push_back(moment.front().getOrZeros(direction));
  return packed;
}

Augmenter::Moment Augmenter::unpack(Val time, ArrayRef<Val> states) const {
  Moment moment{outer.holdStill(time)};
  for (size_t count : {solved, SolveOp(op).getStates().size() - solved}) {
    for (size_t i = 0; i < count; ++i)
      moment.push_back({states.consume_front(), {}});
    for (size_t direction = 0; direction < directions; ++direction)
      for (Dual &state : MutableArrayRef(moment).take_back(count))
        state.tangents.push_back(states.consume_front());
  }
  return moment;
}

void Augmenter::fill(Region &region, Body body, size_t indices) {
  OpBuilder::InsertionGuard guard(e);
  SmallVector<Type> types{real};
  for (Val state : start)
    types.push_back(state.getType());
  types.append(indices, e.getIndexType());
  Vals arguments = e.wrap(
      e.createBlock(&region, {}, types, SmallVector(types.size(), e.getLoc()))
          ->getArguments());
  Vals results = body(unpack(arguments[0], ArrayRef(arguments).drop_front()),
                      ArrayRef(arguments).take_back(indices));
  YieldOp::create(e, toValues(results));
}

Duals Augmenter::call(Region &region, Moment moment, ArrayRef<Val> extra) {
  for (Val index : extra.take_front(region.getNumArguments() - moment.size()))
    moment.push_back(outer.holdStill(index));
  return outer.call(region.front(), moment);
}

//===----------------------------------------------------------------------===//
// Times that move
//===----------------------------------------------------------------------===//

Vals Augmenter::getSlope(const Moment &moment) {
  Duals still;
  for (const Dual &dual : moment)
    still.push_back({dual.value, {}});
  return llvm::map_to_vector(outer.fork(0).call(op.getBody().front(), still),
                             [](const Dual &rate) { return rate.value; });
}

Augmenter::Moment Augmenter::follow(Moment moment, const Vals &shift) {
  moment[0].tangents = shift;
  if (!moment[0].moves())
    return moment;
  Vals slope = getSlope(moment);
  for (auto [state, rate] : llvm::zip(llvm::drop_begin(moment), slope))
    for (auto [tangent, delay] : llvm::zip_equal(state.tangents, shift))
      tangent = add(tangent, multiply(rate, delay));
  return moment;
}

Augmenter::Moment Augmenter::pin(Moment moment) {
  Vals shift = moment[0].tangents;
  moment = follow(moment, llvm::map_to_vector(shift, [](Val delay) {
                    return subtract({}, delay);
                  }));
  moment[0].tangents = shift;
  return moment;
}

Vals Augmenter::getShift(Value time) const {
  return llvm::map_to_vector(outer.get(time).tangents, [&](Val delay) {
    return delay.isNull() ? delay : array::convert(delay, real);
  });
}

void Augmenter::checkShift(const Vals &shift, Location location) {
  if (Dual{{}, shift}.moves() && (op.hasNoise() || !op.getAlgebraic().empty()))
    outer.fail(
        location,
        Twine("a model with ") +
            (op.hasNoise() ? "noise" : "algebraic equations") +
            " has no derivative across a time that moves, as this one does");
}

Vals Augmenter::findShift(Operation &clause, const Moment &moment, Val slot) {
  Vals shift(directions);
  if (auto timed = dyn_cast<AtOp>(clause)) {
    shift = getShift(timed.getTimes());
    for (Val &delay : shift)
      if (!delay.isNull())
        delay = e.load(delay, {slot});
  } else if (auto when = dyn_cast<WhenOp>(clause)) {
    // The level stays zero: what the tangents add to it, the shift takes away.
    Duals along{{moment[0].value, {e.real(real, 1)}}};
    Vals slope = getSlope(moment);
    slope.resize(moment.size() - 1);
    for (auto [state, rate] : llvm::zip_equal(llvm::drop_begin(moment), slope))
      along.push_back({state.value, {rate}});
    Val speed =
        outer.fork(1).call(when.getLevel().front(), along)[0].getOrZeros(0);
    shift = call(when.getLevel(), moment)[0].tangents;
    for (Val &delay : shift)
      if (!delay.isNull())
        delay = -delay / speed;
  }
  checkShift(shift, clause.getLoc());
  hasMovingEvents |= Dual{{}, shift}.moves();
  return shift;
}

//===----------------------------------------------------------------------===//
// Clauses
//===----------------------------------------------------------------------===//

/// Whether `handler` yields something new in place of state `place`.
static bool changes(Region &handler, size_t place) {
  return handler.front().back().getOperand(place + 1) !=
         handler.getArgument(place + 1);
}

bool Augmenter::changesSlope(Region &handler) {
  return llvm::any_of(llvm::seq(op.getStates().size()), [&](size_t place) {
    return changes(handler, place) &&
           !op.getBody().getArgument(place + 1).use_empty();
  });
}

void Augmenter::emitHandler(Operation &clause, Region &into) {
  Region &handler = clause.getRegions().back();
  auto body = [&](const Moment &before, ArrayRef<Val> slot) {
    Vals shift = findShift(clause, before, slot.empty() ? Val() : slot[0]);
    Moment after = call(handler, follow(before, shift), slot);
    Vals results{after[0].value};
    after[0] = {before[0].value, shift};
    after = pin(after);
    // Not even rounding may touch these, or an event that only counts would
    // seem to steer the trajectory.
    for (size_t place = 0; place + 1 < after.size(); ++place)
      if (!changes(handler, place) && !changesSlope(handler))
        after[place + 1] = before[place + 1];
    llvm::append_range(results, pack(after));
    return results;
  };
  fill(into, body, isa<AtOp>(clause) ? 1 : 0);
}

Vals Augmenter::emitValues(Region &values, const Moment &moment,
                           Duals &recorded) {
  recorded =
      call(values, moment, e.wrap(e.getBlock()->getArguments().take_back(2)));
  Vals results = llvm::map_to_vector(
      recorded, [](const Dual &dual) { return dual.value; });
  for (const Dual &dual : recorded)
    llvm::copy_if(dual.tangents, std::back_inserter(results),
                  [](Val tangent) { return !tangent.isNull(); });
  return results;
}

void Augmenter::emitClause(Operation &clause) {
  Operation *copy = e.cloneWithoutRegions(clause);
  for (OpOperand &operand : copy->getOpOperands())
    operand.set(outer.get(operand.get()).value);
  if (isa<WhenOp, AfterStepOp>(clause))
    fill(copy->getRegion(0), [&](const Moment &moment, ArrayRef<Val>) {
      return Vals{call(clause.getRegion(0), moment)[0].value};
    });
  if (isEvent(clause))
    emitHandler(clause, copy->getRegions().back());

  if (auto save = dyn_cast<SaveOp>(clause)) {
    if (outer.get(save.getTimes()).moves())
      outer.fail(
          op.getLoc(),
          "the times of saveat cannot depend on what a derivative is taken by");
    fill(copy->getRegion(0), [&](const Moment &moment, ArrayRef<Val>) {
      return emitValues(save.getValues(), moment, saved);
    });
  }
  if (!isa<LogOp>(clause))
    return;
  auto body = [&](const Moment &moment, ArrayRef<Val> event) {
    Vals shift(directions, e.real(real, 0));
    int64_t id = 0;
    for (Operation &other :
         llvm::make_filter_range(op.getClauses().getOps(), isEvent))
      shift = e.ifElse(
          equal(event[0], id++),
          [&] {
            Dual time{moment[0].value, findShift(other, moment, event[1])};
            return llvm::map_to_vector(
                llvm::seq(directions),
                [&](size_t direction) { return time.getOrZeros(direction); });
          },
          [&] { return shift; });
    return emitValues(
        clause.getRegion(0),
        follow(moment, hasMovingEvents ? shift : Vals(directions)), logged);
  };
  fill(copy->getRegion(0), body, 2);
}

//===----------------------------------------------------------------------===//
// The solve
//===----------------------------------------------------------------------===//

void Augmenter::bindResults(SolveOp made) {
  Val status = e(made.getStatus());
  Vals last = e.wrap(made.getFinalStates());
  Vals shift = getShift(op.getT1());
  checkShift(shift, op.getLoc());
  Val zero = e.real(real, 0);
  for (auto [delay, ofEvent] :
       llvm::zip_equal(shift, ArrayRef(last).take_back(directions)))
    if (hasMovingEvents || !delay.isNull())
      delay = select(equal(status, llvm::to_underlying(Status::Stopped)),
                     ofEvent, delay.isNull() ? zero : delay);
  Moment end = follow(unpack(e(made.getTime()), last), shift);
  Val hasFailed = status > llvm::to_underlying(Status::Stopped);
  for (Dual &dual : end)
    for (Val &tangent : dual.tangents)
      if (!tangent.isNull())
        tangent = array::apply(
            array::Function::Where,
            {hasFailed, e.real(real, std::numeric_limits<double>::quiet_NaN()),
             tangent});

  outer.set(op.getTime(), end[0]);
  outer.set(op.getStatus(), outer.holdStill(status));
  outer.set(op.getSteps(), outer.holdStill(e(made.getSteps())));
  for (auto [old, dual] :
       llvm::zip_equal(op.getFinalStates(), llvm::drop_begin(end)))
    outer.set(old, dual);

  auto old = op.getRecords().begin();
  auto next = made.getRecords().begin();
  auto bindRecords = [&](Duals records) {
    for (Dual &record : records)
      record.value = e(*next++);
    for (Dual &record : records) {
      for (Val &tangent : record.tangents)
        if (!tangent.isNull())
          tangent = e(*next++);
      outer.set(*old++, record);
    }
  };
  bindRecords(Duals(op.getRecords().empty() ? 0 : 2, outer.holdStill({})));
  bindRecords(saved);
  bindRecords(Duals(op.getLogged().empty() ? 0 : 1, outer.holdStill({})));
  bindRecords(logged);
}

void Augmenter::run() {
  auto lookUp = [&](Value old) {
    return old ? outer.get(old).value.get() : old;
  };
  Moment first{
      {array::convert(e(lookUp(op.getT0())), real), getShift(op.getT0())}};
  checkShift(first[0].tangents, op.getLoc());
  for (Value state : op.getStates())
    first.push_back(outer.get(state));
  start = pack(pin(first));

  Region body, clauses;
  fill(body, [&](const Moment &moment, ArrayRef<Val>) {
    Moment rates = call(op.getBody(), moment);
    rates.insert(rates.begin(), moment[0]);
    Vals packed = pack(rates);
    packed.truncate(solved * (directions + 1));
    return packed;
  });
  if (!op.getClauses().empty()) {
    OpBuilder::InsertionGuard guard(e);
    e.createBlock(&clauses);
    for (Operation &clause : op.getClauses().front())
      emitClause(clause);
  }

  SmallVector<Type> records(
      op.getRecords().drop_back(op.getLogged().size()).getTypes());
  auto addTangents = [&](ValueRange arrays, const Duals &duals) {
    for (auto [array, dual] :
         llvm::zip_equal(arrays.take_back(duals.size()), duals))
      records.append(
          llvm::count_if(dual.tangents,
                         [](Val tangent) { return !tangent.isNull(); }),
          array.getType());
  };
  addTangents(op.getSaved(), saved);
  llvm::append_range(records, op.getLogged().getTypes());
  addTangents(op.getLogged(), logged);

  SmallVector<int32_t> algebraic;
  for (size_t copy = 0; copy <= directions; ++copy)
    for (int32_t place : op.getAlgebraic())
      algebraic.push_back(static_cast<int32_t>(copy * solved) + place);
  SmallVector<Value> states = toValues(start);
  auto made = SolveOp::create(
      e, real, e.getI32Type(), e.getI32Type(), ValueRange(states).getTypes(),
      records, op.getMethod(), lookUp(op.getT0()), lookUp(op.getT1()),
      lookUp(op.getDt()), llvm::map_to_vector(op.getTolerances(), lookUp),
      lookUp(op.getMaxSteps()), states, algebraic, op.getScheduleAttr());
  made.getBody().takeBody(body);
  made.getClauses().takeBody(clauses);
  bindResults(made);
}

void emitSensitivities(Differentiator &outer, SolveOp op) {
  Augmenter(outer, op).run();
}

} // namespace ingot::tangent
