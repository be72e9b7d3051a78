//===- Merge.cpp - Merging the patterns of several matrices ---------------===//

#include "passes/sparse/Merge.h"

#include "dialects/support/Loops.h"
#include "passes/support/Locals.h"
#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;

namespace {
/// Patterns that list their lines count as one line, whose keys hold both
/// indices. So nothing grows with the number of rows.
class Merger {
public:
  Merger(ArrayRef<StoredPattern> patterns, bool isListed, Val slotCount);

  /// The words, and then the starts.
  Vals emit(Val first);

private:
  /// Keys order the entries of a line, and are below `getNoKey`.
  Val getKey(size_t which, Val position);
  Val getNoKey();
  Val getKeyBefore(size_t which, Val position, Val end);
  Vals getOffsets(Val line);
  Val endsAfter(Val at, Val slot) {
    return addAll(getOffsets(minimum(at + 1, lineCount))) > slot;
  }
  void skipTo(Val slot);
  void enterNextLine();
  void takeLeast(Vals &words);

  Emitter &e;
  ArrayRef<StoredPattern> patterns;
  bool isListed;
  Val slotCount, lineCount;
  int64_t indexBits = 32;
  Type keyType;
  Locals locals;
  Val line;
  /// For each pattern: its next entry, that one's key, and the end of the line.
  Vals positions, keys, ends;
};
} // namespace

Merger::Merger(ArrayRef<StoredPattern> patterns, bool isListed, Val slotCount)
    : e(slotCount.getEmitter()), patterns(patterns), isListed(isListed),
      slotCount(slotCount), lineCount(patterns.front().getLineCount()),
      locals(e) {
  for (const StoredPattern &pattern : patterns)
    if (pattern.getMinorType().isInteger(64) ||
        (isListed && pattern.getMajorType().isInteger(64)))
      indexBits = 64;
  keyType = e.getIntegerType(isListed ? 2 * indexBits : indexBits);
}

Val Merger::getKey(size_t which, Val position) {
  Val key = patterns[which].getMinor(position).to(keyType);
  if (isListed)
    key = key | (patterns[which].findLine(position).to(keyType) << indexBits);
  return key - 1;
}

Val Merger::getNoKey() {
  return e.make<arith::ConstantOp>(e.getIntegerAttr(
      keyType, APInt::getSignedMaxValue(keyType.getIntOrFloatBitWidth())));
}

Val Merger::getKeyBefore(size_t which, Val position, Val end) {
  return e.ifElse(
      position < end, [&] { return Vals{getKey(which, position)}; },
      [&] { return Vals{getNoKey()}; })[0];
}

Vals Merger::getOffsets(Val from) {
  return llvm::map_to_vector(patterns, [&](const StoredPattern &pattern) {
    return pattern.getOffset(from);
  });
}

/// Moves past the line's entries whose slots are below `slot`.
void Merger::skipTo(Val slot) {
  Vals highs = ends;
  Locals::Scope scope(locals, {&highs});
  Operation *loop = locals.whileLoop(
      [&] { return addAll(positions) < addAll(highs); },
      [&] {
        // The middle key of the longest range halves at least that one.
        Val longest = e.index(0);
        Val pivot = getNoKey();
        for (auto [which, low, high] : llvm::enumerate(positions, highs)) {
          pivot = select(high - low > longest,
                         getKeyBefore(which, (low + high) >> 1, high), pivot);
          longest = maximum(high - low, longest);
        }
        Vals below, after;
        for (size_t which : llvm::seq(patterns.size())) {
          below.push_back(e.search(positions[which], highs[which], [&](Val at) {
            return getKey(which, at) >= pivot;
          }));
          Val hasPivot =
              equal(getKeyBefore(which, below.back(), highs[which]), pivot);
          after.push_back(below.back() + hasPivot.to(e.getIndexType()));
        }
        Val isSkipped = addAll(below) < slot;
        positions = selectEach(isSkipped, after, positions);
        highs = selectEach(isSkipped, highs, below);
      });
  markFinite(loop);
}

void Merger::enterNextLine() {
  Val slot = addAll(positions);
  line = line + 1;
  ends = getOffsets(line + 1);
  locals.ifThen(equal(addAll(ends), slot), [&] {
    line = searchNear(line + 1, lineCount,
                      [&](Val at) { return endsAfter(at, slot); });
    ends = getOffsets(line + 1);
  });
  for (size_t which : llvm::seq(patterns.size()))
    keys[which] = getKeyBefore(which, positions[which], ends[which]);
}

void Merger::takeLeast(Vals &words) {
  Val bit = getBit(addAll(positions));
  Val least = keys.front();
  for (Val key : llvm::drop_begin(keys))
    least = minimum(least, key);
  for (size_t which : llvm::seq(patterns.size())) {
    Val isTaken = equal(keys[which], least);
    words[which] = words[which] | select(isTaken, bit, 0);
    positions[which] = positions[which] + isTaken.to(e.getIndexType());
    // Reading the same key again costs less than a branch that data decides.
    keys[which] = getKeyBefore(which, positions[which], ends[which]);
  }
}

Vals Merger::emit(Val first) {
  if (isListed) {
    line = e.index(0);
    positions.assign(patterns.size(), line);
    ends = llvm::map_to_vector(patterns,
                               std::mem_fn(&StoredPattern::getEntryCount));
  } else {
    line = e.search(e.index(0), lineCount,
                    [&](Val at) { return endsAfter(at, first); });
    positions = getOffsets(line);
    ends = getOffsets(minimum(line + 1, lineCount));
  }
  locals.add({&line, &positions, &ends});
  skipTo(first);
  Vals starts = positions;

  Vals words(patterns.size(), e.integer(e.getI32Type(), 0));
  for (size_t which : llvm::seq(patterns.size()))
    keys.push_back(getKeyBefore(which, positions[which], ends[which]));
  Locals::Scope scope(locals, {&keys, &words});
  Val end = minimum(first + WordBits, slotCount);
  Operation *loop =
      locals.whileLoop([&] { return addAll(positions) < end; },
                       [&] {
                         if (!isListed)
                           locals.ifThen(equal(addAll(positions), addAll(ends)),
                                         [&] { enterNextLine(); });
                         takeLeast(words);
                       });
  markFinite(loop);

  Vals results = words;
  for (Val start : starts)
    results.push_back(start.to(e.getI64Type()));
  return results;
}

SmallVector<MergedPattern>
ingot::mergePatterns(ArrayRef<StoredPattern> patterns, bool isListed,
                     Val slotCount) {
  Vals arrays = array::generate(
      slotCount.getEmitter(), RankedSet::countWords(slotCount).get(),
      [&](ArrayRef<Val> point) {
        return Merger(patterns, isListed, slotCount).emit(point[0] * WordBits);
      });
  return llvm::map_to_vector(llvm::seq(patterns.size()), [&](size_t which) {
    return MergedPattern{arrays[which], arrays[patterns.size() + which]};
  });
}
