//===- ShareMaps.cpp - A block, or many, for each point of a map ----------===//
//
// All threads of a *gang* run the point's scalar code, with the same values, so
// they take the same branches and may wait for each other anywhere in it.
//
//===----------------------------------------------------------------------===//

#include "passes/Passes.h"

#include "passes/crowd/Barriers.h"
#include "passes/crowd/Deal.h"
#include "passes/support/Atomics.h"
#include "passes/support/Cleanup.h"
#include "passes/support/Threads.h"

#include "dialects/array/Elements.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot {
#define GEN_PASS_DEF_SHAREMAPS
#include "passes/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::crowd;
using fuse::Crowd;
using fuse::MapOp;

/// With more, a thread could not have 128 registers.
constexpr int64_t MostTeamThreads = 512;
constexpr int64_t FewestTeamThreads = 8;
constexpr int64_t UsualThreads = 256;
/// More blocks than any GPU holds at once.
constexpr int64_t MostResidentBlocks = 2048;
constexpr int64_t MostTeams = 1 << 30;
/// Teams whose arrays are in global memory are fewer, to stay within this.
constexpr int64_t TargetGlobalBytes = 1 << 30;
/// Of a block's shared memory, for its reductions.
constexpr int64_t ReservedSharedBytes = 8 << 10;

/// Every thread repeats the scalar code, so each should have several points of
/// a usual task to make up for it.
static int64_t chooseTeamSize(MapOp root, ArrayRef<Task> tasks) {
  SmallVector<int64_t> widths;
  for (const Task &task : tasks)
    if (std::optional<int64_t> width = task.getWidth())
      widths.push_back(*width);
  if (widths.empty())
    return tasks.empty() ? WarpSize : UsualThreads;
  llvm::sort(widths);
  int64_t wanted =
      std::max(widths[widths.size() / 2] / PointsAtOnce, widths.back() / 64);
  // A row goes to a whole warp, and a lone point has none to share one with.
  bool needsWarp = widths.size() < tasks.size() ||
                   llvm::any_of(tasks, std::mem_fn(&Task::goesByRows)) ||
                   llvm::all_of(root.getExtents(), isOneInteger);
  return static_cast<int64_t>(llvm::PowerOf2Ceil(std::clamp<int64_t>(
      wanted, needsWarp ? WarpSize : FewestTeamThreads, MostTeamThreads)));
}

/// The blocks that the widest task could use.
static Val countWantedBlocks(Emitter &host, MapOp root, ArrayRef<Task> tasks) {
  Val most = host.index(1);
  for (const Task &task : tasks)
    if (llvm::none_of(task.getExtents(), [&](Value extent) {
          return root.getRegion().isAncestor(extent.getParentRegion());
        }))
      most = maximum(
          most, ceilDiv(task.emitWidth(host),
                        UsualThreads * (task.goesByRows() ? 1 : PointsAtOnce)));
  return minimum(most, MostResidentBlocks);
}

/// The writes of the scalar code that one thread makes for all.
static SmallVector<Operation *> findLeadersWrites(MapOp root,
                                                  const Rooms &rooms) {
  SmallVector<Operation *> writes;
  for (Access access : findAccesses(root)) {
    const Room *room = rooms.find(access.getBuffer());
    if (!access.writes() || Task::find(access.op, root))
      continue;
    if (!room || !room->isPrivate())
      writes.push_back(access.op);
    else if (auto atomic = dyn_cast<memref::AtomicRMWOp>(access.op))
      dropAtomic(atomic);
  }
  return writes;
}

/// Moves the body of `root` into a loop over the points of the gang's slot.
static Operation *loopOverPoints(MapOp root, Gang &gang, Val points) {
  Emitter &e = gang.getEmitter();
  Val first = gang.getSlot();
  if (gang.spansBlocks() || gang.getThreads() < WarpSize)
    first = select(first < gang.getSlots(), first, points);
  auto loop =
      scf::ForOp::create(e, first.get(), points.get(), gang.getSlots().get());
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(loop.getBody());
  for (auto [old, index] : llvm::zip_equal(
           root.getPoint(), array::delinearize(e(loop.getInductionVar()),
                                               e.wrap(root.getExtents()))))
    old.replaceAllUsesWith(index);
  Block &body = *root.getBody();
  e.getBlock()->getOperations().splice(e.getInsertionPoint(),
                                       body.getOperations(), body.begin(),
                                       std::prev(body.end()));
  return loop;
}

