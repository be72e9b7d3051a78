//===- StreamKernel.cpp - A block that reduces a piece of the lines -------===//
//
// This is for a GPU, and lines of one point each, as in `A @ x`. Adjacent
// threads compute adjacent terms, and post them in shared memory. Then each
// adds up a line.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/LineVariant.h"
#include "passes/schedule/Outline.h"

using namespace mlir;
using namespace ingot;

constexpr int32_t BlockSize = 256;
/// The terms of a thread, if each takes a word. Wider ones are fewer.
constexpr int64_t MostTerms = 8;
/// A block waits for its searches only once, so it takes several pieces, as
/// long as that leaves enough blocks to end evenly.
constexpr int64_t MostPieces = 4;
constexpr int64_t EnoughBlocks = 4096;

namespace {
class StreamKernel final : public LineVariant {
public:
  StreamKernel(const Job &job, bool isNarrow)
      : LineVariant(job, 1), isNarrow(isNarrow) {}

  Summary summarize() const override {
    return isNarrow ? Summary{"stream32", "indices fit 32 bits", 1, true}
                    : Summary{"stream", "any layout", 1};
  }
  Val emitGuard() override {
    return map.isNarrow() & (countItems() < MostNarrowItems);
  }
  Steps emitLaunches(StringRef symbol) override;

private:
  void findBounds(Val first, Val count);
  void emitPiece(Val number);
  bool areTermsStraight();
  void postTerms();
  void sumLines(Val line, ArrayRef<Val> range);
  /// The offsets of `line`, or of the piece's last if it is later.
  Vals loadRange(Val line) const;
  /// `index` is an `i32`, and counts from the piece's first position.
  Val getSharedAddress(Val index, int64_t word) const;

  bool isNarrow;
  int64_t termWords = 0;
  Val shared, bounds, total, piece;
  /// Its last line is the one that it leaves unfinished.
  Val firstLine, lastLine, begin, end;
};
} // namespace

Val StreamKernel::getSharedAddress(Val index, int64_t word) const {
  // The gaps keep lines of 16 or 32 entries from meeting in one bank.
  return (index + (index >> 5) + word * (pieceSize + pieceSize / WarpSize))
      .to(e.getIndexType());
}

Vals StreamKernel::loadRange(Val line) const {
  line = minimum(line, lastLine);
  return {lines.getOffset(line), lines.getOffset(line + 1)};
}

/// A warp finds each first line of `count` pieces, and of the one after them.
void StreamKernel::findBounds(Val first, Val count) {
  bounds = allocateShared(e, BlockSize / WarpSize, e.getI64Type());
  total = lines.getOffset(lines.getCount());
  Val warp = getThread(e) >> 5;
  e.ifThen(warp <= count, [&] {
    Val item = (first + warp) * pieceSize;
    Val line = searchInWarp(lines.getCount(),
                            [&](Val at) { return reaches(at, item); });
    e.ifThen(equal(getThread(e) & (WarpSize - 1), 0), [&] {
      memref::StoreOp::create(e, line.to(e.getI64Type()).get(), bounds.get(),
                              warp.get());
    });
  });
}

/// Whether they need neither their line nor a branch, and so can be unrolled.
bool StreamKernel::areTermsStraight() {
  SetVector<Value> inputs;
  bool hasRegions = false;
  for (Operation *sum : sums)
    cast<fuse::ReduceLineOp>(sum).getTerms().walk([&](Operation *op) {
      inputs.insert_range(op->getOperands());
      hasRegions |= op->getNumRegions() != 0;
    });
  return !hasRegions && canWiden(map.getBody()) &&
         fuse::MapOp(map.op).getAxesOf(inputs.getArrayRef()).none();
}

