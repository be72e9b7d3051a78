//===- RowLoops.cpp - Rows of any length ----------------------------------===//

#include "passes/schedule/RowLoops.h"

#include "dialects/host/HostOps.h"
#include "passes/schedule/Outline.h"
#include "passes/support/Moments.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ingot;

/// The groups that a GPU thread has in flight, and so the least that it is
/// given.
constexpr int Unrolling = 4;
constexpr int VectorsPerCacheLine = 8;
/// A grid of fewer blocks leaves a large GPU partly idle. These are constants,
/// not properties of the card, so that results do not depend on the card.
constexpr int FullGrid = 1024;
constexpr int SplitGrid = 2 * FullGrid;
constexpr int MostParts = 4096;
/// Shorter loops end before another launch could start.
constexpr int GroupsWorthSplitting = 32;
/// Longer ones are split further, which bounds the rounding error.
constexpr int LongestShare = 64;
/// If rows are read again, the blocks that run last should have read all of
/// what the cache then holds.
constexpr int LongestRereadShare = 8;
/// But a team's moments cost as much to combine as a dozen groups do to add.
constexpr int LongestMomentsShare = 32;

constexpr int CpuFullGrid = 64;
constexpr int CpuMostParts = 1024;
constexpr int CpuGroupsPerBlock = 2048;
/// A CPU thread sums runs of groups, then runs of those sums, and so on, which
/// bounds the rounding error as a GPU's many threads do.
constexpr int CpuRunLengths[] = {32768, 1024, 32};

//===----------------------------------------------------------------------===//
// Sharing out the work
//===----------------------------------------------------------------------===//

RowLoops::RowLoops(const Job &job, Orientation orientation, unsigned lanes,
                   bool isSplit)
    : RowVariant(job, orientation, lanes), isSplit(isSplit) {
  Val longest = makeBoxes();
  isDown = chooseOrientation();
  rowGroups = select(equal(map.pointCount, 0), 0, rows->sweep.getGroupCount());
  if (machine.hasThreads)
    planForGpu(longest);
  else
    planForCpu(longest);
}

Variant::Summary RowLoops::summarize() const {
  static constexpr StringLiteral Names[] = {"across", "down", "strided"};
  static constexpr StringLiteral Guards[] = {
      "terms are contiguous", "results are contiguous", "any layout"};
  size_t kind = llvm::to_underlying(orientation);
  bool isWide = !machine.hasThreads && lanes * 32 > machine.vectorBits;
  return {
      ((isWide ? "wide_" : "") + Names[kind] + (isSplit ? "_split" : "")).str(),
      (Guards[kind] + (isWide ? " and many" : "") +
       (lanes > 1 && machine.hasThreads ? " and aligned" : "") +
       (isSplit ? ", with few results of many terms" : ""))
          .str(),
      lanes};
}

Val RowLoops::chooseOrientation() const {
  if (orientation != Orientation::Either || plan.rowAxes.empty())
    return e.boolean(orientation == Orientation::Down);
  // The largest array that gives terms should be read in its own order.
  Val result = e.boolean(false);
  size_t mostAxes = 0;
  for (auto &[op, access] : map.linearAccesses) {
    auto reduce = dyn_cast<fuse::ReduceOp>(op->getParentOp());
    if ((!reduce && !passBoxes.empty()) || access.countAxes() < mostAxes)
      continue;
    Val alongRows = access.coefficients[plan.rowAxes.back()];
    Val alongTerms = access.coefficients[reduce ? map.getAxes(reduce).back()
                                                : plan.columnAxes.back()];
    if (alongRows.isNull() || alongTerms.isNull())
      continue;
    mostAxes = access.countAxes();
    result = abs(alongRows) < abs(alongTerms);
  }
  return result;
}

void RowLoops::planForCpu(Val longest) {
  // A loop in the body makes even one term worth a block.
  int groupsPerBlock = map.hasLoop ? Unrolling : CpuGroupsPerBlock;
  teamSize = e.index(1);
  rowsPerBlock = ceilDiv(groupsPerBlock, longest);
  rowBlocks = ceilDiv(rowGroups, rowsPerBlock);
  parts = select(rowBlocks < CpuFullGrid,
                 minimum(ceilDiv(longest, groupsPerBlock), CpuMostParts), 1);
}

