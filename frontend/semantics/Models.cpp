//===- Models.cpp - One evaluation of a model -----------------------------===//

#include "frontend/semantics/Models.h"

#include "dialects/array/Elements.h"
#include "frontend/Diagnostics.h"
#include "frontend/semantics/SparseMatrices.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;
using ast::ModelMember;

SmallVector<const ModelMember *> frontend::getInputs(const ast::Model &model) {
  SmallVector<const ModelMember *> inputs;
  for (const ModelMember &member : model.members)
    if (member.isInput())
      inputs.push_back(&member);
  return inputs;
}

SmallVector<const ModelMember *> frontend::getMembers(const ast::Model &model,
                                                      ModelMember::Kind kind) {
  SmallVector<const ModelMember *> members;
  for (const ModelMember &member : model.members)
    if (member.kind == kind)
      members.push_back(&member);
  return members;
}

SmallVector<int32_t> frontend::findAlgebraicStates(const ast::Model &model) {
  SmallVector<int32_t> places;
  for (auto [place, state] :
       llvm::enumerate(getMembers(model, ModelMember::State)))
    if (llvm::none_of(getMembers(model, ModelMember::Derivative),
                      [state = state](const ModelMember *derivative) {
                        return derivative->name.text == state->name.text;
                      }))
      places.push_back(static_cast<int32_t>(place));
  return places;
}

bool frontend::isVariable(const ast::Model &model, const ModelMember &input) {
  return input.kind == ModelMember::State ||
         (input.type.sizes.empty() &&
          llvm::any_of(model.events, [&](const ast::Event &event) {
            return event.handler.targets.contains(input.name.text);
          }));
}

FailureOr<Operand> frontend::toTimes(ArrayBuilder &arrays,
                                     const Argument &argument) {
  FailureOr<Operand> times = toOperand(arrays, argument);
  if (failed(times))
    return failure();
  if (times->getCategory() == Category::Boolean)
    return failExpecting(argument, "a list of times");
  times = arrays.convert(arrays.densify(*times),
                         times->getCategory() == Category::Float
                             ? getComputeType(times->element.type)
                             : arrays.getEmitter().getF64Type());
  return times->shape.empty() ? arrays.addAxes(*times, {0}) : times;
}