static void share(MapOp root, int64_t sharedBytes) {
  bool isTeam = root.getCrowd() == Crowd::Team;
  SmallVector<Task> tasks = formTasks(root);
  int64_t threads = isTeam ? chooseTeamSize(root, tasks) : UsualThreads;
  Rooms rooms(root, threads,
              isTeam ? std::optional(sharedBytes - ReservedSharedBytes)
                     : std::nullopt);
  SmallVector<Operation *> leaders = findLeadersWrites(root, rooms);
  SetVector<Operation *> barriers =
      placeBarriers(root, rooms, threads > WarpSize);
  DenseMap<Operation *, Block *> owners;
  for (const Task &task : tasks) {
    for (Access access : findAccesses(task.getOp()))
      if (task.owns(access))
        owners[access.op] = &task.getBody();
    if (!task.goesByRows())
      addTurnArguments(task);
  }

  Emitter host(root.getLoc(), root);
  Val points = multiplyAll(host, host.wrap(root.getExtents()));
  Val wanted = isTeam ? host.index(1) : countWantedBlocks(host, root, tasks);
  int64_t gangsInBlock = countGangsInBlock(threads);
  Val slots = isTeam ? host.index(MostTeams) : MostResidentBlocks / wanted;
  if (Val bytes = isTeam ? rooms.countGlobalBytes(host) : Val();
      !bytes.isNull())
    slots = minimum(maximum(TargetGlobalBytes / maximum(bytes, 1), 1),
                    MostResidentBlocks * gangsInBlock);
  slots = minimum(slots, points);
  Value counters = isTeam ? Value() : Gang::makeCounters(host, slots);

  Emitter e(root.getLoc(), root);
  MapOp blocks = fuse::emitMap(e, (ceilDiv(slots, gangsInBlock) * wanted).get(),
                               {}, {}, [](ArrayRef<Val>) { return Vals(); });
  blocks.setApartAttr(root.getApartAttr());
  blocks.setCrowd(root.getCrowd());
  blocks.setThreads(threads * gangsInBlock);
  if (gangsInBlock > 1)
    blocks.setAbout(llvm::formatv("teams of {0} threads, {1} to a warp",
                                  threads, gangsInBlock)
                        .str());
  host.setInsertionPoint(blocks);
  e.setInsertionPointToStart(blocks.getBody());
  Val block = e(blocks.getPoint()[0]);
  Gang gang = isTeam ? Gang(e, threads, block, slots)
                     : Gang(e, threads, block, host, slots, wanted, counters);
  Val isLeader = equal(gang.getThread() | gang.getRank(), 0);
  rooms.build(host, slots, gang);
  rooms.moveIn(loopOverPoints(root, gang, e(points)), [&](Operation *access) {
    Block *body = owners.lookup(access);
    return body ? ValueRange(body->getArguments().take_back(2)) : ValueRange();
  });
  root.erase();

  for (Operation *op : barriers) {
    e.setInsertionPoint(op);
    gang.wait();
  }
  for (Operation *write : leaders) {
    e.setInsertionPoint(write);
    write->moveBefore(
        scf::IfOp::create(e, isLeader.get(), /*withElseRegion=*/false)
            .thenYield());
  }
  for (const Task &task : tasks)
    deal(task, gang);
}

namespace {
struct ShareMapsPass : ingot::impl::ShareMapsBase<ShareMapsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<MapOp> maps =
        prepareMaps(getOperation(), {Crowd::Team, Crowd::Device});
    for (MapOp map : maps)
      share(map, sharedBytes);
    if (!maps.empty())
      simplify(getOperation());
  }
};
} // namespace
