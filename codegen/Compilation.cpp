//===- Compilation.cpp - One specialised kernel on its way to a target ----===//

#include "codegen/Compilation.h"

#include "codegen/api/TypeMapping.h"
#include "codegen/backend/HostCode.h"
#include "codegen/backend/Ptx.h"
#include "codegen/backend/Ptxas.h"
#include "codegen/lower/Lowering.h"
#include "dialects/fuse/FuseOps.h"
#include "passes/schedule/VariantAttrs.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Threads.h"
#include "runtime/Message.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

Compilation::Compilation(Session &session, OwningOpRef<ModuleOp> ir,
                         Target target, Stage stage)
    : session(session), module(std::move(ir)), target(target), reached(stage) {
  session.run(INGOT_ERROR_INTERNAL, [&] { return verify(*module); });
  func::FuncOp kernel = host::getKernel(*module);
  name = kernel.getName();
  parameters = host::getParameters(kernel);
  simplify(kernel);
  if (!module->getOps<gpu::GPUModuleOp>().empty())
    reached = Stage::Gpu;
}

Compilation::~Compilation() = default;

void Compilation::runPasses(PassManager &passes, Operation *root) {
  // Any program may ask for a solve that no schedule can run, or for memory
  // that cannot be planned.
  bool mayRefuse =
      session.isMlir || reached == Stage::Fused || reached == Stage::Planned;
  session.run(mayRefuse ? INGOT_ERROR_PROGRAM : INGOT_ERROR_INTERNAL,
              [&] { return passes.run(root); });
}

void Compilation::verifyStep(Operation *op) {
  session.run(session.isMlir ? INGOT_ERROR_PROGRAM : INGOT_ERROR_INTERNAL,
              [&] { return verify(op); });
}

ModuleOp Compilation::advanceTo(Stage stage) {
  while (reached < stage) {
    reached = static_cast<Stage>(llvm::to_underlying(reached) + 1);
    PassManager passes(&session.context);
    addStagePasses(passes, reached, target, session.options);
    // From here on most of the module is variants, of which few will run. Each
    // is verified when it is built.
    passes.enableVerifier(reached < Stage::Gpu);
    runPasses(passes, *module);
    if (reached >= Stage::Gpu)
      for (auto function : module->getOps<FunctionOpInterface>())
        verifyStep(function);
  }
  return *module;
}

ArrayRef<gpu::GPUModuleOp> Compilation::getVariants() {
  if (variants.empty())
    llvm::append_range(variants,
                       advanceTo(Stage::Gpu).getOps<gpu::GPUModuleOp>());
  return variants;
}

static HostRole getRole(Target target) {
  return target.kind == DeviceKind::Cpu ? HostRole::Compute
                                        : HostRole::Simulated;
}

static void optimizeVariants(LLVMModule &module, Target target) {
  if (target.kind == DeviceKind::Cuda)
    optimizeForGpu(module);
  else
    optimizeForHost(module, getRole(target));
}

LLVMModule Compilation::translateVariants(ArrayRef<gpu::GPUModuleOp> chosen) {
  OwningOpRef<ModuleOp> lowered = ModuleOp::create(module->getLoc());
  SymbolTable symbols(*lowered);
  PassManager passes = PassManager::on<gpu::GPUModuleOp>(&session.context);
  addVariantPasses(passes, target, session.options);
  for (gpu::GPUModuleOp variant : chosen) {
    verifyStep(variant);
    // Some verifiers look for a data layout in a module around their op.
    OwningOpRef<ModuleOp> holder = ModuleOp::create(module->getLoc());
    gpu::GPUModuleOp copy = variant.clone();
    holder->push_back(copy);
    runPasses(passes, copy);
    for (Operation &symbol : llvm::make_early_inc_range(*copy.getBody()))
      // Only declarations of library functions recur.
      if (!symbols.lookup(SymbolTable::getSymbolName(&symbol))) {
        symbol.remove();
        symbols.insert(&symbol);
      }
  }
  return target.kind == DeviceKind::Cuda
             ? translateForGpu(*lowered, target.getName())
             : translateForHost(*lowered, getRole(target));
}

LLVMModule Compilation::buildVariants(ArrayRef<gpu::GPUModuleOp> chosen) {
  LLVMModule built = translateVariants(chosen);
  optimizeVariants(built, target);
  return built;
}

LLVMModule Compilation::buildLauncher() {
  Block &body = *advanceTo(Stage::Host).getBody();
  if (!launcher) {
    launcher = ModuleOp::create(module->getLoc());
    for (Operation &op : llvm::make_early_inc_range(body))
      if (!isa<gpu::GPUModuleOp>(op))
        op.moveBefore(launcher->getBody(), launcher->getBody()->end());
  }
  LLVMModule built = translateForHost(*launcher, HostRole::Launcher);
  optimizeForHost(built, HostRole::Launcher);
  return built;
}

