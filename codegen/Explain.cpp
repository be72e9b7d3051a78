//===- Explain.cpp - What a kernel's call would do ------------------------===//

#include "codegen/Explain.h"

#include "codegen/Report.h"
#include "dialects/fuse/FuseOps.h"
#include "passes/escape/Placement.h"
#include "passes/schedule/VariantAttrs.h"
#include "runtime/DeviceInfo.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

static std::string nameBuffer(Value buffer,
                              ArrayRef<host::ParameterAttr> parameters) {
  if (auto input = buffer.getDefiningOp<host::InputOp>())
    return parameters[input.getSlot()].getName().str();
  if (auto output = buffer.getDefiningOp<host::OutputOp>())
    return parameters[output.getSlot()].getName().str();
  if (auto part = buffer.getDefiningOp<host::OutputPartOp>())
    return parameters[part.getSlot()].getName().str();
  return "workspace";
}

static bool variesAlongEveryAxis(fuse::MapOp map, ValueRange indices) {
  SetVector<Value> inputs(indices.begin(), indices.end());
  fuse::addDependencies(map, inputs);
  // Each slot of a workspace loops over its points.
  if (map->hasAttr(WorkspaceArraysAttr))
    return llvm::any_of(map.getBody()->getOps<scf::ForOp>(),
                        [&](scf::ForOp loop) {
                          return inputs.contains(loop.getInductionVar());
                        });
  return llvm::all_of(llvm::zip(map.getPoint(), map.getExtents()),
                      [&](auto axis) {
                        return inputs.contains(std::get<0>(axis)) ||
                               isOneInteger(std::get<1>(axis));
                      });
}

/// The line of the kernel itself, not of a function that it calls.
static std::optional<unsigned> getOutermostLine(Location location) {
  while (auto call = dyn_cast<CallSiteLoc>(location))
    location = call.getCaller();
  auto place = dyn_cast<FileLineColLoc>(location);
  return place ? std::optional(place.getLine()) : std::nullopt;
}

static LaunchReport describe(fuse::MapOp map,
                             ArrayRef<host::ParameterAttr> parameters) {
  LaunchReport launch;
  launch.apart = map.getApart().value_or("");
  launch.arrays.add(map);
  launch.reductions = llvm::count_if(
      *map.getBody(), llvm::IsaPred<fuse::ReduceOp, fuse::ReduceLineOp>);
  auto addOnce = [&](std::vector<std::string> &names, Value buffer) {
    // Counting trajectories is the runtime's affair.
    if (buffer.getDefiningOp<host::TallyOp>())
      return;
    if (std::string name = nameBuffer(buffer, parameters);
        !llvm::is_contained(names, name))
      names.push_back(name);
  };
  // An unrolled loop may repeat an access, which the back end then makes once.
  std::set<std::vector<const void *>> seen;
  auto addAccess = [&](auto access, std::vector<std::string> &names) {
    if (map.getRegion().isAncestor(access.getMemRef().getParentRegion()))
      return;
    addOnce(names, access.getMemRef());
    std::vector<const void *> key{&names,
                                  access.getMemRef().getAsOpaquePointer()};
    for (Value index : access.getIndices())
      key.push_back(index.getAsOpaquePointer());
    if (!seen.insert(std::move(key)).second)
      return;
    if (variesAlongEveryAxis(map, access.getIndices()) &&
        !access->template getParentOfType<fuse::ReduceOp>() &&
        !access->template getParentOfType<fuse::ReduceLineOp>())
      launch.bytesPerPoint += getElementBytes(access.getMemRefType());
  };
  map.getBody()->walk([&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      addAccess(load, launch.reads);
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      addAccess(store, launch.writes);
    else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op))
      addOnce(launch.writes, atomic.getMemref());
    else if (std::optional<unsigned> line = getOutermostLine(op->getLoc());
             line && !isa<fuse::YieldOp>(op))
      launch.lines.insert(*line);
  });
  map.getLoc()->walk([&](Location location) {
    if (std::optional<unsigned> line = getOutermostLine(location))
      launch.lines.insert(*line);
    return isa<FusedLoc>(location) ? WalkResult::advance() : WalkResult::skip();
  });

  if (map.getAbout()) {
    launch.space = *map.getAbout();
  } else if (map.getThreads()) {
    launch.space = llvm::formatv(map.getCrowd() == fuse::Crowd::Team
                                     ? "teams of {0} threads"
                                     : "resident blocks of {0} threads",
                                 *map.getThreads());
  } else if (!map.getBody()->getOps<fuse::ReduceLineOp>().empty()) {
    launch.space = "the lines of a sparse matrix, split by their entries";
  } else if (!map.getBody()->getOps<fuse::LocateOp>().empty()) {
    launch.space = "the entries of a sparse matrix";
  } else if (map->hasAttr(WorkspaceArraysAttr)) {
    launch.space = "slots of the workspace, each of which does many points";
  } else {
    launch.space =
        llvm::formatv("a dense space of rank {0}", map.getExtents().size());
  }
  return launch;
}

static llvm::StringMap<Assembly::Usage> measureUsage(Compilation &compilation) {
  if (compilation.getTarget().kind != DeviceKind::Cuda)
    return {};
  // The report is useful without them, where there is no ptxas to ask.
  std::optional<Assembly> assembly = llvm::expectedToOptional(
      assemble(compilation.emit("ptx"), compilation.getTarget().getName()));
  return assembly ? std::move(assembly->usage)
                  : llvm::StringMap<Assembly::Usage>();
}

