//===- RowKernel.cpp - Device functions for a map with reductions ---------===//
//
// A team of threads takes a row. For each level of the plan, its members sum a
// share of the terms each and then combine their sums; at the end they share
// out the row's points. The host sizes the team to the row, from one thread to
// a block, so rows of 3 and of 10,000 use the same code. On a CPU a team is one
// thread.
//
// `Across`, a team's members and a vector's lanes lie along the row. `Down`, as
// in a sum of columns, they lie over adjacent rows.
//
// If the rows are too few to fill the device, the *split* form cuts each into
// parts, and takes a launch for each level and one for the points. A launch
// leaves each part's sums in memory, and later ones combine those for
// themselves. There are no atomics, so every run adds in the same order.
//
//===----------------------------------------------------------------------===//

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/RowPlan.h"
#include "passes/schedule/Sweep.h"
#include "passes/schedule/Team.h"
#include "passes/schedule/Variants.h"
#include "passes/schedule/Widen.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot;
using fuse::ReduceOp;

/// The groups that a GPU thread has in flight, and so the least that it is
/// given.
constexpr int Unrolling = 4;
/// A grid of fewer blocks leaves a large GPU partly idle. These are constants,
/// not properties of the card, so that results do not depend on the card.
constexpr int FullGrid = 1024;
constexpr int MostParts = 1024;
/// Shorter loops end before another launch could start.
constexpr int GroupsWorthSplitting = 32;

constexpr int CpuFullGrid = 64;
constexpr int CpuGroupsPerBlock = 2048;
/// A CPU thread sums runs of groups, then runs of those sums, and so on, which
/// bounds the rounding error as a GPU's many threads do.
constexpr int CpuRunLengths[] = {32768, 1024, 32};

namespace {
/// How the host shares out the work.
struct Geometry {
  Val isDown, rowGroups;
  /// The row groups that one block takes, and the blocks that one part needs.
  Val rowsPerBlock, rowBlocks;
  Val teamSize, parts;
};

/// A box of some of the map's axes.
struct Box {
  SmallVector<size_t> axes;
  Sweep sweep;
  unsigned lanes;
};

/// Where in the map's axes some code is being emitted.
struct Place {
  /// The index of the first lane; null along the axes not yet entered.
  Vals index;
  Val mask;
  Widener widener;
};

class RowKernel final : public Variant {
public:
  RowKernel(const Job &job, Orientation orientation, unsigned lanes,
            bool isSplit)
      : Variant(job), plan(map), orientation(orientation), lanes(lanes),
        isSplit(isSplit) {}

  Summary summarize() const override;
  Val emitGuard() override;
  Modules emitLaunches(StringRef symbol) override;

private:
  using Terms = function_ref<Vals(Val number)>;

  // On the host.
  Box makeBox(ArrayRef<size_t> axes, Orientation vectorized);
  SmallVector<size_t> getAxes(ReduceOp reduce) const;
  Val chooseOrientation();
  void planWork();

  // On the device.
  void emitBlock(std::optional<size_t> onlyLevel, const Divider &byRowBlocks);
  void emitRow(Val rowGroup, Val isActive, std::optional<size_t> onlyLevel);
  /// Goes from `outer`, if there is one, to a group of `box`.
  Place enter(const Box &box, Val number, const Place *outer);
  Vals sumTerms(const RowPlan::Pass &pass, const Box &box, const Place &row);
  Vals combine(const RowPlan::Pass &pass, ArrayRef<Val> a, ArrayRef<Val> b);
  Vals getIdentities(const RowPlan::Pass &pass, unsigned width);
  /// This member's share of [begin, end), in a loop that carries `state`.
  Vals forShare(Val begin, Val end, Vals state,
                function_ref<Vals(Val, ArrayRef<Val>)> body);
  Vals accumulate(const RowPlan::Pass &pass, unsigned width, Val begin, Val end,
                  Terms terms, ArrayRef<int> runLengths = CpuRunLengths);
  Vals reduceOverTeam(const RowPlan::Pass &pass, const Vals &sums);
  std::pair<Val, Val> getPartRange(const Box &box);

  RowPlan plan;
  Orientation orientation;
  unsigned lanes;
  bool isSplit;

  Geometry geometry;
  std::optional<Box> rows, columns;
  /// One for each pass, in order.
  SmallVector<Box, 2> passBoxes;
  Val partials;
  std::optional<Team> team;
  Val member, part;
};
} // namespace

