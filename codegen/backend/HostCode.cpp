//===- HostCode.cpp - Code that runs in this process ----------------------===//

#include "codegen/backend/HostCode.h"

#include "codegen/backend/SimChecks.h"
#include "runtime/Abi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::codegen;

static orc::JITTargetMachineBuilder describeHost() {
  initializeLLVM();
  static const orc::JITTargetMachineBuilder host =
      check(orc::JITTargetMachineBuilder::detectHost())
          .setRelocationModel(Reloc::PIC_)
          .setCodeModel(CodeModel::Small);
  return host;
}

const std::string &codegen::describeProcessor() {
  static const std::string description = [] {
    orc::JITTargetMachineBuilder host = describeHost();
    std::vector<std::string> features = host.getFeatures().getFeatures();
    sort(features);
    return host.getTargetTriple().str() + " " + host.getCPU() + " " +
           join(features, ",");
  }();
  return description;
}

/// Guards are full of these, and each would push instruction selection off its
/// fast path.
static void expandMinimaAndMaxima(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction :
         make_early_inc_range(instructions(function)))
      if (auto *call = dyn_cast<MinMaxIntrinsic>(&instruction)) {
        IRBuilder<> builder(call);
        call->replaceAllUsesWith(builder.CreateSelect(
            builder.CreateICmp(call->getPredicate(), call->getLHS(),
                               call->getRHS()),
            call->getLHS(), call->getRHS()));
        call->eraseFromParent();
      }
}

LLVMModule codegen::buildHostModule(mlir::ModuleOp lowered, HostRole role) {
  bool isLauncher = role == HostRole::Launcher;
  LLVMModule module(
      lowered, borrowMachine(isLauncher ? "launcher" : "host", [&] {
        return check(describeHost()
                         .setCodeGenOptLevel(isLauncher
                                                 ? CodeGenOptLevel::None
                                                 : CodeGenOptLevel::Default)
                         .createTargetMachine());
      }));
  if (role == HostRole::Simulated)
    checkAccesses(module);
  // Even a launcher must lose its memref descriptors, which would push
  // instruction selection off its fast path.
  module.optimize(isLauncher ? "function(instsimplify,early-cse,adce)"
                             : "default<O2>");
  if (isLauncher)
    expandMinimaAndMaxima(module.get());
  return module;
}

LLVMModule codegen::makePortableModule(mlir::ModuleOp empty) {
  return {empty, borrowMachine("portable", [] {
            return check(
                orc::JITTargetMachineBuilder(describeHost().getTargetTriple())
                    .setCPU("x86-64")
                    .setRelocationModel(Reloc::PIC_)
                    .setCodeModel(CodeModel::Small)
                    .createTargetMachine());
          })};
}

HostJit::HostJit()
    : jit(check(orc::LLJITBuilder()
                    .setJITTargetMachineBuilder(describeHost())
                    .setPlatformSetUp(orc::setUpInactivePlatform)
                    .setLinkProcessSymbolsByDefault(false)
                    .create())) {
  orc::SymbolMap runtime;
  auto define = [&](StringRef name, auto *function) {
    runtime[jit->mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                           JITSymbolFlags::Exported |
                                               JITSymbolFlags::Callable};
  };
#define INGOT_DEFINE(function) define(#function, rt::function);
  INGOT_RUNTIME_FUNCTIONS(INGOT_DEFINE)
#undef INGOT_DEFINE
  orc::JITDylib &library = jit->getMainJITDylib();
  check(library.define(orc::absoluteSymbols(std::move(runtime))));

  // libmvec brings libm and libc with it; libgcc divides 128-bit integers, and
  // converts f16 on processors that cannot.
  for (const char *name : {"libmvec.so.1", "libm.so.6", "libgcc_s.so.1"})
    library.addGenerator(
        check(orc::DynamicLibrarySearchGenerator::Load(name, '\0')));
}

HostJit::~HostJit() = default;

void *HostJit::load(StringRef object, StringRef name) {
  check(jit->addObjectFile(MemoryBuffer::getMemBufferCopy(object)));
  return check(jit->lookup(name)).toPtr<void *>();
}
