//===- Solve.cpp - The arguments of solve ---------------------------------===//

#include "frontend/semantics/SolveBuilder.h"

#include "dialects/ode/Tableaus.h"
#include "frontend/Diagnostics.h"

#include <limits>

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using ast::ModelMember;

namespace {
enum SolveParameter : uint8_t {
  Model,
  T0,
  T1,
  Method,
  Rtol,
  Atol,
  Dt,
  Adaptive,
  Saveat,
  Tstops,
  MaxSteps,
  MaxEvents,
  Seed,
  Schedule
};
} // namespace

constexpr StringRef SolveParameters[] = {
    "model",     "t0",         "t1",       "method",  "rtol",
    "atol",      "dt",         "adaptive", "saveat",  "tstops",
    "max_steps", "max_events", "seed",     "schedule"};
constexpr double DefaultRtol = 1e-3;
constexpr double DefaultAtol = 1e-6;
constexpr int64_t DefaultMaxSteps = 1'000'000;

static FailureOr<ode::Method> toMethod(const std::optional<Argument> &argument,
                                       const ast::Model &model) {
  if (!argument)
    return model.has(ModelMember::Noise)       ? ode::Method::Em
           : model.has(ModelMember::Algebraic) ? ode::Method::Rodas5P
                                               : ode::Method::Tsit5;
  const auto *name = argument->item.getIf<std::string>();
  if (!name)
    return failExpecting(*argument, "a method's name, such as \"tsit5\"");
  if (std::optional<ode::Method> method = ode::symbolizeMethod(*name)) {
    if (model.has(ModelMember::Noise) && method != ode::Method::Em)
      return emitError(argument->location)
             << "'" << model.name.text
             << "' has noise, so it needs method = \"em\"";
    if (model.has(ModelMember::Algebraic) && !ode::solvesAlgebraic(*method))
      return emitError(argument->location)
             << "'" << model.name.text
             << "' has algebraic equations, so it needs \"rodas5p\" or "
                "\"rodas4\"";
    return *method;
  }
  if (llvm::is_contained({"radau", "bdf", "lsoda"}, StringRef(*name).lower()))
    return emitError(argument->location)
           << "unknown method '" << *name
           << "'; for a stiff model use \"rodas5p\"";
  if (StringRef(*name).equals_insensitive("rk45"))
    return emitError(argument->location)
           << "unknown method '" << *name << "'; SciPy's RK45 is \"dp5\"";
  SmallVector<StringRef> names;
  for (uint32_t i = 0; i <= ode::getMaxEnumValForMethod(); ++i)
    names.push_back(ode::stringifyMethod(static_cast<ode::Method>(i)));
  return emitError(argument->location)
         << "unknown method '" << *name << "'"
         << suggestOrList(*name, names, "the methods are");
}

static FailureOr<Value> toTolerance(ArrayBuilder &arrays,
                                    const std::optional<Argument> &argument,
                                    StringRef name, double fallback) {
  if (!argument)
    return arrays.weakReal(fallback).value;
  FailureOr<Val> value = toScalar(arrays, *argument, Category::Float, name);
  if (failed(value) ||
      failed(arrays.require(
          (*value >= 0) & (*value < std::numeric_limits<double>::infinity()),
          name + " must be finite, and not negative")))
    return failure();
  return value->get();
}

static FailureOr<Value> toMaxSteps(ArrayBuilder &arrays,
                                   const std::optional<Argument> &argument) {
  Emitter &e = arrays.getEmitter();
  if (!argument)
    return e.integer(e.getI32Type(), DefaultMaxSteps).get();
  // A float is welcome, since 1e7 is easier to read than 10000000.
  FailureOr<Val> value =
      toScalar(arrays, *argument, Category::Float, "max_steps");
  if (failed(value) ||
      failed(arrays.require((*value >= 0) & (*value < 0x1p31),
                            "max_steps must be between 0 and 2147483647")))
    return failure();
  return array::convert(*value, e.getI32Type()).get();
}