bool ingot::isVectorAccess(const FlatMap &map, const LinearAccess &access,
                           Orientation orientation) {
  if (!access.adjacentAxis || orientation == Orientation::Either)
    return false;
  llvm::SmallBitVector rowAxes = fuse::MapOp(map.op).getRowAxes();
  auto axis = static_cast<int>(*access.adjacentAxis);
  if (orientation == Orientation::Down)
    return axis == rowAxes.find_last();
  auto index = cast<BlockArgument>(map.indices[axis]);
  return index.getOwner() == &map.getBody()
             ? axis == (~rowAxes).find_last()
             : index == index.getOwner()->getArguments().back();
}

//===----------------------------------------------------------------------===//
// Sharing out the work
//===----------------------------------------------------------------------===//

Variant::Summary RowKernel::summarize() const {
  static constexpr StringLiteral Names[] = {"across", "down", "strided"};
  static constexpr StringLiteral Guards[] = {
      "terms are contiguous", "results are contiguous", "any layout"};
  size_t kind = llvm::to_underlying(orientation);
  return {(Names[kind] + (isSplit ? "_split" : "")).str(),
          (Guards[kind] +
           (lanes > 1 && machine.hasThreads ? " and aligned" : "") +
           (isSplit ? ", with few results of many terms" : ""))
              .str(),
          lanes};
}

SmallVector<size_t> RowKernel::getAxes(ReduceOp reduce) const {
  return llvm::map_to_vector(reduce.getTerms().getArguments(),
                             [&](Value index) { return map.getAxis(index); });
}

Box RowKernel::makeBox(ArrayRef<size_t> axes, Orientation vectorized) {
  Vals extents =
      llvm::map_to_vector(axes, [&](size_t axis) { return map.extents[axis]; });
  bool hasPoints = !axes.empty() && !isOneInteger(extents.back().get());
  unsigned width = orientation == vectorized && hasPoints ? lanes : 1;
  return {SmallVector<size_t>(axes), Sweep(e, extents, width), width};
}

Val RowKernel::chooseOrientation() {
  if (orientation != Orientation::Either || plan.rowAxes.empty())
    return e.boolean(orientation == Orientation::Down);
  // The largest array that a reduction reads should be read in its own order.
  Val isDown = e.boolean(false);
  size_t mostAxes = 0;
  for (auto &[op, access] : map.linearAccesses) {
    auto reduce = dyn_cast<ReduceOp>(op->getParentOp());
    if (!reduce || access.countAxes() < mostAxes)
      continue;
    Val alongRows = access.coefficients[plan.rowAxes.back()];
    Val alongTerms = access.coefficients[getAxes(reduce).back()];
    if (alongRows.isNull() || alongTerms.isNull())
      continue;
    mostAxes = access.countAxes();
    isDown = abs(alongRows) < abs(alongTerms);
  }
  return isDown;
}

static Val roundUpToPowerOfTwo(Val number) {
  Emitter &e = number.getEmitter();
  Val below = (maximum(number, 1) - 1).to(e.getI64Type());
  return (1 << (64 - e.make<math::CountLeadingZerosOp>(below)))
      .to(e.getIndexType());
}

void RowKernel::planWork() {
  rows = makeBox(plan.rowAxes, Orientation::Down);
  columns = makeBox(plan.columnAxes, Orientation::Across);
  Val longest = maximum(columns->sweep.getGroupCount(), 1);
  passBoxes.clear();
  for (const RowPlan::Level &level : plan.levels)
    for (const RowPlan::Pass &pass : level.passes) {
      passBoxes.push_back(makeBox(getAxes(pass.front()), Orientation::Across));
      longest = maximum(passBoxes.back().sweep.getGroupCount(), longest);
    }

  Geometry &g = geometry;
  g.isDown = chooseOrientation();
  g.rowGroups =
      select(equal(map.pointCount, 0), 0, rows->sweep.getGroupCount());
  if (!machine.hasThreads) {
    // A loop in the body makes even one term worth a block.
    int groupsPerBlock =
        fuse::MapOp(map.op).hasLoop() ? Unrolling : CpuGroupsPerBlock;
    g.teamSize = e.index(1);
    g.rowsPerBlock = ceilDiv(groupsPerBlock, longest);
    g.rowBlocks = ceilDiv(g.rowGroups, g.rowsPerBlock);
    g.parts = select(g.rowBlocks < CpuFullGrid,
                     minimum(ceilDiv(longest, groupsPerBlock), MostParts), 1);
    return;
  }

  // Going down, a warp's worth of adjacent rows must share the block.
  Val neighbours =
      select(g.isDown, roundUpToPowerOfTwo(minimum(g.rowGroups, 32)), 1);
  int share = map.isIrregular ? 1 : Unrolling;
  g.teamSize = minimum(roundUpToPowerOfTwo(ceilDiv(longest, share)),
                       Team::BlockSize / neighbours);
  g.rowsPerBlock = Team::BlockSize / g.teamSize;
  g.rowBlocks = ceilDiv(g.rowGroups, g.rowsPerBlock);
  Val perMember = ceilDiv(longest, g.teamSize);
  Val wanted = minimum(ceilDiv(2 * FullGrid, maximum(g.rowBlocks, 1)),
                       ceilDiv(perMember, share));
  g.parts = select((g.rowBlocks < FullGrid) &
                       (perMember * Unrolling > GroupsWorthSplitting * share),
                   minimum(wanted, MostParts), 1);
}

