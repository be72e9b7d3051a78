//===- SlabKernel.cpp - Many histograms at once ---------------------------===//
//
// In `h[arange(n), bins] += w`, each column of points adds into a slab of its
// own. The whole target is too large for shared memory, but a run of slabs is
// not. So a GPU's block takes one run, and a share of the points that add into
// it. A CPU's thread takes a run and all of its points, and so needs no copy
// and no atomics.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/Copies.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/VariantAttrs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/schedule/MaskAdditions.h"

using namespace mlir;
using namespace ingot;

/// One block has most of a multiprocessor's shared memory, and so needs enough
/// threads to hide the latency of its reads.
constexpr int32_t BlockSize = 1024;
/// Each thread keeps to its slabs, so a wider run would leave many without
/// work.
constexpr int64_t MostWidth = 128;
/// Leaves a large GPU some of its first cache.
constexpr int64_t MostCopyBytes = 192 << 10;
/// Two waves of a large GPU. Each more would clear and add its copies again.
constexpr int64_t MostBlocks = 264;
/// With fewer, threads would be idle that copies of small targets keep busy.
constexpr int64_t FewestOwnedSlabs = 8;
/// Enough to repay waking a CPU thread.
constexpr int64_t FewestOwnedPoints = 8192;

static Widener makeWidener(Emitter &e, const Slabs &slabs,
                           WidenOptions options) {
  Widener widener(e, std::move(options));
  for (auto [condition, isTrue] : slabs.decided)
    widener.bind(condition, e.boolean(isTrue));
  return widener;
}

/// Whether `op` is the same whatever `indices` are, and may run once for them
/// all.
static bool isInvariant(const FlatMap &map, Operation &op,
                        ArrayRef<Value> indices) {
  if (!isa<fuse::CheckOp>(op) && !wouldOpBeTriviallyDead(&op))
    return false;
  SetVector<Value> inputs(llvm::from_range, op.getOperands());
  inputs.insert_range(op.getResults());
  fuse::addDependencies(map.op, inputs);
  return llvm::none_of(inputs, [&](Value input) {
    auto load = input.getDefiningOp<memref::LoadOp>();
    return llvm::is_contained(indices, input) ||
           (load && llvm::any_of(load.getMemRef().getUsers(),
                                 llvm::IsaPred<memref::StoreOp>));
  });
}

/// Emits the ops of `block`, and of a mask in it, that do not vary with
/// `indices`.
static void emitInvariants(const FlatMap &map, Block &block, Widener &widener,
                           ArrayRef<Value> indices) {
  for (Operation &op : block.without_terminator())
    if (op.hasAttr(MaskAttr))
      emitInvariants(map, op.getRegion(0).front(), widener, indices);
    else if (isInvariant(map, op, indices))
      widener.emitEarly(op);
}

static Val getBlockCount(Emitter &e) {
  return e.make<gpu::GridDimOp>(gpu::Dimension::x);
}

namespace {

class SlabKernel final : public Variant {
public:
  SlabKernel(const Job &job, const Slabs &slabs, unsigned lanes);

  Summary summarize() const override {
    return {"slabs",
            "many points add into each slab, and one fits shared memory",
            lanes};
  }
  Val emitGuard() override {
    return slabs.holds & (largest <= capacity) & (mostShares > 0);
  }
  Steps emitLaunches(StringRef symbol) override;

private:
  /// Adds one of `shares` interleaved parts of the points of the slabs from
  /// `first` on.
  void addPoints(const Sweep &sweep, Val first, Val share, Val shares,
                 const Locator &locate);

  const Slabs &slabs;
  unsigned lanes;
  SmallVector<Value> targets;
  /// The elements that each copy has room for, and those of the largest slab.
  int64_t capacity;
  Val largest;
  /// The slabs are cut into `runs` of `width`, the last of which may be short.
  Val runs, width;
  /// How many blocks are worth having for one run.
  Val mostShares;
};

class OwnedKernel final : public Variant {
public:
  OwnedKernel(const Job &job, const Slabs &slabs)
      : Variant(job), slabs(slabs) {}

  Summary summarize() const override {
    return {"owned", "points add into slabs that threads can divide", 1};
  }
  Val emitGuard() override {
    Val isWorthy = map.extents.back() >= FewestOwnedSlabs;
    for (Value target : llvm::make_first_range(slabs.strides))
      isWorthy = (map.bufferSizes.lookup(target) >
                  getCapacity(findHistograms(map), MostStaticSharedBytes)) |
                 isWorthy;
    return slabs.holds & isWorthy & (map.pointCount > 0);
  }
  Steps emitLaunches(StringRef symbol) override;

private:
  /// Emits one point of the other axes for the slabs from `begin` to `end`, of
  /// which there is at least one.
  void emitForSlabs(Widener &widener, Val begin, Val end);

  const Slabs &slabs;
};

} // namespace

SlabKernel::SlabKernel(const Job &job, const Slabs &slabs, unsigned lanes)
    : Variant(job), slabs(slabs), lanes(lanes),
      targets(llvm::make_first_range(slabs.strides)),
      capacity(
          getCapacity(targets, std::min(machine.sharedBytes, MostCopyBytes))),
      largest(e.index(1)) {
  for (Val stride : llvm::make_second_range(slabs.strides))
    largest = maximum(stride, largest);
  Val count = maximum(map.extents.back(), 1);
  runs = ceilDiv(count, minimum(maximum(capacity / largest, 1), MostWidth));
  width = ceilDiv(count, runs);
  mostShares = countWorthyBlocks(map.pointCount / runs, width * largest);
}

