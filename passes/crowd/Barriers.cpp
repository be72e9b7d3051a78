//===- Barriers.cpp - Where a crowd's threads must wait -------------------===//
//
// The walk carries what has been read and written since the last barrier. It
// puts a new one ahead of a step that could meet any of that in another thread.
//
//===----------------------------------------------------------------------===//

#include "passes/crowd/Barriers.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using ingot::fuse::MapOp;

namespace ingot::crowd {

namespace {
/// The bits of a `Footprint`'s entries.
constexpr unsigned ReadsOwn = 1, WritesOwn = 2, ReadsAny = 4, WritesAny = 8;

/// What is done to each room, each of the host's buffers, and the memory
/// through which each reduction is combined.
using Footprint = DenseMap<const void *, unsigned>;

class Placer {
public:
  Placer(MapOp root, const Rooms &rooms, bool reductionsWait);

  SetVector<Operation *> run();

private:
  Footprint measure(Operation *op) const;
  /// Whether `op` is scalar code in which no thread writes for another.
  bool isQuiet(Operation *op) const;
  void visit(Operation *op, Footprint &pending);
  void visitLoop(Operation *loop, Footprint &pending);

  MapOp root;
  const Rooms &rooms;
  bool reductionsWait;
  /// The host's buffers that are read.
  DenseSet<Value> inputs;
  SetVector<Operation *> barriers;
};
} // namespace

static Value findStorage(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

/// Returns whether that changed `total`.
static bool merge(Footprint &total, const Footprint &added) {
  bool hasGrown = false;
  for (auto [place, uses] : added) {
    hasGrown |= (uses & ~total[place]) != 0;
    total[place] |= uses;
  }
  return hasGrown;
}

static bool conflict(const Footprint &earlier, const Footprint &later) {
  auto disturbs = [](unsigned writer, unsigned other) {
    return ((writer & WritesAny) != 0 && other != 0) ||
           ((writer & WritesOwn) != 0 && (other & ReadsAny) != 0);
  };
  return llvm::any_of(later, [&](const auto &entry) {
    unsigned before = earlier.lookup(entry.first);
    return disturbs(before, entry.second) || disturbs(entry.second, before);
  });
}

Placer::Placer(MapOp root, const Rooms &rooms, bool reductionsWait)
    : root(root), rooms(rooms), reductionsWait(reductionsWait) {
  for (Access access : findAccesses(root))
    if (!access.writes())
      inputs.insert(findStorage(access.getBuffer()));
}

Footprint Placer::measure(Operation *op) const {
  Footprint footprint;
  for (Access access : findAccesses(op)) {
    const Room *room = rooms.find(access.getBuffer());
    Value storage = findStorage(access.getBuffer());
    // A result that is never read has each element written once.
    if (room ? room->isPrivate()
             : !inputs.contains(storage) ||
                   root->getRegion(0).isAncestor(storage.getParentRegion()))
      continue;
    std::optional<Task> task = Task::find(access.op, root);
    unsigned &uses = footprint[room ? room : storage.getAsOpaquePointer()];
    if (task && task->owns(access))
      uses |= access.writes() ? WritesOwn : ReadsOwn;
    else
      uses |= access.writes() ? WritesAny : ReadsAny;
  }
  return footprint;
}

bool Placer::isQuiet(Operation *op) const {
  return !op->walk([](Operation *inner) {
              return Task::match(inner) ? WalkResult::interrupt()
                                        : WalkResult::advance();
            }).wasInterrupted() &&
         llvm::none_of(measure(op), [](const auto &entry) {
           return (entry.second & WritesAny) != 0;
         });
}

void Placer::visitLoop(Operation *loop, Footprint &pending) {
  // A `while` ends after its first region, and any other loop before it.
  Footprint atStart = pending;
  for (bool hasGrown = true; hasGrown;) {
    Footprint now = atStart;
    for (Region &region : loop->getRegions()) {
      for (Operation &op : region.front())
        visit(&op, now);
      if (region.getRegionNumber() == 0)
        pending = now;
    }
    hasGrown = merge(atStart, now);
  }
  if (!isa<scf::WhileOp>(loop))
    pending = atStart;
}

void Placer::visit(Operation *op, Footprint &pending) {
  if (op->getNumRegions() != 0 && !Task::match(op) && !isQuiet(op)) {
    if (!isa<scf::IfOp>(op))
      return visitLoop(op, pending);
    Footprint before = std::exchange(pending, Footprint());
    for (Region &region : op->getRegions()) {
      Footprint now = before;
      for (Operation &inner : region.getOps())
        visit(&inner, now);
      merge(pending, now);
    }
    return;
  }
  Footprint own = measure(op);
  bool waits = reductionsWait && isa<fuse::ReduceOp>(op);
  if (waits)
    own[op] = WritesAny;
  if (conflict(pending, own))
    barriers.insert(op);
  if (barriers.contains(op))
    pending.clear();
  merge(pending, own);
  if (waits)
    pending = {{op, ReadsAny}};
}

SetVector<Operation *> Placer::run() {
  // A crowd may take one point after another.
  Footprint pending;
  visitLoop(root, pending);
  return barriers;
}

SetVector<Operation *> placeBarriers(MapOp root, const Rooms &rooms,
                                     bool reductionsWait) {
  return Placer(root, rooms, reductionsWait).run();
}

} // namespace ingot::crowd