Val RowKernel::emitGuard() {
  planWork();
  Val holds = isSplit ? geometry.parts > 1 : e.boolean(true);
  for (const LinearAccess &access : map.getAccesses())
    if (isVectorAccess(map, access, orientation))
      holds = access.isVector(*access.adjacentAxis, lanes, machine.hasThreads) &
              holds;

  // A GPU has no masks, and a CPU would waste them on short lines.
  auto requireWholeGroups = [&](const Box &box) {
    if (box.lanes == 1)
      return;
    Val extent = map.extents[box.axes.back()];
    holds = (machine.hasThreads ? equal(extent % int64_t{lanes}, 0)
                                : extent >= int64_t{lanes}) &
            holds;
  };
  requireWholeGroups(*rows);
  requireWholeGroups(*columns);
  llvm::for_each(passBoxes, requireWholeGroups);
  return holds;
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

Vals RowKernel::getIdentities(const RowPlan::Pass &pass, unsigned width) {
  Vals identities;
  for (ReduceOp reduce : pass)
    llvm::append_range(identities,
                       Widener(e, {width}).getWide(reduce.getIdentities()));
  return identities;
}

Vals RowKernel::combine(const RowPlan::Pass &pass, ArrayRef<Val> a,
                        ArrayRef<Val> b) {
  auto vector = dyn_cast<VectorType>(a.front().getType());
  Vals combined;
  for (ReduceOp reduce : pass) {
    size_t count = reduce.getNumResults();
    Vals both(a.slice(combined.size(), count));
    llvm::append_range(both, b.slice(combined.size(), count));
    Widener widener(
        e, {vector ? static_cast<unsigned>(vector.getNumElements()) : 1});
    llvm::append_range(combined,
                       widener.emit(reduce.getCombine().front(), both));
  }
  return combined;
}

Vals RowKernel::forShare(Val begin, Val end, Vals state,
                         function_ref<Vals(Val, ArrayRef<Val>)> body) {
  state.insert(state.begin(), begin + member);
  // Whole batches first, so that their loads are all issued before any is used.
  for (int batch : {Unrolling, 1}) {
    if (batch > 1 && (!machine.hasThreads || map.isIrregular))
      continue;
    state = e.whileLoop(
        state,
        [&](ArrayRef<Val> now) {
          return now[0] + geometry.teamSize * (batch - 1) < end;
        },
        [&](ArrayRef<Val> now) {
          Vals next(now.drop_front());
          for (int i = 0; i < batch; ++i)
            next = body(now[0] + geometry.teamSize * i, next);
          next.insert(next.begin(), now[0] + geometry.teamSize * batch);
          return next;
        });
  }
  return Vals(ArrayRef(state).drop_front());
}

Vals RowKernel::accumulate(const RowPlan::Pass &pass, unsigned width, Val begin,
                           Val end, Terms terms, ArrayRef<int> runLengths) {
  Vals identities = getIdentities(pass, width);
  if (machine.hasThreads || runLengths.empty())
    return forShare(begin, end, identities,
                    [&](Val number, ArrayRef<Val> sums) {
                      return combine(pass, sums, terms(number));
                    });

  Vals state = identities;
  state.push_back(begin);
  state = e.whileLoop(
      state, [&](ArrayRef<Val> now) { return now.back() < end; },
      [&](ArrayRef<Val> now) {
        Val stop = minimum(now.back() + runLengths.front(), end);
        Vals next = combine(pass, now.drop_back(),
                            accumulate(pass, width, now.back(), stop, terms,
                                       runLengths.drop_front()));
        next.push_back(stop);
        return next;
      });
  state.pop_back();
  return state;
}

Vals RowKernel::reduceOverTeam(const RowPlan::Pass &pass, const Vals &sums) {
  if (!team)
    return sums;
  return team->allReduce(sums, [&](ArrayRef<Val> a, ArrayRef<Val> b) {
    return combine(pass, a, b);
  });
}

std::pair<Val, Val> RowKernel::getPartRange(const Box &box) {
  Val count = box.sweep.getGroupCount();
  if (!isSplit)
    return {e.index(0), count};
  // Whole rounds of the team keep each part's start aligned.
  Val length =
      ceilDiv(count, geometry.parts * geometry.teamSize) * geometry.teamSize;
  return {part * length, minimum(part * length + length, count)};
}

Place RowKernel::enter(const Box &box, Val number, const Place *outer) {
  Vals index = outer ? outer->index : Vals(map.indices.size());
  Val mask = outer ? outer->mask : Val();
  Sweep::Group group = box.sweep.locate(number);
  Vals first = box.sweep.getPoint(group, group.first);
  Val positions = box.sweep.getPositions(group);
  if (box.lanes > 1 && !machine.hasThreads)
    mask = positions < group.length;
  for (auto [axis, entry] : llvm::zip_equal(box.axes, first))
    index[axis] = entry;

  auto getAdjacentStart = [this, index](Operation *op) {
    const LinearAccess *access = map.find(op);
    return access && isVectorAccess(map, *access, orientation)
               ? access->getAddress(index)
               : Val();
  };
  Widener widener(e,
                  {std::max(box.lanes, rows->lanes), mask, getAdjacentStart,
                   machine.hasThreads},
                  outer ? &outer->widener : nullptr);
  for (auto [axis, entry] :
       llvm::zip_equal(box.axes, box.sweep.getPoint(group, positions)))
    widener.bind(map.indices[axis], entry);
  return {index, mask, std::move(widener)};
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

/// This member's sums over its share of the part's terms.
Vals RowKernel::sumTerms(const RowPlan::Pass &pass, const Box &box,
                         const Place &row) {
  unsigned width = std::max(box.lanes, rows->lanes);
  auto [begin, end] = getPartRange(box);
  Vals sums = accumulate(pass, width, begin, end, [&](Val number) {
    Vals terms;
    Val mask;
    for (ReduceOp reduce : pass) {
      Place place =
          enter({getAxes(reduce), box.sweep, box.lanes}, number, &row);
      llvm::append_range(terms,
                         place.widener.emit(reduce.getTerms().front(), {}));
      mask = place.mask;
    }
    if (!mask.isNull())
      return selectEach(mask, terms, getIdentities(pass, width));
    return terms;
  });
  if (box.lanes == 1)
    return sums;

  SmallVector<Vals> byLane(box.lanes);
  for (Val sum : sums)
    for (auto [lane, value] : llvm::zip_equal(byLane, splitLanes(sum)))
      lane.push_back(value);
  for (size_t half = box.lanes / 2; half > 0; half /= 2)
    for (size_t lane = 0; lane < half; ++lane)
      byLane[lane] = combine(pass, byLane[lane], byLane[lane + half]);
  return byLane.front();
}

/// Without `onlyLevel`, does all. Otherwise takes earlier levels from
/// `partials`, and stops after that one.
void RowKernel::emitRow(Val rowGroup, Val isActive,
                        std::optional<size_t> onlyLevel) {
  const Geometry &g = geometry;
  Place row = enter(*rows, rowGroup, nullptr);
  // Adjacent threads keep their partial sums in adjacent words.
  auto getSlot = [&](int64_t word, Val ofPart) {
    return word * g.rowGroups * g.parts +
           select(g.isDown, ofPart * g.rowGroups + rowGroup,
                  rowGroup * g.parts + ofPart);
  };

  const Box *box = passBoxes.begin();
  int64_t firstWord = 0;
  for (auto [number, level] : llvm::enumerate(plan.levels)) {
    for (Operation *op : level.prologue)
      row.widener.emit(*op);
    for (const RowPlan::Pass &pass : level.passes) {
      Vals models = getIdentities(pass, rows->lanes);
      int64_t wordCount = std::ssize(toWords(models));
      auto loadPartials = [&](Val ofPart) {
        Vals words;
        for (int64_t word = 0; word < wordCount; ++word)
          words.push_back(
              e.load(partials, {getSlot(firstWord + word, ofPart)}));
        return fromWords(words, models);
      };
      Vals sums =
          reduceOverTeam(pass, number < onlyLevel.value_or(0)
                                   ? accumulate(pass, rows->lanes, e.index(0),
                                                g.parts, loadPartials)
                                   : sumTerms(pass, *box, row));
      if (number == onlyLevel)
        e.ifThen(isActive & equal(member, 0), [&] {
          for (auto [word, value] :
               llvm::zip_equal(llvm::seq(wordCount), toWords(sums)))
            memref::StoreOp::create(e, value.get(), partials.get(),
                                    getSlot(firstWord + word, part).get());
        });
      ArrayRef<Val> unbound = sums;
      for (ReduceOp reduce : pass) {
        row.widener.bind(reduce.getResults(),
                         unbound.take_front(reduce.getNumResults()));
        unbound = unbound.drop_front(reduce.getNumResults());
      }
      ++box;
      firstWord += wordCount;
    }
    if (number == onlyLevel && !level.passes.empty())
      return;
  }

  auto [begin, end] = getPartRange(*columns);
  auto emitPoints = [&](Val number, ArrayRef<Val>) {
    Place place = enter(*columns, number, &row);
    for (Operation *op : plan.pointOps)
      place.widener.emit(*op);
    return Vals();
  };
  if (plan.columnAxes.empty())
    e.ifThen(isActive & equal(member, 0), [&] { emitPoints(e.index(0), {}); });
  else
    forShare(begin, select(isActive, end, 0), {}, emitPoints);
}

void RowKernel::emitBlock(std::optional<size_t> onlyLevel,
                          const Divider &byRowBlocks) {
  const Geometry &g = geometry;
  Val rowBlock = e.make<gpu::BlockIdOp>(gpu::Dimension::x);
  if (isSplit)
    std::tie(part, rowBlock) = byRowBlocks.divide(rowBlock);
  Val first = rowBlock * g.rowsPerBlock;
  if (!machine.hasThreads) {
    member = e.index(0);
    e.forRange(
        first, minimum(first + g.rowsPerBlock, g.rowGroups),
        [&](Val rowGroup) { emitRow(rowGroup, e.boolean(true), onlyLevel); });
    return;
  }
  team.emplace(select(g.isDown, g.rowsPerBlock, 1), g.teamSize);
  member = team->getMember();
  // A team past the last row repeats it, since all must meet at the barriers.
  Val rowGroup = first + team->getNumber();
  emitRow(minimum(rowGroup, g.rowGroups - 1), rowGroup < g.rowGroups,
          onlyLevel);
}

Variant::Modules RowKernel::emitLaunches(StringRef symbol) {
  planWork();
  const Geometry &g = geometry;
  int32_t blockSize = machine.hasThreads ? Team::BlockSize : 1;
  Divider byRowBlocks(g.rowBlocks);
  if (!isSplit)
    return {emitLaunch(e, symbol, g.rowBlocks, blockSize,
                       [&] { emitBlock({}, byRowBlocks); })};

  int64_t wordCount = 0;
  for (auto reduce : map.getBody().getOps<ReduceOp>())
    wordCount += std::ssize(toWords(getIdentities({reduce}, rows->lanes)));
  partials = e.make<host::PartialsOp>(
      MemRefType::get({ShapedType::kDynamic}, e.getI32Type()),
      wordCount * g.rowGroups * g.parts);
  Modules modules;
  for (size_t level = 0; level < plan.levels.size(); ++level) {
    bool hasParts = level + 1 < plan.levels.size() || !plan.columnAxes.empty();
    modules.push_back(emitLaunch(e, (symbol + "_" + Twine(level)).str(),
                                 hasParts ? g.rowBlocks * g.parts : g.rowBlocks,
                                 blockSize,
                                 [&] { emitBlock(level, byRowBlocks); }));
  }
  return modules;
}

std::unique_ptr<Variant> ingot::makeRowKernel(const Job &job,
                                              Orientation orientation,
                                              unsigned lanes, bool isSplit) {
  return std::make_unique<RowKernel>(job, orientation, lanes, isSplit);
}
