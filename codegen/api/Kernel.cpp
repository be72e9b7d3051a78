//===- Kernel.cpp - A generic kernel, and its specialisations -------------===//

#include "codegen/api/Kernel.h"

#include "codegen/Explain.h"
#include "codegen/api/Dispatchers.h"
#include "codegen/api/GpuKernel.h"
#include "codegen/api/LoadedKernel.h"
#include "codegen/api/PanelKernel.h"
#include "codegen/api/PhasedKernel.h"
#include "codegen/api/StoredModule.h"
#include "codegen/api/TypeMapping.h"
#include "codegen/cache/Keys.h"
#include "frontend/Diagnostics.h"
#include "frontend/Frontend.h"
#include "runtime/Array.h"
#include "runtime/DeviceInfo.h"
#include "runtime/Message.h"

#include "codegen/object/Object.h"
#include "dialects/ode/OdeOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

/// Picks the arguments of compiled code, which has no parameter for a string.
class Kernel::Selection {
public:
  Selection(const Kernel &kernel, ArrayRef<CompiledParameter> compiled) {
    for (const CompiledParameter &parameter : compiled)
      sources.emplace_back(kernel.findParameter(parameter.type.name),
                           parameter.defaultValue);
  }

  Values operator()(const Values &values) const {
    Values selected;
    for (auto [index, fallback] : sources)
      selected.push_back(
          values[index].kind == INGOT_VALUE_NONE ? fallback : values[index]);
    return selected;
  }

private:
  /// For each compiled parameter, the kernel's parameter and its default.
  SmallVector<std::pair<size_t, ingot_value>> sources;
};

struct Kernel::Specialization {
  Specialization(const Kernel &kernel, const Digest &key,
                 LoadedKernel::Start start)
      : code(kernel.session, kernel.device, key, std::move(start)),
        select(kernel, code.getParameters()) {}

  LoadedKernel code;
  Selection select;
};

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

static void setType(ingot_parameter &parameter,
                    const frontend::ast::TypeName &type) {
  parameter.has_type = 1;
  parameter.format = toFormat(type.format);
  parameter.dtype = toDtype(type.element);
  parameter.rank = static_cast<int32_t>(type.sizes.size());
}

static bool hasModels(const frontend::ast::Module &module) {
  return !module.models.empty() ||
         llvm::any_of(module.imports,
                      [](const frontend::ast::Import &imported) {
                        return hasModels(*imported.module);
                      });
}

Kernel::Kernel(Session &session, ingot_device *device,
               const frontend::ast::Module &program,
               const frontend::ast::Function &definition)
    : session(session), device(device), program(&program),
      definition(&definition), maySolve(hasModels(program)),
      name(definition.name.text), declared(definition.parameters.size()) {
  for (const frontend::ast::Parameter &parameter : definition.parameters) {
    parameters.push_back({parameter.name.text.c_str(),
                          toAccess(parameter.access),
                          parameter.defaultValue ? 1 : 0});
    if (parameter.type)
      setType(parameters.back(), *parameter.type);
  }
}

Kernel::Kernel(Session &session, ingot_device *device, func::FuncOp stored)
    : session(session), device(device), stored(stored), name(stored.getName()) {
  stored.walk([&](ode::SolveOp) { maySolve = true; });
  for (host::ParameterAttr parameter : host::getParameters(stored)) {
    rt::Parameter type = toRuntime(parameter);
    // An attribute's string ends in a NUL, and lives as long as the context.
    parameters.push_back({StringAttr::get(&session.context, type.name).data(),
                          type.access, parameter.getDefaultValue() ? 1 : 0, 1,
                          type.format, type.dtype, type.rank});
  }
}

Kernel::Kernel(Session &session, ingot_device *device, GpuKernel kernel)
    : session(session), device(device),
      foreign(std::make_unique<GpuKernel>(std::move(kernel))),
      name(foreign->getName()), parameters(foreign->getParameters()) {}

Kernel::~Kernel() {
  // They hold IR, in a context that the program's other kernels may be using.
  if (loaded.empty())
    return;
  std::scoped_lock lock(session.mutex);
  dispatchers.reset();
  loaded.clear();
}

[[noreturn]] static void refuseName(const rt::Signature &signature,
                                    const char *wanted) {
  SmallVector<StringRef> names;
  for (const ingot_parameter &parameter : signature.parameters)
    names.push_back(parameter.name);
  rt::fail(INGOT_ERROR_USAGE, "'", signature.name, "' has no parameter '",
           wanted, "'", frontend::suggestOrList(wanted, names, "it has"));
}