static LogicalResult checkStepping(ArrayBuilder &arrays,
                                   const Arguments &arguments,
                                   SolveRequest &request) {
  FailureOr<ode::Method> method =
      toMethod(arguments[Method], *request.instance.model);
  FailureOr<bool> isAdaptive =
      arguments[Adaptive] ? toFlag(*arguments[Adaptive], "adaptive") : true;
  FailureOr<Value> rtol =
      toTolerance(arrays, arguments[Rtol], "rtol", DefaultRtol);
  FailureOr<Value> atol =
      toTolerance(arrays, arguments[Atol], "atol", DefaultAtol);
  FailureOr<Value> maxSteps = toMaxSteps(arrays, arguments[MaxSteps]);
  if (failed(method) || failed(isAdaptive))
    return failure();
  bool canAdapt = ode::canAdapt(*method);
  if (!canAdapt && arguments[Adaptive] && *isAdaptive)
    return arrays.fail("'" + ode::stringifyMethod(*method) +
                       "' has no error estimate, so it cannot be adaptive");
  if (!isGiven(arguments[Dt]) && !(canAdapt && *isAdaptive))
    return arrays.fail(Twine(canAdapt            ? "with adaptive = false"
                             : arguments[Method] ? "with this method"
                                                 : "for a model with noise") +
                       ", solve needs the step 'dt'");
  if (failed(rtol) || failed(atol) || failed(maxSteps))
    return failure();
  request.method = *method;
  request.maxSteps = *maxSteps;
  if (!canAdapt || !*isAdaptive)
    return success();
  request.tolerances = {*rtol, *atol};
  Emitter &e = arrays.getEmitter();
  return arrays.require(e(*rtol) + e(*atol) > 0,
                        "rtol and atol cannot both be 0");
}

static LogicalResult checkMaxEvents(ArrayBuilder &arrays,
                                    const Argument &argument,
                                    SolveRequest &request) {
  FailureOr<Val> count =
      toScalar(arrays, argument, Category::Integer, "max_events");
  if (failed(count))
    return failure();
  request.maxEvents = toIndex(*count);
  return arrays.require((*count >= 0) & (*count <= INT32_MAX),
                        "max_events must be between 0 and 2147483647");
}

static LogicalResult checkSchedule(const Argument &argument,
                                   SolveRequest &request) {
  const auto *name = argument.item.getIf<std::string>();
  std::optional<ode::Schedule> schedule =
      name ? ode::symbolizeSchedule(*name) : std::nullopt;
  if (schedule)
    request.schedule =
        ode::ScheduleAttr::get(argument.location.getContext(), *schedule);
  else if (!name)
    return failExpecting(argument, "a schedule's name, such as \"team\"");
  else if (*name != "auto")
    return emitError(argument.location)
           << "unknown schedule '" << *name << "'"
           << suggestOrList(*name, {"auto", "thread", "team", "device"},
                            "the schedules are");
  return success();
}

/// The promotion of the strong floats among `inputs`, or else `f64`.
static Type chooseRealType(const Record &inputs, Type f64) {
  ElementType real{f64, /*isWeak=*/true};
  for (const Item &field : inputs.fields)
    if (const auto *input = field.getIf<Operand>();
        input && input->getCategory() == Category::Float)
      real = promote(real, input->element);
  return getComputeType(real.type);
}

namespace {
/// An argument that may differ between trajectories.
struct Varying {
  Operand *operand;
  /// How many of its axes are its own.
  size_t rank;
};
} // namespace

/// Finds the trajectory axes, and stretches each value that has any to all.
static LogicalResult broadcastTrajectories(ArrayBuilder &arrays,
                                           ArrayRef<Varying> values,
                                           Shape &shape) {
  FailureOr<Shape> common =
      arrays.broadcast(llvm::map_to_vector(values, [](const Varying &value) {
        Operand outer = *value.operand;
        outer.shape.pop_back_n(value.rank);
        return outer;
      }));
  if (failed(common))
    return failure();
  shape = *common;
  for (auto [operand, rank] : values) {
    if (operand->shape.size() == rank)
      continue;
    Shape whole = shape;
    llvm::append_range(whole, ArrayRef(operand->shape).take_back(rank));
    if (whole.size() > array::MaxRank)
      return arrays.fail("an array has at most " + Twine(array::MaxRank) +
                         " axes");
    *operand = {arrays.stretch(*operand, whole), operand->element, whole};
  }
  return success();
}

