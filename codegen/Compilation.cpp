//===- Compilation.cpp - One specialised kernel on its way to a target ----===//

#include "codegen/Compilation.h"

#include "codegen/api/TypeMapping.h"
#include "codegen/backend/HostCode.h"
#include "codegen/backend/Ptx.h"
#include "codegen/backend/Ptxas.h"
#include "codegen/lower/Lowering.h"
#include "frontend/Diagnostics.h"
#include "passes/support/Cleanup.h"
#include "runtime/Message.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

static DialectRegistry makeRegistry() {
  DialectRegistry registry;
  registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  return registry;
}

Session::Session(std::string fileName, StringRef text)
    : source(std::move(fileName), text),
      isMlir(source.getName().ends_with(".mlir")),
      context(makeRegistry(), MLIRContext::Threading::DISABLED) {}

void Session::run(ingot_error_kind kind, function_ref<LogicalResult()> step) {
  frontend::DiagnosticLog log(&context, source);
  if (failed(step()) || log.hasErrors())
    rt::fail(kind, log.getText(),
             kind == INGOT_ERROR_INTERNAL ? "\nThis is a bug in Ingot." : "");
}

Compilation::Compilation(Session &session, OwningOpRef<ModuleOp> ir,
                         Target target)
    : session(session), module(std::move(ir)), target(target) {
  session.run(INGOT_ERROR_INTERNAL, [&] { return verify(*module); });
  func::FuncOp kernel = *module->getOps<func::FuncOp>().begin();
  name = kernel.getName();
  parameters = host::getParameters(kernel);
  simplify(kernel);
}

Compilation::~Compilation() = default;

void Compilation::runPasses(PassManager &passes, Operation *root) {
  session.run(session.isMlir ? INGOT_ERROR_PROGRAM : INGOT_ERROR_INTERNAL,
              [&] { return passes.run(root); });
}

ModuleOp Compilation::advanceTo(Stage stage) {
  PassManager passes(&session.context);
  while (reached < stage) {
    reached = static_cast<Stage>(llvm::to_underlying(reached) + 1);
    addStagePasses(passes, reached, target);
  }
  runPasses(passes, *module);
  return *module;
}

SmallVector<gpu::GPUModuleOp> Compilation::getVariants() {
  return llvm::to_vector(advanceTo(Stage::Gpu).getOps<gpu::GPUModuleOp>());
}

LLVMModule Compilation::buildVariants(ArrayRef<gpu::GPUModuleOp> variants) {
  OwningOpRef<ModuleOp> lowered = ModuleOp::create(module->getLoc());
  SymbolTable symbols(*lowered);
  PassManager passes = PassManager::on<gpu::GPUModuleOp>(&session.context);
  addVariantPasses(passes, target);
  for (gpu::GPUModuleOp variant : variants) {
    OwningOpRef<gpu::GPUModuleOp> copy = variant.clone();
    runPasses(passes, *copy);
    for (Operation &symbol : llvm::make_early_inc_range(*copy->getBody()))
      // Only declarations of library functions recur.
      if (!symbols.lookup(SymbolTable::getSymbolName(&symbol))) {
        symbol.remove();
        symbols.insert(&symbol);
      }
  }
  if (target.kind == DeviceKind::Cuda)
    return buildGpuModule(*lowered, target.getName());
  return buildHostModule(*lowered, target.kind == DeviceKind::Cpu
                                       ? HostRole::Compute
                                       : HostRole::Simulated);
}

LLVMModule Compilation::buildLauncher() {
  OwningOpRef<ModuleOp> lowered = ModuleOp::create(module->getLoc());
  for (Operation &op : *advanceTo(Stage::Host).getBody())
    if (!isa<gpu::GPUModuleOp>(op))
      lowered->push_back(op.clone());
  return buildHostModule(*lowered, HostRole::Launcher);
}

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return StringRef(text).rtrim().str() + "\n";
}

std::string Compilation::emit(StringRef stage) {
  if (stage == "ir") {
    (*module)->setAttr(host::HostDialect::VersionAttrHelper::getNameStr(),
                       Builder(*module).getI64IntegerAttr(host::FormatVersion));
    return print(*module);
  }
  if (stage == "fused" || stage == "gpu")
    return print(advanceTo(stage == "fused" ? Stage::Fused : Stage::Gpu));
  if (stage == "llvm")
    return buildVariants(getVariants()).print();
  if (stage != "ptx" && stage != "cubin")
    rt::fail(INGOT_ERROR_USAGE, "unknown stage '", stage,
             "'; the stages are ir, fused, gpu, llvm, ptx and cubin");
  if (target.kind != DeviceKind::Cuda)
    rt::fail(INGOT_ERROR_USAGE, "there is no ", stage, " for '",
             target.getName(), "'; name a GPU or its architecture");

  std::string ptx =
      buildVariants(getVariants()).emit(llvm::CodeGenFileType::AssemblyFile);
  if (stage == "ptx")
    return ptx;
  llvm::Expected<Assembly> assembly = assemble(ptx, target.getName());
  if (!assembly)
    rt::fail(INGOT_ERROR_DEVICE,
             "cannot make a cubin: ", llvm::toString(assembly.takeError()));
  return std::move(assembly->cubin);
}

rt::DeviceCode Compilation::loadVariant(gpu::GPUModuleOp variant) {
  std::scoped_lock lock(session.mutex);
  rt::DeviceCode code{variant.getName().str()};
  LLVMModule built = buildVariants(variant);
  if (target.kind == DeviceKind::Cuda) {
    code.image = built.emit(llvm::CodeGenFileType::AssemblyFile);
    return code;
  }
  code.function = reinterpret_cast<rt::DeviceFunction>(
      jit->load(std::move(built), code.name));
  code.sharedBytes =
      layOutSharedMemory(*variant.getOps<gpu::GPUFuncOp>().begin()).back();
  variant.walk([&](Operation *op) {
    code.synchronizes |= isa<gpu::BarrierOp, gpu::ShuffleOp>(op);
  });
  return code;
}

rt::CompiledKernel Compilation::load() {
  SmallVector<gpu::GPUModuleOp> variants = getVariants();
  jit = std::make_unique<HostJit>();
  rt::CompiledKernel kernel{name};
  for (host::ParameterAttr parameter : parameters)
    kernel.parameters.push_back(toRuntime(parameter));
  kernel.host = reinterpret_cast<rt::HostFunction>(
      jit->load(buildLauncher(), (HostSymbolPrefix + name).str()));
  kernel.deviceFunctionCount = static_cast<int32_t>(variants.size());
  kernel.getDeviceCode = [this, variants](int32_t index) {
    return loadVariant(variants[index]);
  };
  return kernel;
}