static std::vector<std::string> readNotes(Operation *kernel, StringRef name) {
  std::vector<std::string> notes;
  if (auto list = kernel->getAttrOfType<ArrayAttr>(name))
    for (StringRef note : list.getAsValueRange<StringAttr>())
      notes.push_back(note.str());
  return notes;
}

static Operation *findOutermostLoop(Operation *op) {
  Operation *outermost = nullptr;
  while ((op = op->getParentOfType<LoopLikeOpInterface>()))
    outermost = op;
  return outermost;
}

static Report makeReport(Compilation &compilation,
                         std::optional<ArrayRef<ingot_value>> arguments) {
  Report report{
      compilation.getName().str(), compilation.getTarget().getName(), {}, 0, 0};
  // For each launch, the outermost loop around it that the host runs, if any.
  SmallVector<std::optional<Location>> hostLoops;
  compilation.advanceTo(Stage::Planned).walk([&](Operation *op) {
    if (auto map = dyn_cast<fuse::MapOp>(op)) {
      report.launches.push_back(describe(map, compilation.getParameters()));
      Operation *loop = findOutermostLoop(map);
      hostLoops.push_back(loop ? std::optional(loop->getLoc()) : std::nullopt);
    } else if (isa<func::FuncOp>(op)) {
      report.rewrites = readNotes(op, fuse::RewritesAttr);
      report.schedules = readNotes(op, fuse::SchedulesAttr);
    } else if (auto workspace = dyn_cast<host::WorkspaceOp>(op)) {
      report.workspaceBytes = getConstantIntValue(workspace.getBytes());
      if (report.workspaceBytes < 0)
        report.workspaceBytes.reset();
    } else if (isa<host::LateWorkspaceOp>(op)) {
      report.workspaceBytes.reset();
    }
  });

  llvm::StringMap<Assembly::Usage> usage = measureUsage(compilation);
  auto variants = llvm::to_vector(
      compilation.advanceTo(Stage::Gpu).getOps<gpu::GPUModuleOp>());
  bool isForGpu = compilation.getTarget().kind == DeviceKind::Cuda;
  compilation.advanceTo(Stage::Gpu).walk([&](host::MultiplyOp) {
    std::optional<std::string> obstacle =
        isForGpu ? rt::findWhyNoCublas() : "it needs a GPU";
    report.products =
        obstacle ? "a generated kernel, not cuBLAS: " + *obstacle : "cuBLAS";
  });
  compilation.advanceTo(Stage::Gpu).walk([&](host::ReadOp read) {
    unsigned line = getOutermostLine(read.getLoc()).value_or(0);
    report.waitLines.insert(line);
    if (findOutermostLoop(read))
      report.loopWaitLines.insert(line);
  });
  compilation.advanceTo(Stage::Gpu).walk([&](host::SteerOp steer) {
    if (steer.getJunction() == host::Junction::Check)
      report.waitLines.insert(getOutermostLine(steer.getLoc()).value_or(0));
    if (steer.getJunction() != host::Junction::Loop)
      return;
    report.hasDeviceLoop = true;
    llvm::replace(hostLoops, std::optional(steer.getLoc()),
                  std::optional<Location>());
  });

  rt::CallPlan plan;
  report.launchCount = std::ssize(report.launches);
  if (arguments) {
    plan = rt::planCall(compilation.load(), *arguments, isForGpu);
    report.libraryCalls =
        llvm::count_if(plan.launches, [](const rt::CallPlan::Launch &launch) {
          return launch.deviceFunction < 0;
        });
    report.workspaceBytes = plan.workspaceBytes;
    report.isCutShort = plan.isCutShort;
    report.launchCount = std::ssize(plan.launches);
  }
  for (auto [index, module] : llvm::enumerate(variants)) {
    VariantReport variant{
        module.getName().str(),
        module->getAttrOfType<StringAttr>(VariantAttr).str(),
        module->getAttrOfType<StringAttr>(GuardAttr).str(),
        module->getAttrOfType<IntegerAttr>(LanesAttr).getInt()};
    if (auto found = usage.find(variant.symbol); found != usage.end())
      variant.usage = found->second;
    for (const rt::CallPlan::Launch &launch : plan.launches)
      if (std::cmp_equal(launch.deviceFunction, index))
        variant.chosen = launch;
    int64_t launch = module->getAttrOfType<IntegerAttr>(LaunchAttr).getInt();
    report.launches[launch].variants.push_back(std::move(variant));
  }
  // Otherwise a launch that is not in the plan may yet run.
  bool isPlanWhole = arguments && !report.isCutShort && !report.hasDeviceLoop &&
                     report.libraryCalls == 0;
  report.hasHostLoop = !report.loopWaitLines.empty();
  for (auto [launch, loop] : llvm::zip_equal(report.launches, hostLoops)) {
    launch.isSkipped =
        isPlanWhole &&
        llvm::none_of(launch.variants, [](const VariantReport &variant) {
          return variant.chosen.has_value();
        });
    report.hasHostLoop |= loop && !launch.isSkipped;
  }
  return report;
}

std::string codegen::explain(Compilation &compilation, bool asJson,
                             std::optional<ArrayRef<ingot_value>> arguments) {
  Report report = makeReport(compilation, arguments);
  return asJson ? printJson(report) : printProse(report);
}