void SlabKernel::addPoints(const Sweep &sweep, Val first, Val share, Val shares,
                           const Locator &locate) {
  // A few adjacent threads share a point of the other axes. Each does the work
  // of that point once for all its lanes, and that of its slabs once for all
  // points.
  Val team = ceilDiv(width, int64_t{lanes});
  Val teams = BlockSize / team;
  Val own = getThread(e) % team + first;
  Val end = minimum(first + width, map.extents.back());
  e.ifThen((getThread(e) / team < teams) & (own < end), [&] {
    Val slab = lanes == 1 ? own : spreadLanes(e.index(0), lanes) * team + own;
    Widener widener =
        makeWidener(e, slabs, {lanes, lanes == 1 ? Val() : slab < end, locate});
    ArrayRef<Value> others = ArrayRef(map.indices).drop_back();
    widener.bind(map.indices.back(), slab);
    emitInvariants(map, map.getBody(), widener, others);
    e.forRange(share * teams + getThread(e) / team, sweep.getGroupCount(),
               shares * teams, {}, [&](Val position, ArrayRef<Val>) {
                 widener.bind(others, sweep.getPoint({}, position));
                 widener.emit(map.getBody(), {});
                 return Vals();
               });
  });
}

Variant::Steps SlabKernel::emitLaunches(StringRef symbol) {
  Sweep sweep(e, ArrayRef(map.extents).drop_back(), 1, /*isByRows=*/false);
  Operation *module = emitLaunch(
      e, symbol, minimum(runs * mostShares, MostBlocks), BlockSize, [&] {
        Copies copies(*this, targets, capacity, BlockSize);
        Val shares = maximum(getBlockCount(e) / runs, 1);
        // Blocks that run together read the same inputs for different slabs.
        e.forRange(getBlock(e), runs * shares, getBlockCount(e), {},
                   [&](Val task, ArrayRef<Val>) {
                     Val first = task % runs * width;
                     copies.collect(
                         [&](Value target) {
                           Val stride = slabs.strides.lookup(target);
                           return Copies::Range{first * stride, width * stride};
                         },
                         [&](const Locator &locate) {
                           addPoints(sweep, first, task / runs, shares, locate);
                         });
                     return Vals();
                   });
      });
  module->setAttr(ElasticAttr, e.getUnitAttr());
  return {module};
}

void OwnedKernel::emitForSlabs(Widener &widener, Val begin, Val end) {
  Value index = map.indices.back();
  auto emitLoop = [&] {
    emitInvariants(map, map.getBody(), widener, index);
    e.forRange(begin, end, [&](Val slab) {
      widener.bind(index, slab);
      widener.emit(map.getBody(), {});
    });
  };
  auto mask = dyn_cast<scf::IfOp>(map.getBody().back().getPrevNode());
  auto isEarly = [&](Operation &op) {
    return &op == mask || isInvariant(map, op, index);
  };
  if (!mask || !mask->hasAttr(MaskAttr) ||
      !llvm::all_of(map.getBody().without_terminator(), isEarly))
    return emitLoop();
  for (Operation &op : map.getBody().without_terminator())
    if (&op != mask)
      widener.emitEarly(op);
  e.ifThen(widener.getWide(ValueRange(mask.getCondition()))[0], emitLoop);
}

Variant::Steps OwnedKernel::emitLaunches(StringRef symbol) {
  Val count = map.extents.back();
  Sweep sweep(e, ArrayRef(map.extents).drop_back(), 1, /*isByRows=*/false);
  Val blocks = minimum(count, ceilDiv(map.pointCount, FewestOwnedPoints));
  auto locate = [&](Operation *op) {
    auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
    if (!atomic)
      return Address();
    return Address{.add = [&, target = atomic.getMemref()](Val term, Val at) {
      memref::StoreOp::create(e, (e.load(target, {at}) + term).get(), target,
                              at.get());
    }};
  };
  Operation *module = emitLaunch(e, symbol, blocks, 1, [&] {
    Val begin = getBlock(e) * count / getBlockCount(e);
    Val end = (getBlock(e) + 1) * count / getBlockCount(e);
    e.forRange(e.index(0), sweep.getGroupCount(), [&](Val position) {
      Widener widener = makeWidener(e, slabs, {1, {}, locate});
      widener.bind(ArrayRef(map.indices).drop_back(),
                   sweep.getPoint({}, position));
      emitForSlabs(widener, begin, end);
    });
  });
  module->setAttr(ElasticAttr, e.getUnitAttr());
  return {module};
}

std::unique_ptr<Variant>
ingot::makeSlabKernel(const Job &job, const Slabs &slabs, unsigned lanes) {
  return std::make_unique<SlabKernel>(job, slabs, lanes);
}

std::unique_ptr<Variant> ingot::makeOwnedKernel(const Job &job,
                                                const Slabs &slabs) {
  return std::make_unique<OwnedKernel>(job, slabs);
}