void StreamKernel::postTerms() {
  Group group = locate(e.index(0));
  Type i32 = e.getI32Type();
  auto post = [&](Val index, ArrayRef<Val> terms) {
    for (auto [word, value] : llvm::enumerate(toWords(terms)))
      memref::StoreOp::create(
          e, value.get(), shared.get(),
          getSharedAddress(index, static_cast<int64_t>(word)).get());
  };
  if (!areTermsStraight()) {
    e.forRange(begin + getThread(e), end, e.index(BlockSize), firstLine,
               [&](Val position, ArrayRef<Val> earlier) {
                 Val line = e.search(earlier[0], lastLine, [&](Val at) {
                   return lines.getOffset(at + 1) > position;
                 });
                 post((position - begin).to(i32),
                      emitTerms(line, position, group));
                 return Vals{line};
               });
    return;
  }
  // With no branch between them, all of a thread's loads wait together.
  e.ifThen(begin < end, [&] {
    int64_t count = pieceSize / BlockSize;
    Val indices = spreadLanes(getThread(e), count, BlockSize);
    Vals terms =
        emitTermsAtOnce(firstLine, minimum(indices + begin, end - 1), count);
    for (int64_t lane = 0; lane < count; ++lane)
      post(getThread(e).to(i32) + lane * BlockSize,
           llvm::map_to_vector(
               terms, [&](Val term) { return splitLanes(term)[lane]; }));
  });
}

void StreamKernel::sumLines(Val line, ArrayRef<Val> range) {
  Monoid monoid = getMonoid();
  Val isOwn = line <= lastLine;
  auto toLocal = [&](Val position) {
    return (minimum(maximum(position, begin), end) - begin).to(e.getI32Type());
  };
  Val first = toLocal(range[0]);
  Vals totals = combineInWarp(
      monoid, first, select(isOwn, toLocal(range[1]), first), [&](Val index) {
        return fromWords(
            llvm::map_to_vector(llvm::seq(termWords),
                                [&](int64_t word) {
                                  return e.load(
                                      shared, {getSharedAddress(index, word)});
                                }),
            monoid.identities);
      });
  e.ifThen(isOwn, [&] {
    finishLine(piece, line, range[0] < begin, equal(line, lastLine),
               locate(e.index(0)), totals);
  });
}

/// `number` counts the block's own pieces.
void StreamKernel::emitPiece(Val number) {
  // For the bounds at first, and later for the readers of the last piece's
  // terms.
  gpu::BarrierOp::create(e);
  firstLine = e.load(bounds, {number}).to(e.getIndexType());
  lastLine = e.load(bounds, {number + 1}).to(e.getIndexType());
  begin = minimum(piece * pieceSize - firstLine, total);
  end = minimum((piece + 1) * pieceSize - lastLine, total);
  // Each range is loaded a round ahead of its use.
  Vals range = loadRange(firstLine + getThread(e));
  postTerms();
  e.ifThen(equal(getThread(e), 0), [&] { notePiece(piece, firstLine, range); });
  gpu::BarrierOp::create(e);
  e.forRange(firstLine + (getThread(e) & -WarpSize), lastLine + 1,
             e.index(BlockSize), range, [&](Val warpLine, ArrayRef<Val> now) {
               Val line = warpLine + (getThread(e) & (WarpSize - 1));
               Vals next = loadRange(line + BlockSize);
               sumLines(line, now);
               return next;
             });
}

Variant::Steps StreamKernel::emitLaunches(StringRef symbol) {
  for (Operation *sum : sums)
    termWords += countWords(sum->getResultTypes());
  cutPieces(BlockSize *
            std::clamp<int64_t>(2 * MostTerms / termWords, 1, MostTerms));
  Val perBlock = minimum(pieceCount / EnoughBlocks + 1, MostPieces);
  Operation *streams =
      emitLaunch(e, symbol, ceilDiv(pieceCount, perBlock), BlockSize, [&] {
        shared = allocateShared(
            e, termWords * (pieceSize + pieceSize / WarpSize), e.getI32Type());
        Val first = getBlock(e) * perBlock;
        Val count = minimum(pieceCount - first, perBlock);
        findBounds(first, count);
        e.forRange(e.index(0), count, [&](Val number) {
          piece = first + number;
          emitPiece(number);
        });
      });
  return {streams, launchJoin(symbol)};
}

std::unique_ptr<Variant> ingot::makeStreamKernel(const Job &job,
                                                 bool isNarrow) {
  return std::make_unique<StreamKernel>(job, isNarrow);
}
