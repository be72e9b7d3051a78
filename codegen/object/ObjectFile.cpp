//===- ObjectFile.cpp - The code of several targets, and its tables -------===//

#include "codegen/object/Object.h"

#include "codegen/backend/HostCode.h"
#include "codegen/lower/Lowering.h"
#include "runtime/Object.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::codegen;

#define INGOT_NAME(function) #function,
constexpr StringLiteral RuntimeFunctions[] = {
    INGOT_RUNTIME_FUNCTIONS(INGOT_NAME)};
#undef INGOT_NAME

namespace {
class ObjectWriter {
public:
  explicit ObjectWriter(Module &module)
      : module(module), b(module.getContext()) {}

  void write(StringRef symbol,
             ArrayRef<std::unique_ptr<Compilation>> compilations);

private:
  Constant *word(int64_t value) { return b.getInt64(value); }
  GlobalVariable *define(Constant *value);
  Constant *text(StringRef bytes) {
    return define(ConstantDataArray::getString(b.getContext(), bytes));
  }
  /// Appends the fields of a `Struct` to `words`.
  template <typename Struct, typename... Fields>
  void append(SmallVector<Constant *> &words, Fields *...fields) {
    static_assert(sizeof(Struct) == sizeof...(fields) * sizeof(int64_t));
    words.append({fields...});
  }
  GlobalVariable *table(ArrayRef<Constant *> words) {
    return define(ConstantStruct::getAnon(b.getContext(), words));
  }

  /// Returns the function `entry` of `bitcode`. Those for a device have AVX2.
  Constant *link(StringRef bitcode, StringRef entry, bool isForDevice);
  void addTarget(SmallVector<Constant *> &words, Compilation &compilation);
  Constant *routeRuntimeCalls();

  Module &module;
  IRBuilder<> b;
  unsigned linked = 0;
};
} // namespace

GlobalVariable *ObjectWriter::define(Constant *value) {
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, value);
}

Constant *ObjectWriter::link(StringRef bitcode, StringRef entry,
                             bool isForDevice) {
  std::unique_ptr<Module> part =
      check(parseBitcodeFile(MemoryBufferRef(bitcode, entry), b.getContext()));
  if (isForDevice)
    for (Function &function : *part)
      if (!function.isIntrinsic())
        function.addFnAttr("target-cpu", "x86-64-v3");
  // Each target has the same names.
  std::string name = (entry + "." + Twine(linked++)).str();
  Function *main = part->getFunction(entry);
  main->setName(name);
  for (GlobalValue &symbol : part->global_values())
    if (&symbol != main && !symbol.isDeclaration())
      symbol.setLinkage(GlobalValue::InternalLinkage);
  if (Linker::linkModules(module, std::move(part)))
    check(createStringError("the parts of an object file do not link"));
  main = module.getFunction(name);
  main->setLinkage(GlobalValue::InternalLinkage);
  return main;
}

void ObjectWriter::addTarget(SmallVector<Constant *> &words,
                             Compilation &compilation) {
  codegen::Target target = compilation.getTarget();
  bool isGpu = target.kind == DeviceKind::Cuda;
  KernelCode kernel = compilation.compileKernelToBitcode();
  SmallVector<Constant *> variants;
  for (int32_t index = 0; index < kernel.variantCount; ++index) {
    VariantCode code = isGpu ? compilation.startVariant(index)()
                             : compilation.compileToBitcode(index);
    append<rt::ObjectVariant>(
        variants, text(code.name), text(isGpu ? code.image : ""),
        isGpu ? word(0) : link(code.image, code.name, /*isForDevice=*/true),
        word(code.sharedBytes), word(code.synchronizes ? 1 : 0),
        word(code.isElastic ? 1 : 0), word(code.isCooperative ? 1 : 0));
  }
  append<rt::ObjectTarget>(
      words, text(isGpu ? "cuda" : target.getName()), word(target.architecture),
      link(kernel.launcher, (HostSymbolPrefix + kernel.name).str(),
           /*isForDevice=*/false),
      word(kernel.variantCount), table(variants));
}

/// Returns the variable that is to point at the runtime's table.
Constant *ObjectWriter::routeRuntimeCalls() {
  PointerType *pointer = b.getPtrTy();
  GlobalVariable *functions = define(ConstantPointerNull::get(pointer));
  functions->setConstant(false);
  for (auto [index, name] : enumerate(RuntimeFunctions)) {
    Function *stub = module.getFunction(name);
    if (!stub)
      continue;
    stub->setLinkage(GlobalValue::InternalLinkage);
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", stub));
    Value *callee = b.CreateLoad(
        pointer,
        b.CreateConstGEP1_64(pointer, b.CreateLoad(pointer, functions), index));
    CallInst *call =
        b.CreateCall(stub->getFunctionType(), callee,
                     SmallVector<Value *>(make_pointer_range(stub->args())));
    call->setAttributes(stub->getAttributes());
    call->setTailCall();
    if (call->getType()->isVoidTy())
      b.CreateRetVoid();
    else
      b.CreateRet(call);
  }
  return functions;
}

void ObjectWriter::write(StringRef symbol,
                         ArrayRef<std::unique_ptr<Compilation>> compilations) {
  SmallVector<Constant *> parameters, targets, top;
  std::vector<CompiledParameter> compiled =
      compilations.front()->getCompiledParameters();
  for (const auto &[type, fallback] : compiled)
    append<rt::ObjectParameter>(
        parameters, text(type.name), word(type.access),
        word(type.isScalar ? 1 : 0), word(type.format), word(type.dtype),
        word(type.rank), word(type.majorDtype), word(type.minorDtype),
        word(fallback.kind), word(std::bit_cast<int64_t>(fallback.as)));
  for (const std::unique_ptr<Compilation> &compilation : compilations)
    addTarget(targets, *compilation);
  append<ingot_object>(top, word(rt::ObjectVersion),
                       text(compilations.front()->getName()),
                       word(std::ssize(RuntimeFunctions)), routeRuntimeCalls(),
                       word(std::ssize(compiled)), table(parameters),
                       word(std::ssize(compilations)), table(targets));
  GlobalVariable *object = table(top);
  object->setName(symbol + "_object");
  object->setLinkage(GlobalValue::ExternalLinkage);
}

std::string
codegen::writeObjectFile(Session &session, StringRef symbol,
                         ArrayRef<std::unique_ptr<Compilation>> compilations) {
  mlir::OwningOpRef<mlir::ModuleOp> empty =
      mlir::ModuleOp::create(mlir::UnknownLoc::get(&session.context));
  LLVMModule module = makePortableModule(*empty);
  ObjectWriter(module.get()).write(symbol, compilations);
  return module.emit(CodeGenFileType::ObjectFile);
}