size_t Kernel::findParameter(StringRef wanted) const {
  for (auto [index, parameter] : llvm::enumerate(parameters))
    if (wanted == parameter.name)
      return index;
  refuseName({name, parameters}, wanted.str().c_str());
}

std::unique_ptr<Kernel> Kernel::declare(StringRef text) const {
  if (!definition)
    rt::fail(INGOT_ERROR_USAGE, "the parameters of '", name,
             "' already have types");
  std::scoped_lock lock(session.mutex);
  frontend::Source source("<type>", text);
  frontend::DiagnosticLog log(&session.context, source);
  FailureOr<frontend::ast::TypeDeclaration> declaration =
      frontend::parseTypeDeclaration(&session.context, source);
  if (failed(declaration))
    rt::fail(INGOT_ERROR_USAGE, log.getText());

  auto copy = std::make_unique<Kernel>(session, device, *program, *definition);
  copy->parameters = parameters;
  copy->declared = declared;
  copy->declarations = Record(declarations).add(text);
  for (const frontend::ast::Identifier &parameter : declaration->names) {
    size_t index = findParameter(parameter.text);
    if (copy->parameters[index].has_type)
      rt::fail(INGOT_ERROR_USAGE, "'", parameter.text, "' already has a type");
    copy->declared[index] = declaration->type;
    setType(copy->parameters[index], declaration->type);
  }
  return copy;
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

Kernel::Values Kernel::match(ArrayRef<ingot_argument> arguments) const {
  Values values(parameters.size());
  rt::Signature{name, parameters}.match(arguments, values, refuseName);
  return values;
}

/// The parameters that have neither an argument nor a default.
static SmallVector<StringRef>
findMissing(ArrayRef<ingot_parameter> parameters, ArrayRef<ingot_value> values,
            function_ref<bool(const ingot_parameter &)> counts) {
  SmallVector<StringRef> missing;
  for (auto [parameter, value] : llvm::zip_equal(parameters, values))
    if (value.kind == INGOT_VALUE_NONE && !parameter.has_default &&
        counts(parameter))
      missing.push_back(parameter.name);
  return missing;
}

void Kernel::requireArguments(const Values &values) const {
  rt::Signature{name, parameters}.requireAll(values);
}

void Kernel::requireTypes(const Values &values) const {
  SmallVector<StringRef> missing =
      findMissing(parameters, values, [](const ingot_parameter &p) {
        return p.access != INGOT_OUT && !p.has_type;
      });
  if (!missing.empty())
    rt::fail(INGOT_ERROR_USAGE, "'", name, "' needs a type or a value for ",
             frontend::listNames(missing), ", as in --type '",
             llvm::join(missing, ","), "=f32[N]'");
}

//===----------------------------------------------------------------------===//
// Compiling and calling
//===----------------------------------------------------------------------===//

frontend::Signature Kernel::getSignature(const Values &values) const {
  frontend::Signature signature;
  if (foreign)
    return signature;
  for (const ingot_value &value : values)
    signature.push_back(getArgumentType(&session.context, value));
  for (auto [argument, type] : llvm::zip(signature, declared))
    argument.declared = type ? &*type : nullptr;
  return signature;
}

OwningOpRef<ModuleOp>
Kernel::translate(const frontend::Signature &signature) const {
  OwningOpRef<ModuleOp> module;
  if (stored) {
    module = ModuleOp::create(stored->getLoc());
    auto copy = cast<func::FuncOp>(stored->clone());
    module->push_back(copy);
    adoptIndexTypes(
        copy, llvm::map_to_vector(signature,
                                  std::mem_fn(&frontend::ArgumentType::type)));
  } else {
    session.run(INGOT_ERROR_PROGRAM, [&] {
      module = frontend::specialize(*program, *definition, signature);
      return success(static_cast<bool>(module));
    });
  }
  return module;
}

std::unique_ptr<Compilation>
Kernel::specialize(const frontend::Signature &signature, const Pins &pins,
                   Target target) const {
  OwningOpRef<ModuleOp> module =
      foreign ? foreign->addLauncher(target) : translate(signature);
  applyPins(host::getKernel(*module), pins);
  return std::make_unique<Compilation>(session, std::move(module), target);
}

Pins Kernel::getPins(const Values &values) {
  if (!maySolve)
    return {};
  SmallString<128> key = getArgumentKey(values, {});
  std::optional<Pins> pins;
  {
    std::shared_lock lock(loadedMutex);
    if (auto found = knownPins.find(key); found != knownPins.end())
      pins = found->second;
  }
  if (!pins) {
    std::scoped_lock compiling(session.mutex);
    pins = findPins(host::getKernel(*translate(getSignature(values))));
    std::scoped_lock publishing(loadedMutex);
    knownPins[key] = *pins;
  }
  for (Pin &pin : *pins)
    readPin(pin, values[findParameter(pin.parameter)]);
  return *pins;
}

Digest Kernel::getCacheKey(StringRef argumentKey, Target target) const {
  return beginKey(session.source, program, target, session.options)
      .add(name, declarations.getBytes(), argumentKey)
      .hash();
}

SmallString<128> Kernel::getArgumentKey(const Values &values,
                                        const Pins &pins) const {
  SmallString<128> key;
  for (auto [parameter, value] : llvm::zip_equal(parameters, values))
    if (definition || parameter.format != INGOT_DENSE)
      appendArgumentKey(key, value);
  for (const Pin &pin : pins)
    (Twine(pin.value.value_or(0)) + ",").toVector(key);
  return key;
}

Kernel::Specialization &Kernel::getLoaded(const Values &values) {
  Pins pins = getPins(values);
  SmallString<128> key = getArgumentKey(values, pins);
  auto findLoaded = [&] {
    std::shared_lock lock(loadedMutex);
    auto found = loaded.find(key);
    return found == loaded.end() ? nullptr : found->second.get();
  };
  if (Specialization *found = findLoaded())
    return *found;

  std::scoped_lock compiling(session.mutex);
  if (Specialization *found = findLoaded())
    return *found;
  auto start = std::chrono::steady_clock::now();
  Target target = Target::forDevice(device);
  auto fresh = std::make_unique<Specialization>(
      *this, getCacheKey(key, target),
      [this, target, pins, signature = getSignature(values)] {
        return specialize(signature, pins, target);
      });
  rt::addCompileTime(device, std::chrono::steady_clock::now() - start);
  std::scoped_lock publishing(loadedMutex);
  return *(loaded[key] = std::move(fresh));
}

void Kernel::quotingErrors(function_ref<void()> step) const {
  try {
    step();
  } catch (const rt::Error &error) {
    StringRef message = error.what();
    std::string quote = session.quote(message);
    // A fault that device code found has its quote already.
    if (error.getKind() != INGOT_ERROR_DATA || quote.empty() ||
        message.ends_with("^"))
      throw;
    rt::fail(INGOT_ERROR_DATA, message, "\n", StringRef(quote).rtrim());
  }
}

void Kernel::requireDevice() const {
  if (foreign)
    foreign->requireLaunchable();
  if (!device)
    rt::fail(INGOT_ERROR_USAGE, "'", name,
             "' cannot be called: it was compiled without a device");
}

void Kernel::apply(ArrayRef<ingot_argument> arguments,
                   const ingot_kernel::Action &action) {
  requireDevice();
  Values values = match(arguments);
  requireArguments(values);
  Specialization &chosen = getLoaded(values);
  quotingErrors(
      [&] { action(chosen.code.getExecutable(), chosen.select(values)); });
}

Dispatchers &Kernel::getDispatchers() {
  auto findOwner = [this](const rt::Executable *executable) -> LoadedKernel & {
    std::shared_lock lock(loadedMutex);
    return llvm::find_if(loaded,
                         [&](const auto &entry) {
                           return &entry.second->code.getExecutable() ==
                                  executable;
                         })
        ->second->code;
  };
  std::call_once(dispatchersFlag, [&] {
    dispatchers = std::make_unique<Dispatchers>(session, device, findOwner);
  });
  return *dispatchers;
}

void Kernel::callEach(ArrayRef<ingot_argument> arguments, size_t setCount,
                      void *stream) {
  requireDevice();
  // A dispatcher knows how Ingot's own variants find their place in a grid.
  if (foreign)
    rt::fail(INGOT_ERROR_USAGE, "'", name,
             "' comes from a gpu.module, so each set of arguments needs a call "
             "of its own");
  if (setCount == 0)
    return;
  size_t count = arguments.size() / setCount;
  // Reserved in full, since the sets point into it.
  std::vector<ingot_value> selected;
  selected.reserve(setCount * parameters.size());
  std::vector<rt::Batcher::Set> sets;
  sets.reserve(setCount);
  for (size_t index = 0; index < setCount; ++index) {
    try {
      Values values = match(arguments.slice(index * count, count));
      requireArguments(values);
      Specialization &chosen = getLoaded(values);
      size_t first = selected.size();
      llvm::append_range(selected, chosen.select(values));
      sets.push_back(
          {&chosen.code.getExecutable(), std::span(selected).subspan(first)});
    } catch (const rt::Error &) {
      rt::blameSet(index);
    }
  }
  quotingErrors([&] { getDispatchers().call(sets, stream); });
}

void Kernel::callInBatches(ArrayRef<ingot_argument> arguments) {
  requireDevice();
  if (foreign)
    rt::fail(INGOT_ERROR_OUT_OF_MEMORY, "'", name,
             "' cannot run in batches, since it comes from a gpu.module");
  Values values = match(arguments);
  requireArguments(values);
  Target target = Target::forDevice(device);
  Pins pins = getPins(values);
  // Beside the copies that such a call makes, going to the cache each time
  // costs nothing.
  PhasedKernel phased(
      session, device, getCacheKey(getArgumentKey(values, pins), target),
      [&] { return specialize(getSignature(values), pins, target); });
  quotingErrors(
      [&] { phased.call(Selection(*this, phased.getParameters())(values)); });
}

void Kernel::callInPanels(ArrayRef<ingot_argument> arguments,
                          const rt::PanelReceiver &receive) {
  requireDevice();
  Values values = match(arguments);
  auto placeholder = rt::Ref<rt::Array>::make();
  for (auto [parameter, value] : llvm::zip_equal(parameters, values))
    if (parameter.access == INGOT_OUT)
      value = {INGOT_VALUE_ARRAY, {.array = &*placeholder}};
  requireArguments(values);
  if (foreign)
    PanelKernel::refuse(name);
  Target target = Target::forDevice(device);
  Pins pins = getPins(values);
  PanelKernel panels(
      session, device, getCacheKey(getArgumentKey(values, pins), target),
      [&] { return specialize(getSignature(values), pins, target); });
  quotingErrors([&] {
    panels.call(Selection(*this, panels.getParameters())(values), receive);
  });
}

Target Kernel::chooseTarget(const char *target) const {
  return target ? Target::parse(target) : Target::forDevice(device);
}

std::string Kernel::emit(StringRef stage, const char *target,
                         ArrayRef<ingot_argument> arguments) {
  Target chosen = chooseTarget(target);
  Values values = match(arguments);
  if (foreign) {
    std::scoped_lock lock(session.mutex);
    return foreign->emit(stage, chosen);
  }
  requireTypes(values);
  // A stored module serves arguments of any size.
  Pins pins = stage == "ir" ? Pins() : getPins(values);
  std::scoped_lock lock(session.mutex);
  return specialize(getSignature(values), pins, chosen)->emit(stage);
}

std::pair<std::string, std::string>
Kernel::emitObject(const char *symbol, const char *targets,
                   ArrayRef<ingot_argument> arguments) {
  if (foreign)
    rt::fail(INGOT_ERROR_USAGE, "'", name,
             "' comes from a gpu.module, so emit it as ptx or cubin");
  std::string stem = symbol ? symbol : name;
  checkSymbol(stem);
  std::vector<Target> chosen =
      targets ? Target::parseList(targets) : std::vector{chooseTarget(nullptr)};
  Values values = match(arguments);
  requireTypes(values);
  Pins pins = getPins(values);
  std::scoped_lock lock(session.mutex);
  auto compilations = llvm::map_to_vector(chosen, [&](Target target) {
    return specialize(getSignature(values), pins, target);
  });
  return {writeObjectFile(session, stem, compilations),
          writeHeader(stem, *compilations.front())};
}

std::string Kernel::explain(bool asJson, const char *target,
                            ArrayRef<ingot_argument> arguments) {
  Target chosen = chooseTarget(target);
  Values values = match(arguments);
  if (foreign) {
    std::scoped_lock lock(session.mutex);
    return foreign->explain(asJson, chosen);
  }
  requireTypes(values);
  bool isComplete =
      findMissing(parameters, values, [](const ingot_parameter &parameter) {
        return parameter.access != INGOT_OUT;
      }).empty();
  Pins pins = getPins(values);
  std::scoped_lock lock(session.mutex);
  std::unique_ptr<Compilation> compilation =
      specialize(getSignature(values), pins, chosen);
  Values selected =
      Selection(*this, compilation->getCompiledParameters())(values);
  std::string report;
  quotingErrors([&] {
    report = codegen::explain(*compilation, asJson,
                              isComplete ? std::optional(ArrayRef(selected))
                                         : std::nullopt);
  });
  return report;
}