void RowLoops::planForGpu(Val longest) {
  // Going down, a warp's worth of adjacent rows must share the block.
  Val neighbours =
      select(isDown, roundUpToPowerOfTwo(minimum(rowGroups, 32)), 1);
  int share = map.hasLoop ? 1 : Unrolling;
  // If there are rows enough, a scalar member takes as many terms as a vector's
  // worth, so that combining the team's sums stays a small part of its work.
  Val least = select((rowGroups >= FullGrid) & (longest >= 2 * Team::BlockSize),
                     lanes == 1 ? share * share : share, e.index(share));
  // Gathered rows share no cache line, so a team should read whole ones.
  Val members = ceilDiv(longest, least);
  if (llvm::any_of(map.getAccesses(), [](const LinearAccess &access) {
        return !access.jumps.empty();
      }))
    members = maximum(members, minimum(longest, VectorsPerCacheLine));
  teamSize =
      minimum(roundUpToPowerOfTwo(members), Team::BlockSize / neighbours);
  rowsPerBlock = Team::BlockSize / teamSize;
  rowBlocks = ceilDiv(rowGroups, rowsPerBlock);
  parts = countPartsForGpu(ceilDiv(longest, teamSize), share);
}

Val RowLoops::countPartsForGpu(Val perMember, int share) const {
  // Every block of a later launch reads all the parts of its rows.
  Val most = minimum(readsOnce() ? e.index(MostParts)
                                 : minimum(teamSize * 8, FullGrid),
                     teamSize * 64);
  if (llvm::any_of(map.getBody().getOps<fuse::ReduceOp>(),
                   [](fuse::ReduceOp reduce) {
                     return findRefilledLoop(reduce.getTerms().front());
                   })) {
    Val threads = maximum(rowBlocks, 1) * Team::BlockSize;
    return minimum(ceilDiv(countRefillingThreads(threads * perMember), threads),
                   most);
  }

  bool hasMoments =
      !map.hasLoop &&
      llvm::any_of(map.getBody().getOps<fuse::ReduceOp>(), takesMoments);
  int rereadShare = hasMoments ? LongestMomentsShare : LongestRereadShare;
  Val wanted =
      maximum(minimum(ceilDiv(SplitGrid, maximum(rowBlocks, 1)),
                      ceilDiv(perMember, share)),
              ceilDiv(perMember, readsOnce() ? LongestShare : rereadShare));
  // A term with a loop is worth a thread of its own.
  Val isLong = perMember > (map.hasLoop ? 1 : GroupsWorthSplitting);
  // Only the split form has moments, and they save a read of any long row.
  return select(((rowBlocks < FullGrid) | e.boolean(hasMoments)) & isLong,
                minimum(wanted, most), 1);
}

Val RowLoops::emitGuard() {
  return isSplit ? (parts > 1) & guardVectors() : guardVectors();
}

void RowLoops::requestPartials(int64_t words) {
  partials = e.make<host::PartialsOp>(
      MemRefType::get({ShapedType::kDynamic}, e.getI32Type()),
      words * rows->lanes * rowGroups * parts);
}

