//===- LLVMModule.cpp - LLVM IR, and what both back ends do with it -------===//

#include "codegen/backend/LLVMModule.h"

#include "runtime/Message.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace ingot;
using namespace ingot::codegen;

/// The back end ends the process at what it cannot compile, which another
/// compiler's kernel may ask for. Unwinding through LLVM leaks, but no worse.
static void throwFatalError(void *, const char *reason, bool) {
  rt::fail(INGOT_ERROR_PROGRAM,
           "LLVM cannot compile this kernel: ", llvm::StringRef(reason).trim());
}

void codegen::makeFatalErrorsThrow() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler(throwFatalError);
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { throw std::bad_alloc(); });
  });
}

void codegen::initializeLLVM() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

void codegen::check(llvm::Error error) {
  if (error)
    rt::fail(INGOT_ERROR_INTERNAL, "LLVM failed, which is a bug in Ingot: ",
             llvm::toString(std::move(error)));
}

LLVMModule::LLVMModule(mlir::ModuleOp lowered, BorrowedMachine target)
    : machine(std::move(target)),
      context(std::make_unique<llvm::LLVMContext>()),
      module(mlir::translateModuleToLLVMIR(lowered, *context, "ingot")) {
  if (!module)
    check(llvm::createStringError("the lowered module does not translate"));
  // Passes would otherwise spend time making up unique names.
  context->setDiscardValueNames(true);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : *module)
    function.setDoesNotThrow();
}

/// Of two products in a sum, the back end fuses the first. The optimiser orders
/// them by ranks that even an unrelated parameter changes, so a kernel would
/// round differently in batches, or when it reports progress.
static void putLaterProductsFirst(llvm::Function &function) {
  auto getProduct = [](llvm::Value *value) {
    auto *op = llvm::dyn_cast<llvm::Instruction>(value);
    return op && op->getOpcode() == llvm::Instruction::FMul ? op : nullptr;
  };
  for (llvm::Instruction &sum : llvm::instructions(function)) {
    if (sum.getOpcode() != llvm::Instruction::FAdd)
      continue;
    llvm::Instruction *left = getProduct(sum.getOperand(0));
    llvm::Instruction *right = getProduct(sum.getOperand(1));
    if (left && right && left->getParent() == right->getParent() &&
        left->comesBefore(right))
      llvm::cast<llvm::BinaryOperator>(sum).swapOperands();
  }
}

void LLVMModule::optimize(llvm::StringRef pipeline) {
  // The schedule has already chosen how much a thread does at once.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = false;
  tuning.LoopInterleaving = false;

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine.get(), tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  check(builder.parsePassPipeline(passes, pipeline));
  passes.run(*module, modules);
  llvm::for_each(*module, putLaterProductsFirst);
}

std::string LLVMModule::print() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

std::string LLVMModule::writeBitcode() const {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  // The order of a value's uses can sway the back end's choices.
  llvm::WriteBitcodeToFile(*module, stream,
                           /*ShouldPreserveUseListOrder=*/true);
  return bytes;
}

std::string LLVMModule::emit(llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  {
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, type))
      check(llvm::createStringError(
          "the back end cannot write this kind of file"));
    passes.run(*module);
  }
  return std::string(bytes);
}
