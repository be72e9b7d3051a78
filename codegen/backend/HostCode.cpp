//===- HostCode.cpp - Code that runs in this process ----------------------===//

#include "codegen/backend/HostCode.h"

#include "runtime/Abi.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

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

/// Has the simulator check each load and store that a GPU would send to memory.
static void checkAccesses(Module &module) {
  IRBuilder<> b(module.getContext());
  FunctionCallee checker = module.getOrInsertFunction(
      "ingotSimAccess", b.getVoidTy(), b.getPtrTy(), b.getInt64Ty(),
      b.getInt64Ty(), b.getInt32Ty());
  for (Function &function : module)
    for (Instruction &access : instructions(function)) {
      Value *address = getLoadStorePointerOperand(&access);
      // The arguments hold the parameters and the special registers.
      if (!address || isa<Argument, AllocaInst>(getUnderlyingObject(address)))
        continue;
      b.SetInsertPoint(&access);
      b.CreateCall(checker, {address,
                             b.getInt64(module.getDataLayout().getTypeStoreSize(
                                 getLoadStoreType(&access))),
                             b.getInt64(getLoadStoreAlignment(&access).value()),
                             b.getInt32(isa<StoreInst>(access) ? 1 : 0)});
    }
}

LLVMModule codegen::buildHostModule(mlir::ModuleOp lowered, HostRole role) {
  bool isLauncher = role == HostRole::Launcher;
  LLVMModule module(
      lowered,
      check(describeHost()
                .setCodeGenOptLevel(isLauncher ? CodeGenOptLevel::None
                                               : CodeGenOptLevel::Default)
                .createTargetMachine()));
  if (role == HostRole::Simulated)
    checkAccesses(module.get());
  // Even a launcher must lose its memref descriptors, which would push
  // instruction selection off its fast path.
  module.optimize(isLauncher ? "function(instsimplify,early-cse,adce)"
                             : "default<O2>");
  return module;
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
  define("ingotRtBindOutput", rt::ingotRtBindOutput);
  define("ingotRtWorkspace", rt::ingotRtWorkspace);
  define("ingotRtPartials", rt::ingotRtPartials);
  define("ingotRtLaunch", rt::ingotRtLaunch);
  define("ingotRtFail", rt::ingotRtFail);
  define("ingotSimAccess", rt::ingotSimAccess);
  define("ingotSimBarrier", rt::ingotSimBarrier);
  define("ingotSimShuffle", rt::ingotSimShuffle);
  orc::JITDylib &library = jit->getMainJITDylib();
  check(library.define(orc::absoluteSymbols(std::move(runtime))));

  // libmvec brings libm and libc with it; libgcc divides 128-bit integers, and
  // converts f16 on processors that cannot.
  for (const char *name : {"libmvec.so.1", "libm.so.6", "libgcc_s.so.1"})
    library.addGenerator(
        check(orc::DynamicLibrarySearchGenerator::Load(name, '\0')));
}

HostJit::~HostJit() = default;

void *HostJit::load(LLVMModule module, StringRef name) {
  check(jit->addObjectFile(MemoryBuffer::getMemBufferCopy(
      module.emit(CodeGenFileType::ObjectFile))));
  return check(jit->lookup(name)).toPtr<void *>();
}