Item Translator::callModel(const ast::Model &model, const ast::Call &node) {
  if (!node.arguments.empty() && !node.arguments.front().keyword)
    return fail("a model takes its parameters and starting states by name");
  SmallVector<const ModelMember *> inputs = getInputs(model);
  auto names = llvm::map_to_vector(inputs, [](const ModelMember *input) {
    return StringRef(input->name.text);
  });
  FailureOr<Arguments> arguments = bindArguments(
      node, names, [&](size_t slot) { return !inputs[slot]->value; });
  if (failed(arguments))
    return {};

  Problem problem{&model, {}};
  for (auto [input, argument] : llvm::zip_equal(inputs, *arguments)) {
    if (!argument)
      continue;
    FailureOr<Operand> operand = toOperand(arrays, *argument);
    // By rows, a product with the state needs no scatter.
    if (succeeded(operand))
      operand = operand->isSparse() && input->kind == ModelMember::Parameter &&
                        input->type.sizes.size() == 2 &&
                        isIn(ArrayBuilder::Context::Host)
                    ? storeAs(arrays, *operand, array::Format::Csr)
                    : arrays.densify(*operand);
    problem.inputs.add(input->name.text, operand);
  }
  return problem;
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

Translator::Frame ModelScope::makeFrame(const Instance &instance,
                                        Translator::Frame *caller) {
  Translator::Frame made;
  made.sizes = instance.sizes;
  made.home = instance.model->home;
  made.differentiated = &instance.model->differentiated;
  made.caller = caller;
  return made;
}

ModelScope::ModelScope(Translator &translator, Instance &instance,
                       const Item &time)
    : translator(translator), arrays(translator.arrays), instance(instance),
      frame(makeFrame(instance, translator.frame)),
      inFrame(translator.frame, &frame), inModel(translator.isInModel, true),
      unfrozen(translator.frozenPlace, StringRef()),
      scope(arrays, ArrayBuilder::Context::Thread),
      noiseChannels(arrays.getEmitter().index(0)) {
  Translator::Binding clock{time, Translator::Binding::Let,
                            instance.model->name.location};
  translator.prepareVariable("t", clock);
  frame.names.insert({"t", clock});
  for (const ModelMember *input : getInputs(*instance.model))
    for (const ast::TypeName::Size &size : input->type.sizes)
      if (const auto *name = std::get_if<ast::Identifier>(&size);
          name && frame.sizes.contains(name->text) &&
          !frame.names.contains(name->text))
        translator.declare(*name, arrays.fromSize(frame.sizes[name->text]),
                           Translator::Binding::Size);
}

LogicalResult ModelScope::bindSizes(const ModelMember &input, Shape &shape) {
  LogicalResult bound =
      translator.bindSizes(input.type, shape, input.name.text);
  instance.sizes = frame.sizes;
  return bound;
}

Item ModelScope::conform(const Argument &value, const ModelMember &input) {
  FailureOr<Operand> operand = toOperand(arrays, value);
  if (failed(operand))
    return {};
  Translator::Place place(translator, value.location);
  StringRef name = input.name.text;
  size_t rank = input.type.sizes.size();
  if (operand->shape.size() > rank)
    return translator.fail(
        "'" + name + "' " +
        (rank == 0 ? "is a scalar" : "has rank " + Twine(rank).str()) +
        ", but this has rank " + Twine(operand->shape.size()) +
        (rank == 0
             ? ("; an array is declared with its sizes, as in " + name + "[3]")
                   .str()
             : ""));
  if (!instance.real)
    return {};
  if (operand->isSparse() && input.kind == ModelMember::Parameter) {
    if (operand->getCategory() == Category::Float)
      operand = arrays.convert(*operand, instance.real);
    return failed(bindSizes(input, operand->shape)) ? Item() : *operand;
  }
  operand = arrays.densify(*operand);
  // An array of integers may be there to index with.
  if (rank == 0 || input.kind == ModelMember::State ||
      operand->getCategory() == Category::Float || operand->element.isWeak)
    operand = arrays.convert(*operand, instance.real);
  if (rank == 0)
    return Operand{arrays.readAt(operand->value, {}), operand->element};

  // The value stretches to the sizes that are known, and gives the others.
  Shape shape;
  for (auto [axis, stated] : llvm::enumerate(input.type.sizes)) {
    FailureOr<Value> size = translator.findSize(stated, /*isInSource=*/true);
    if (failed(size))
      return {};
    if (!*size && rank - axis > operand->shape.size())
      return translator.fail("nothing gives the size " +
                             std::get<ast::Identifier>(stated).text + " of '" +
                             name + "'; pass an array for it");
    shape.push_back(
        *size ? *size : operand->shape[operand->shape.size() + axis - rank]);
  }
  FailureOr<Value> filled;
  if (succeeded(bindSizes(input, shape)))
    filled = arrays.fill(*operand, shape, name);
  return failed(filled) ? Item() : Operand{*filled, operand->element, shape};
}

void ModelScope::declareNoise(const ModelMember &noise) {
  Emitter &e = arrays.getEmitter();
  Translator::Place place(translator, noise.name.location);
  auto emit = [&]() -> Item {
    Shape shape;
    for (const ast::TypeName::Size &stated : noise.type.sizes) {
      FailureOr<Value> size = translator.findSize(stated, /*isInSource=*/true);
      if (failed(size))
        return {};
      if (!*size)
        return translator.fail(
            "nothing gives the size " + std::get<ast::Identifier>(stated).text +
            " of '" + noise.name.text +
            "'; declare it after a state or a parameter of that size");
      shape.push_back(*size);
    }
    if (!instance.real)
      return {};
    Vals sizes = e.wrap(shape);
    Val first =
        std::exchange(noiseChannels, noiseChannels + multiplyAll(e, sizes));
    auto draw = [&](ArrayRef<Val> index) {
      return instance.drawNoise
                 ? instance.drawNoise(first + array::linearize(e, index, sizes))
                 : e.real(instance.real,
                          std::numeric_limits<double>::quiet_NaN());
    };
    return shape.empty() ? Operand{draw({}), {instance.real}}
                         : arrays.generate(shape, {instance.real}, draw);
  };
  translator.declare(noise.name, emit(), Translator::Binding::Let);
}

void ModelScope::fillInputs() {
  Record given = std::exchange(instance.inputs, {});
  size_t count = getInputs(*instance.model).size();
  // A default may use the code that comes before it.
  for (const ModelMember &member : instance.model->members) {
    if (instance.inputs.names.size() == count)
      break;
    translator.execute(member.code);
    if (member.kind == ModelMember::Noise)
      declareNoise(member);
    if (!member.isInput())
      continue;
    Item value;
    if (const Item *passed = given.find(member.name.text))
      value = conform({*passed, arrays.getEmitter().getLoc()}, member);
    else if (member.value)
      value = conform(translator.evaluateArgument(*member.value), member);
    if (value.is<Unknown>())
      translator.declareUnknownSizes(member.type);
    instance.inputs.add(member.name.text, value);
    translator.declare(member.name, value, Translator::Binding::ModelInput);
  }
}

//===----------------------------------------------------------------------===//
// Code
//===----------------------------------------------------------------------===//

std::vector<Item> ModelScope::run() {
  SmallVector<const ModelMember *> inputs = getInputs(*instance.model);
  for (auto [input, value] : llvm::zip_equal(inputs, instance.inputs.fields)) {
    translator.declareUnknownSizes(input->type);
    translator.declare(input->name, value, Translator::Binding::ModelInput);
  }

  for (const ModelMember *noise :
       getMembers(*instance.model, ModelMember::Noise))
    declareNoise(*noise);

  SmallVector<const ModelMember *> states =
      getMembers(*instance.model, ModelMember::State);
  SmallVector<int32_t> algebraic = findAlgebraicStates(*instance.model);
  ArrayRef<int32_t> unpaired = algebraic;
  std::vector<Item> derivatives(states.size());
  for (const ModelMember &member : instance.model->members) {
    translator.execute(member.code);
    if (member.kind != ModelMember::Derivative &&
        member.kind != ModelMember::Algebraic)
      continue;
    Argument value = translator.evaluateArgument(*member.value);
    StringRef name = member.name.text;
    if (member.kind == ModelMember::Algebraic && !unpaired.empty())
      name = states[unpaired.consume_front()]->name.text;
    for (auto [state, derivative] : llvm::zip_equal(states, derivatives))
      if (state->name.text == name)
        derivative = conform(value, *state);
  }
  return derivatives;
}

/// Whether `item` is a list of numbers, and so an array if it is used as one.
static bool isFlatList(const Item &item) {
  return item.is<Tuple>() && llvm::all_of(item.asList(), [](const Item &entry) {
           return entry.is<Unknown>() ||
                  (entry.is<Operand>() && entry.getIf<Operand>()->isScalar());
         });
}

Record ModelScope::getObservables() {
  Record named;
  for (auto &[name, binding] : frame.names) {
    const auto *operand = binding.item.getIf<Operand>();
    bool isTable = llvm::any_of(
        instance.model->members, [name = name](const ModelMember &member) {
          return member.name.text == name &&
                 member.kind == ModelMember::Parameter &&
                 !member.type.sizes.empty();
        });
    if (binding.kind == Translator::Binding::Size)
      continue;
    if (llvm::any_of(getMembers(*instance.model, ModelMember::Noise),
                     [name = name](const ModelMember *noise) {
                       return noise->name.text == name;
                     }))
      named.missing[name.str()] =
          ("white noise has no value at one time; for its integral, add a "
           "state whose derivative is " +
           name)
              .str();
    else if (isTable)
      named.missing[name.str()] = ("a solution does not repeat '" + name +
                                   "', which is an array parameter")
                                      .str();
    else if (isFlatList(binding.item))
      named.add(name, toOperand(arrays, {binding.item, binding.location}));
    else if (operand || binding.item.is<Unknown>())
      named.add(name, binding.item);
    else
      named.missing[name.str()] =
          ("a solution holds numbers and arrays, but '" + name + "' is " +
           binding.item.describe())
              .str();
  }
  return named;
}

//===----------------------------------------------------------------------===//
// Events
//===----------------------------------------------------------------------===//

Val ModelScope::evaluateTrigger(const ast::Event &event) {
  if (event.kind == ast::Event::AfterStep)
    return translator.evaluateCondition(*event.a);
  auto evaluateSide = [&](const ast::Expr &expr) -> Val {
    Argument side = translator.evaluateArgument(expr);
    const auto *number = side.item.getIf<Operand>();
    if (!number || !number->isScalar() ||
        number->getCategory() == Category::Boolean) {
      (void)failExpecting(side,
                          "one number to watch (min() and max() give one)");
      return {};
    }
    return instance.real ? array::convert(arrays.getEmitter()(number->value),
                                          instance.real)
                         : Val();
  };
  Val level = evaluateSide(*event.a);
  if (!event.b)
    return level;
  Val threshold = evaluateSide(*event.b);
  return level.isNull() || threshold.isNull() ? Val() : level - threshold;
}

FailureOr<Operand> ModelScope::evaluateTimes(const ast::Event &event) {
  Argument written = translator.evaluateArgument(*event.a);
  FailureOr<Operand> times = toTimes(arrays, written);
  if (succeeded(times) && times->shape.size() > 1)
    return emitError(written.location)
           << "'at' takes a time or a list of them, but this has rank "
           << times->shape.size();
  return times;
}

void Translator::execute(const ast::Stop &) {
  frame->names.find(ast::Stop::Flag)->second.item =
      arrays.weak(e.boolean(true));
}

Item ModelScope::runHandler(const ast::Event &event, const Item &index) {
  using Binding = Translator::Binding;
  // What the model's code has computed stands as it was before the event.
  for (Binding &binding : llvm::make_second_range(frame.names))
    if (binding.kind == Binding::Variable)
      binding.kind = Binding::Let;
  SmallVector<const ModelMember *> inputs = getInputs(*instance.model);
  for (const ModelMember *input : inputs)
    if (isVariable(*instance.model, *input))
      frame.names.find(input->name.text)->second.kind = Binding::Variable;
  frame.names.insert({ast::Stop::Flag,
                      {arrays.weak(arrays.getEmitter().boolean(false)),
                       Binding::Variable, event.location}});
  if (event.index)
    translator.declare(*event.index, index, Binding::Let);

  translator.execute(event.handler.statements);
  for (auto [input, value] : llvm::zip_equal(inputs, instance.inputs.fields))
    value = frame.names.find(input->name.text)->second.item;
  return frame.names.find(ast::Stop::Flag)->second.item;
}