static FailureOr<SolveRequest> checkSolve(Translator &translator,
                                          ArrayBuilder &arrays,
                                          const Arguments &arguments) {
  const Problem &problem = *arguments[Model]->item.getIf<Problem>();
  SolveRequest request{
      {problem.model,
       chooseRealType(problem.inputs, arrays.getEmitter().getF64Type()),
       problem.inputs}};
  bool isValid = succeeded(checkStepping(arrays, arguments, request));
  if (isGiven(arguments[MaxEvents]))
    isValid &=
        succeeded(checkMaxEvents(arrays, *arguments[MaxEvents], request));

  if (isGiven(arguments[Schedule]))
    isValid &= succeeded(checkSchedule(*arguments[Schedule], request));
  FailureOr<Val> seed =
      isGiven(arguments[Seed])
          ? toScalar(arrays, *arguments[Seed], Category::Integer, "a seed")
          : arrays.getEmitter()(arrays.weakInteger(0).value);
  isValid &= succeeded(seed);
  request.seed = seed.value_or(Val());

  SmallVector<Varying> varying;
  for (const ModelMember *input : getInputs(*problem.model)) {
    Item *given = request.instance.inputs.find(input->name.text);
    auto *operand = given ? std::get_if<Operand>(&given->value) : nullptr;
    isValid &= !given || operand;
    if (!operand)
      continue;
    size_t rank = input->type.sizes.size();
    varying.push_back({operand, std::min(rank, operand->shape.size())});
    if (rank == 0 || operand->shape.size() < rank)
      continue;
    Shape own(ArrayRef(operand->shape).take_back(rank));
    isValid &= succeeded(
        ModelScope(translator, request.instance, {}).bindSizes(*input, own));
    llvm::copy(own, operand->shape.end() - rank);
  }
  auto addTimes = [&](SolveParameter parameter, Operand &operand, size_t rank) {
    FailureOr<Operand> given = rank == 0
                                   ? toOperand(arrays, *arguments[parameter])
                                   : toTimes(arrays, *arguments[parameter]);
    isValid &= succeeded(given);
    if (succeeded(given))
      operand = arrays.densify(*given);
    varying.push_back({&operand, rank});
  };
  addTimes(T0, request.t0, 0);
  addTimes(T1, request.t1, 0);
  if (isGiven(arguments[Dt]))
    addTimes(Dt, request.dt.emplace(), 0);
  if (isGiven(arguments[Saveat]))
    addTimes(Saveat, request.saveat.emplace(), 1);
  if (isGiven(arguments[Tstops]))
    addTimes(Tstops, request.tstops.emplace(), 1);
  if (!isValid || failed(broadcastTrajectories(arrays, varying, request.shape)))
    return failure();
  return request;
}

/// Even if its values are unknown, a solution's fields can be checked.
static Record getUnknownSolution(Translator &translator,
                                 const ast::Model &model, bool hasSaves) {
  Instance instance{&model};
  ModelScope(translator, instance, {}).fillInputs();
  ModelScope scope(translator, instance, {});
  scope.run();
  Record named = scope.getObservables();
  llvm::fill(named.fields, Item());
  Record events = named;
  events.add("id", {});
  Record solution{
      {"final", "events", "status", "num_steps", "num_saved", "num_events"},
      {named, events, {}, {}, {}, {}}};
  if (hasSaves)
    solution.add("saved", named);
  return solution;
}

Item Translator::solve(const ast::Call &node) {
  if (isInModel)
    return fail("a model cannot call solve");
  FailureOr<Arguments> arguments = bindArguments(
      node, SolveParameters, [](size_t slot) { return slot <= T1; }, Saveat);
  if (failed(arguments))
    return {};
  const auto *problem = (*arguments)[Model]->item.getIf<Problem>();
  if (!problem)
    return FailureOr<Operand>(
        failExpecting(*(*arguments)[Model], "a model, as in lorenz(rho = 28)"));

  FailureOr<Record> solution;
  if (FailureOr<SolveRequest> request = checkSolve(*this, arrays, *arguments);
      succeeded(request))
    solution = SolveBuilder(*this, *request).build();
  if (failed(solution))
    solution = getUnknownSolution(*this, *problem->model,
                                  isGiven((*arguments)[Saveat]));
  solution->missing["saved"] = "this solve saves nothing; give it times, as in "
                               "saveat = linspace(0, 1, 11)";
  return *solution;
}
