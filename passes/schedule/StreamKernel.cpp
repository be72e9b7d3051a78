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

/// Small blocks wait less for their one search, and their last line.
constexpr int32_t BlockSize = 128;
/// What a thread has in flight, and the words that those terms may take.
constexpr int64_t MostTerms = 12;
constexpr int64_t WordsPerThread = 16;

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
  void findBounds();
  void emitPiece();
  bool areTermsStraight();
  void postTerms();
  void sumLines(Val line, ArrayRef<Val> range);
  /// The offsets of `line`, or of the piece's last if it is later.
  Vals loadRange(Val line) const;
  /// `index` is an `i32`, and counts from the piece's first position.
  Val getSharedAddress(Val index, int64_t word) const;

  bool isNarrow;
  int64_t termWords = 0;
  Val shared, piece;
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

/// One warp finds the piece's first line, and another that of the next piece.
void StreamKernel::findBounds() {
  Val bounds = allocateShared(e, 2, e.getI64Type());
  Val total = lines.getOffset(lines.getCount());
  Val warp = getThread(e) >> 5;
  e.ifThen(warp < 2, [&] {
    Val item = (piece + warp) * pieceSize;
    Val line = searchInWarp(lines.getCount(),
                            [&](Val at) { return reaches(at, item); });
    e.ifThen(equal(getThread(e) & (WarpSize - 1), 0), [&] {
      memref::StoreOp::create(e, line.to(e.getI64Type()).get(), bounds.get(),
                              warp.get());
    });
  });
  gpu::BarrierOp::create(e);
  firstLine = e.load(bounds, {e.index(0)}).to(e.getIndexType());
  lastLine = e.load(bounds, {e.index(1)}).to(e.getIndexType());
  begin = minimum(piece * pieceSize - firstLine, total);
  end = minimum((piece + 1) * pieceSize - lastLine, total);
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

void StreamKernel::emitPiece() {
  findBounds();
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
            std::clamp<int64_t>(WordsPerThread / termWords, 1, MostTerms));
  Operation *streams = emitLaunch(e, symbol, pieceCount, BlockSize, [&] {
    shared = allocateShared(e, termWords * (pieceSize + pieceSize / WarpSize),
                            e.getI32Type());
    piece = getBlock(e);
    emitPiece();
  });
  return {streams, launchJoin(symbol)};
}

std::unique_ptr<Variant> ingot::makeStreamKernel(const Job &job,
                                                 bool isNarrow) {
  return std::make_unique<StreamKernel>(job, isNarrow);
}