static size_t countOps(ModuleOp module) {
  size_t count = 0;
  module.walk([&](Operation *) { ++count; });
  return count;
}

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return StringRef(text).rtrim().str() + "\n";
}

std::string Compilation::emit(StringRef stage) {
  if (stage == "ir") {
    // Merging ops lets more of them fold. What is stored should not change when
    // it is read and written again.
    for (size_t before = SIZE_MAX; countOps(*module) < before;
         simplify(*module))
      before = countOps(*module);
    (*module)->setAttr(host::HostDialect::VersionAttrHelper::getNameStr(),
                       Builder(*module).getI64IntegerAttr(host::FormatVersion));
    return print(*module);
  }
  if (stage == "fused")
    return print(advanceTo(Stage::Fused));
  if (stage == "gpu") {
    verifyStep(advanceTo(Stage::Gpu));
    return print(*module);
  }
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

std::vector<CompiledParameter> Compilation::getCompiledParameters() const {
  std::vector<CompiledParameter> compiled;
  for (host::ParameterAttr parameter : parameters)
    compiled.push_back({toRuntime(parameter), getDefault(parameter)});
  return compiled;
}

KernelCode Compilation::compileKernel() {
  return describeKernel(
      buildLauncher().emit(llvm::CodeGenFileType::ObjectFile));
}

KernelCode Compilation::compileKernelToBitcode() {
  return describeKernel(buildLauncher().writeBitcode());
}

KernelCode Compilation::describeKernel(std::string code) {
  return {name, getCompiledParameters(),
          static_cast<int32_t>(getVariants().size()), std::move(code),
          llvm::any_of(getVariants(), [](Operation *variant) {
            return variant->hasAttr(CooperativeAttr);
          })};
}

VariantCode Compilation::describeVariant(gpu::GPUModuleOp variant,
                                         std::string image) const {
  VariantCode code{variant.getName().str(), std::move(image)};
  code.isElastic = variant->hasAttr(ElasticAttr);
  code.isCooperative = variant->hasAttr(CooperativeAttr);
  int64_t sharedBytes =
      layOutSharedMemory(*variant.getOps<gpu::GPUFuncOp>().begin()).back();
  if (target.kind != DeviceKind::Cuda || sharedBytes > MostStaticSharedBytes)
    code.sharedBytes = sharedBytes;
  if (target.kind == DeviceKind::Cuda)
    return code;
  variant.walk([&](Operation *op) {
    code.synchronizes |=
        isa<gpu::BarrierOp, gpu::ShuffleOp, NVVM::ShflOp, NVVM::SyncWarpOp,
            fuse::BallotOp, fuse::MeetOp>(op);
  });
  return code;
}

llvm::unique_function<VariantCode()> Compilation::startVariant(int32_t index) {
  gpu::GPUModuleOp variant = getVariants()[index];
  return [code = describeVariant(variant, {}),
          built = translateVariants(variant), target = target]() mutable {
    optimizeVariants(built, target);
    code.image = built.emit(target.kind == DeviceKind::Cuda
                                ? llvm::CodeGenFileType::AssemblyFile
                                : llvm::CodeGenFileType::ObjectFile);
    return std::move(code);
  };
}

VariantCode Compilation::compileToBitcode(int32_t index) {
  gpu::GPUModuleOp variant = getVariants()[index];
  return describeVariant(variant, buildVariants(variant).writeBitcode());
}

rt::CompiledKernel Compilation::load() {
  jit = std::make_unique<HostJit>();
  return loadLauncher(compileKernel(), *jit);
}

rt::CompiledKernel codegen::loadLauncher(const KernelCode &code, HostJit &jit) {
  rt::CompiledKernel kernel{code.name};
  for (const CompiledParameter &parameter : code.parameters)
    kernel.parameters.push_back(parameter.type);
  kernel.host = reinterpret_cast<rt::HostFunction>(
      jit.load(code.launcher, (HostSymbolPrefix + code.name).str()));
  kernel.deviceFunctionCount = code.variantCount;
  kernel.isCooperative = code.isCooperative;
  return kernel;
}

rt::DeviceCode codegen::loadVariant(VariantCode code, HostJit *jit) {
  rt::DeviceCode loaded{.name = code.name,
                        .sharedBytes = code.sharedBytes,
                        .synchronizes = code.synchronizes,
                        .isElastic = code.isElastic,
                        .isCooperative = code.isCooperative};
  if (jit)
    loaded.function =
        reinterpret_cast<rt::DeviceFunction>(jit->load(code.image, code.name));
  else
    loaded.image = std::move(code.image);
  return loaded;
}
