//===- Target.cpp - What code is generated for ----------------------------===//

#include "codegen/Target.h"

#include "runtime/DeviceInfo.h"
#include "runtime/Message.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

/// Those that LLVM's NVPTX back end knows, oldest first.
constexpr int Architectures[] = {75,  80,  86,  87,  89, 90,
                                 100, 103, 110, 120, 121};

Target Target::parse(StringRef name) {
  if (name == "cpu" || name == "sim")
    return {name == "cpu" ? DeviceKind::Cpu : DeviceKind::Sim};
  SmallVector<std::string> known;
  for (int architecture : Architectures) {
    Target target{DeviceKind::Cuda, architecture};
    if (target.getName() == name)
      return target;
    known.push_back(target.getName());
  }
  rt::fail(INGOT_ERROR_USAGE, "unknown architecture '", name,
           "'; the architectures are ", llvm::join(known, ", "));
}

std::vector<Target> Target::parseList(StringRef names) {
  llvm::SmallSetVector<StringRef, 4> distinct;
  for (StringRef name : llvm::split(names, ','))
    distinct.insert(name.trim());
  if (distinct.empty())
    distinct.insert(names);
  auto targets = llvm::map_range(distinct, parse);
  return {targets.begin(), targets.end()};
}

Target Target::forDevice(const ingot_device *device) {
  if (device && rt::getKind(device) != rt::DeviceKind::Cuda)
    return {rt::getKind(device) == rt::DeviceKind::Cpu ? DeviceKind::Cpu
                                                       : DeviceKind::Sim};
  int capability = device ? rt::getComputeCapability(device)
                          : rt::findComputeCapability().value_or(0);
  // PTX runs on every later card, so one that LLVM does not know gets the
  // nearest older architecture.
  const int *after =
      llvm::upper_bound(Architectures, std::max(capability, Architectures[0]));
  return {DeviceKind::Cuda, *std::prev(after)};
}

std::string Target::getName() const {
  if (kind == DeviceKind::Cuda)
    return "sm_" + std::to_string(architecture);
  return kind == DeviceKind::Cpu ? "cpu" : "sim";
}

int64_t Target::getSharedBytes() const {
  // On a CPU it is ordinary memory, which should fit a core's cache.
  if (kind == DeviceKind::Cpu)
    return 512 << 10;
  if (architecture < 80)
    return 64 << 10;
  // Code for sm_80 is also run by sm_86, which has less.
  return (architecture >= 90 && architecture < 120 ? 227 : 99) << 10;
}

unsigned codegen::getHostVectorBits() {
  return __builtin_cpu_supports("avx2") ? 256 : 128;
}
