//===- PhasedKernel.cpp - A specialisation, split to run in batches -------===//

#include "codegen/api/PhasedKernel.h"

#include "passes/Passes.h"
#include "passes/batch/Phases.h"
#include "runtime/DeviceInfo.h"
#include "runtime/Message.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

static rt::Phase describe(func::FuncOp function, rt::Executable &executable) {
  if (auto reason = function->getAttrOfType<StringAttr>(WhyWholeName))
    return {&executable, /*isByRows=*/false, reason.str()};
  rt::Phase phase = {&executable, /*isByRows=*/true};
  for (NamedAttribute entry :
       function->getAttrOfType<DictionaryAttr>(FirstValuesName))
    phase.firstValues[entry.getName().str()] =
        cast<StringAttr>(entry.getValue()).str();
  return phase;
}

PhasedKernel::PhasedKernel(Session &session, ingot_device *device,
                           const Digest &key, const LoadedKernel::Start &start)
    : session(session) {
  std::scoped_lock lock(session.mutex);
  auto began = std::chrono::steady_clock::now();
  split = start();
  parameters = split->getCompiledParameters();
  for (const CompiledParameter &parameter : parameters)
    if (parameter.type.access != INGOT_IN &&
        parameter.type.format != INGOT_DENSE)
      rt::fail(INGOT_ERROR_OUT_OF_MEMORY, "'", split->getName(),
               "' cannot run in batches, since it writes the sparse matrix '",
               parameter.type.name, "'");
  ModuleOp module = split->advanceTo(Stage::Fused);
  PassManager passes(&session.context);
  passes.addPass(createSplitIntoPhases());
  session.run(INGOT_ERROR_PROGRAM, [&] { return passes.run(module); });

  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    auto startPhase = [this, function]() mutable {
      OwningOpRef<ModuleOp> alone = ModuleOp::create(function.getLoc());
      func::FuncOp copy = function.clone();
      // Messages should name the kernel that the user knows.
      copy.setName(split->getName());
      alone->push_back(copy);
      return std::make_unique<Compilation>(this->session, std::move(alone),
                                           split->getTarget(), Stage::Fused);
    };
    code.emplace_back(session, device,
                      Record().add(key, function.getName()).hash(), startPhase);
    phases.push_back(describe(function, code.back().getExecutable()));
  }
  rt::addCompileTime(device, std::chrono::steady_clock::now() - began);
}

PhasedKernel::~PhasedKernel() {
  std::scoped_lock lock(session.mutex);
  code.clear();
  split.reset();
}

void PhasedKernel::call(ArrayRef<ingot_value> values) {
  std::vector<rt::PhasedArgument> arguments;
  for (auto [parameter, value] : llvm::zip_equal(parameters, values)) {
    const rt::Parameter &type = parameter.type;
    arguments.push_back(
        {type, value,
         type.access == INGOT_OUT ? type.name : nameFinalValue(type.name)});
  }
  rt::callPhases(phases, arguments);
}