Operation *RowLoops::launchRows(StringRef symbol, size_t phases,
                                bool endsInParts,
                                function_ref<void(Row &, size_t)> body) {
  OpBuilder::InsertionGuard guard(e);
  std::optional<Divider> byRowBlocks;
  Val phase = e.index(0);
  Val blocks = rowBlocks;
  if (isSplit) {
    byRowBlocks.emplace(rowBlocks, /*isNarrow=*/true);
    Val count = e.index(static_cast<int64_t>(phases));
    auto loop =
        scf::ForOp::create(e, phase.get(), count.get(), e.index(1).get());
    e.setInsertionPointToStart(loop.getBody());
    phase = e(loop.getInductionVar());
    blocks = rowBlocks *
             select(e.boolean(endsInParts) | (phase + 1 < count), parts, 1);
  }
  auto emitRow = [&](Val number, Val isActive) {
    for (size_t own = 0; own < phases; ++own) {
      auto emitPhase = [&] {
        Row row{number, isActive,
                enter(rows->axes, locate(*rows, number), nullptr)};
        body(row, own);
      };
      if (isSplit)
        e.ifThen(equal(phase, static_cast<int64_t>(own)), emitPhase);
      else
        emitPhase();
    }
  };
  return emitLaunch(
      e, symbol, blocks, machine.hasThreads ? Team::BlockSize : 1, [&] {
        Val rowBlock = getBlock(e);
        // Each phase starts where the last ended, on what is still in the
        // cache.
        if (isSplit)
          std::tie(part, rowBlock) = byRowBlocks->divide(
              select(equal(phase & 1, 0), rowBlock, blocks - 1 - rowBlock));
        Val first = rowBlock * rowsPerBlock;
        if (!machine.hasThreads) {
          member = e.index(0);
          e.forRange(first, minimum(first + rowsPerBlock, rowGroups),
                     [&](Val number) { emitRow(number, e.boolean(true)); });
          return;
        }
        formTeam(select(isDown, rowsPerBlock, 1), teamSize);
        member = team->getMember();
        Val number = first + team->getNumber();
        emitRow(minimum(number, rowGroups - 1), number < rowGroups);
      });
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

std::pair<Val, Val> RowLoops::getPartRange(const Box &box) const {
  Val count = box.sweep.getGroupCount();
  if (!isSplit)
    return {e.index(0), count};
  // Whole rounds of the team keep each part's start aligned. If the host did
  // this division, LLVM would keep a pointer for each load of a batch, and the
  // registers for those leave too few to issue the loads together.
  Val length = ceilDiv(count, parts * teamSize) * teamSize;
  return {part * length, minimum(part * length + length, count)};
}

Queue RowLoops::getQueue(const Box &box, const Row &row) const {
  return {isSplit ? part * teamSize + member : member,
          isSplit ? parts * teamSize : teamSize,
          select(row.isActive, box.sweep.getGroupCount(), 0),
          (teamSize >= WarpSize) & ((!isDown) | equal(rowsPerBlock, 1))};
}

Vals RowLoops::loopOverShare(
    Val begin, Val end, Val turns, Vals state,
    function_ref<Vals(ArrayRef<Val>, ArrayRef<Val>)> body) {
  state.insert(state.begin(), begin + member);
  // Whole batches first, so that their loads are all issued before any is used.
  for (int batch : {Unrolling, 1}) {
    if (batch > 1 && (!machine.hasThreads || map.hasLoop))
      continue;
    state = e.whileLoop(
        state,
        [&](ArrayRef<Val> now) {
          return now[0] + teamSize * (batch - 1) < end;
        },
        [&](ArrayRef<Val> now) {
          Vals numbers;
          for (int i = 0; i < batch; ++i)
            numbers.push_back(now[0] + teamSize * i);
          Vals next = body(numbers, now.drop_front());
          next.insert(next.begin(),
                      now[0] +
                          (batch > 1 ? teamSize * turns * batch : teamSize));
          return next;
        });
  }
  return Vals(ArrayRef(state).drop_front());
}

void RowLoops::forShare(Val begin, Val end, function_ref<void(Val)> body) {
  loopOverShare(begin, end, e.index(1), {},
                [&](ArrayRef<Val> numbers, ArrayRef<Val>) {
                  llvm::for_each(numbers, body);
                  return Vals();
                });
}

Vals RowLoops::sumShare(const Monoid &monoid, Val begin, Val end, Val turns,
                        Terms terms) {
  return loopOverShare(
      begin, end, turns, monoid.identities,
      [&](ArrayRef<Val> numbers, ArrayRef<Val> sums) {
        return monoid.combine(
            sums, monoid.combineAll(llvm::map_to_vector(numbers, terms)));
      });
}

Vals RowLoops::accumulateRuns(const Monoid &monoid, Val begin, Val end,
                              Terms terms, ArrayRef<int> runLengths) {
  if (runLengths.empty())
    return sumShare(monoid, begin, end, e.index(1), terms);
  return e.forRange(begin, end, e.index(runLengths.front()), monoid.identities,
                    [&](Val start, ArrayRef<Val> sums) {
                      Val stop = minimum(start + runLengths.front(), end);
                      return monoid.combine(
                          sums, accumulateRuns(monoid, start, stop, terms,
                                               runLengths.drop_front()));
                    });
}

Vals RowLoops::accumulate(const Monoid &monoid, Val begin, Val end,
                          Terms terms) {
  return accumulateRuns(monoid, begin, end, terms,
                        machine.hasThreads ? ArrayRef<int>() : CpuRunLengths);
}

Vals RowLoops::accumulateInTurns(const Monoid &monoid, Val end, Terms terms) {
  return sumShare(monoid, part * teamSize * Unrolling, end, parts, terms);
}

Val RowLoops::getSlot(const Row &row, int64_t word, Val ofPart) const {
  // Adjacent threads keep their partial sums in adjacent words.
  return word * rowGroups * parts + ofPart * select(isDown, rowGroups, 1) +
         row.number * select(isDown, 1, parts);
}

void RowLoops::storePartials(const Row &row, int64_t firstWord,
                             ArrayRef<Val> sums) {
  e.ifThen(row.isActive & equal(member, 0), [&] {
    for (Val word : toWords(sums))
      memref::StoreOp::create(e, word.get(), partials.get(),
                              getSlot(row, firstWord++, part).get());
  });
}

Vals RowLoops::loadPartials(const Row &row, int64_t firstWord,
                            const Monoid &monoid, Val count) {
  Vals words = toWords(monoid.identities);
  return accumulate(monoid, e.index(0), count, [&](Val ofPart) {
    for (int64_t word = 0; word < std::ssize(words); ++word)
      words[word] = e.load(partials, {getSlot(row, firstWord + word, ofPart)});
    return fromWords(words, monoid.identities);
  });
}
