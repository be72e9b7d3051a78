//===- Ptx.cpp - Device code for NVIDIA GPUs ------------------------------===//

#include "codegen/backend/Ptx.h"

#include "codegen/backend/Libdevice.h"
#include "runtime/Message.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"

using namespace ingot;
using namespace ingot::codegen;

static std::unique_ptr<llvm::TargetMachine>
makeMachine(llvm::StringRef architecture) {
  initializeLLVM();
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    check(llvm::createStringError(error));
  // With no PTX version named, LLVM takes the oldest that has the architecture,
  // so that old drivers load it.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architecture, "", {}, std::nullopt, std::nullopt,
      llvm::CodeGenOptLevel::Aggressive));
}

static bool isMissing(const llvm::GlobalValue &symbol) {
  const auto *function = llvm::dyn_cast<llvm::Function>(&symbol);
  return symbol.isDeclaration() && !symbol.use_empty() &&
         !(function && function->isIntrinsic());
}

static void linkLibdevice(llvm::Module &module) {
  if (llvm::none_of(module, isMissing))
    return;
  // Only the functions that are needed are ever read.
  std::unique_ptr<llvm::Module> library = check(llvm::getLazyBitcodeModule(
      llvm::MemoryBufferRef(getLibdevice(), "libdevice"), module.getContext()));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library),
                                llvm::Linker::LinkOnlyNeeded))
    check(llvm::createStringError("libdevice does not link"));
  for (llvm::Function &function : module)
    if (!function.isDeclaration() &&
        function.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
}

LLVMModule codegen::buildGpuModule(mlir::ModuleOp lowered,
                                   llvm::StringRef architecture) {
  LLVMModule module(lowered, makeMachine(architecture));
  linkLibdevice(module.get());
  module.optimize("default<O2>");
  // The driver would quietly supply `malloc`, among others.
  for (const llvm::GlobalValue &symbol : module.get().global_values())
    if (isMissing(symbol))
      rt::fail(INGOT_ERROR_PROGRAM, "device code needs the external symbol '",
               symbol.getName(), "', and may use none");
  return module;
}
