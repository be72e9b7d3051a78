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

/// Only the slow path of instruction selection fuses a product into a sum, so
/// rounding would depend on what else is in a block.
static void forbidContraction(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (isa<FPMathOperator>(instruction))
        instruction.setHasAllowContract(false);
}

/// The simulator's checks take far longer than the code between them, which is
/// not worth ten times the compile time. But without optimisation most values
/// have a place of their own on the stack, and a fiber's is small.
static bool isWorthOptimizing(mlir::ModuleOp lowered, HostRole role) {
  constexpr int64_t MostPlainOps = 50'000;
  if (role != HostRole::Simulated)
    return role == HostRole::Compute;
  int64_t count = 0;
  lowered.walk([&](mlir::Operation *) { ++count; });
  return count > MostPlainOps;
}

LLVMModule codegen::translateForHost(mlir::ModuleOp lowered, HostRole role) {
  bool optimizes = isWorthOptimizing(lowered, role);
  return {lowered, borrowMachine(optimizes ? "host" : "plain host", [&] {
            return check(describeHost()
                             .setCodeGenOptLevel(optimizes
                                                     ? CodeGenOptLevel::Default
                                                     : CodeGenOptLevel::None)
                             .createTargetMachine());
          })};
}

void codegen::optimizeForHost(LLVMModule &module, HostRole role) {
  if (role == HostRole::Simulated) {
    checkAccesses(module);
    forbidContraction(module.get());
  }
  if (module.getOptLevel() != CodeGenOptLevel::None)
    return module.optimize("default<O2>");
  // Even so it must lose its memref descriptors, which would push instruction
  // selection off its fast path.
  module.optimize("function(instsimplify,early-cse,adce)");
  expandMinimaAndMaxima(module.get());
}

static orc::JITTargetMachineBuilder describeAnyHost() {
  return orc::JITTargetMachineBuilder(describeHost().getTargetTriple())
      .setCPU("x86-64")
      .setRelocationModel(Reloc::PIC_)
      .setCodeModel(CodeModel::Small);
}

LLVMModule codegen::makePortableModule(mlir::ModuleOp empty) {
  return {empty, borrowMachine("portable", [] {
            return check(describeAnyHost().createTargetMachine());
          })};
}

// It only links, and a list of the processor's features is slow to read.
HostJit::HostJit()
    : jit(check(orc::LLJITBuilder()
                    .setJITTargetMachineBuilder(describeAnyHost())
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
  // Two links at once could both define a function of the C library.
  std::scoped_lock lock(mutex);
  check(jit->addObjectFile(MemoryBuffer::getMemBufferCopy(object)));
  return check(jit->lookup(name)).toPtr<void *>();
}
