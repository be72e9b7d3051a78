//===- Pipeline.cpp - The order of the passes -----------------------------===//

#include "codegen/Pipeline.h"

#include "codegen/lower/Lowering.h"

using namespace mlir;
using namespace ingot;

void codegen::addStagePasses(OpPassManager &passes, Stage stage,
                             Target target) {
  auto onKernels = [&](std::unique_ptr<Pass> pass) {
    passes.addNestedPass<func::FuncOp>(std::move(pass));
  };
  switch (stage) {
  case Stage::Ir:
    return;
  case Stage::Fused:
    onKernels(createExpandSolve());
    onKernels(createConvertToMaps());
    onKernels(createUnifySizes());
    onKernels(createFuse());
    return;
  case Stage::Planned:
    onKernels(createBindArguments());
    onKernels(createBufferize());
    onKernels(createPlanMemory());
    passes.addPass(createRejectDeviceHeap());
    return;
  case Stage::Gpu:
    onKernels(createSplitByEntries());
    passes.addPass(createSchedule({target.kind, getHostVectorBits()}));
    return;
  case Stage::Host:
    passes.addPass(createLowerMath({DeviceKind::Cpu, getHostVectorBits()}));
    passes.addPass(createLowerHost());
    return;
  }
}

void codegen::addVariantPasses(OpPassManager &passes, Target target) {
  passes.addPass(createLowerMath({target.kind, getHostVectorBits()}));
  passes.addPass(createLowerDevice({target.kind}));
}
