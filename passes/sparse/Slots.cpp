//===- Slots.cpp - Numbering the entries that an expression may have ------===//

#include "passes/sparse/Slots.h"

#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;
using array::PatternRef;

Slots::Slots(Emitter &e, PatternRef pattern)
    : e(e), byRows(pattern.isByRows()), patterns{pattern},
      stored{StoredPattern(e, pattern.matrix)} {
  isListed = stored.front().listsLines();
  count = stored.front().getEntryCount();
  lineCount = stored.front().getLineCount();
  dropAnchor();
}

/// Sorts where the matrix is defined, so that no loop repeats that.
static const StoredPattern &getFlipped(Emitter &e, Value matrix, Flips &flips) {
  if (auto found = flips.find(matrix); found != flips.end())
    return found->second;
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointAfterValue(matrix);
  // What takes the matrix apart goes in ahead of this point.
  StoredPattern pattern(e, matrix);
  bool isByRows = PatternRef{matrix}.isByRows();
  return flips
      .try_emplace(matrix, pattern.flip(describeEntries(matrix) +
                                        ", to convert it to be by " +
                                        (isByRows ? "columns" : "rows")))
      .first->second;
}

Slots::Slots(Emitter &e, const array::Patterns &patterns, bool isByRows,
             bool needsOffsets, Flips &flips)
    : e(e), byRows(isByRows), patterns(patterns), count(e.index(0)) {
  for (PatternRef pattern : patterns) {
    stored.push_back(pattern.isByRows() == isByRows
                         ? StoredPattern(e, pattern.matrix)
                         : getFlipped(e, pattern.matrix, flips));
    count = count + stored.back().getEntryCount();
  }
  lineCount = stored.front().getLineCount();
  isListed = llvm::all_of(stored, std::mem_fn(&StoredPattern::listsLines)) &&
             (stored.size() == 1 || !needsOffsets);
  if (needsOffsets || !isListed)
    llvm::for_each(stored, std::mem_fn(&StoredPattern::tabulateOffsets));
  if (stored.size() > 1)
    merged = mergePatterns(stored, isListed, count);
  dropAnchor();
}

Slots::Slots(Val rows, Val columns, bool isByRows)
    : e(rows.getEmitter()), byRows(isByRows), count(rows * columns),
      lineCount(isByRows ? rows : columns),
      denseWidth(isByRows ? columns : rows) {}

void Slots::dropAnchor() {
  Operation *op = e.index(0).get().getDefiningOp();
  if (!op->getParentOfType<array::GenerateOp>() &&
      !op->getParentOfType<fuse::MapOp>())
    anchor = op;
}

Val Slots::getOffset(Val line) const {
  Val offset = stored.empty() ? line * denseWidth : e.index(0);
  for (const StoredPattern &pattern : stored)
    offset = offset + pattern.getOffset(line);
  return offset;
}

Val Slots::findLine(Val slot) const {
  if (isListed || stored.empty())
    return {};
  return fuse::emitLocate(e, slot, lineCount,
                          [&](Val line) { return getOffset(line); });
}

Slots::Entry Slots::getEntry(Val slot, Val line) const {
  Entry entry{slot, e.boolean(merged.empty()), line};
  if (stored.empty()) {
    entry.row = slot / maximum(denseWidth, 1);
    entry.column = slot - entry.row * denseWidth;
  } else if (merged.empty()) {
    entry.row = line.isNull() ? stored[0].findLine(slot) : line;
    entry.column = stored[0].getMinor(slot);
    entry.sources = {{patterns[0], entry.isUsed, stored[0].getPlace(slot)}};
  } else {
    entry.column = e.index(0);
    entry.row = line.isNull() ? entry.column : line;
  }

  for (size_t which : llvm::seq(merged.size())) {
    Val word = e.load(merged[which].words, {getWordNumber(slot)});
    Val isPresent = notEqual(word & getBit(slot), 0);
    Val position = e.load(merged[which].starts, {getWordNumber(slot)})
                       .to(e.getIndexType()) +
                   countMembers(word & (getBit(slot) - 1));
    // Each read has a branch of its own, so that those that are unused go.
    auto readOr = [&](Val (StoredPattern::*read)(Val) const, Val otherwise) {
      return e.ifElse(
          isPresent, [&] { return Vals{(stored[which].*read)(position)}; },
          [&] { return Vals{otherwise}; })[0];
    };
    entry.isUsed = entry.isUsed | isPresent;
    entry.column = readOr(&StoredPattern::getMinor, entry.column);
    if (line.isNull())
      entry.row = readOr(&StoredPattern::findLine, entry.row);
    entry.sources.push_back({patterns[which], isPresent,
                             readOr(&StoredPattern::getPlace, position)});
  }
  if (!byRows)
    std::swap(entry.row, entry.column);
  return entry;
}

Value Slots::tabulateUsed() const {
  return tabulate(RankedSet::countWords(count), [&](Val number) {
    Val word = e.integer(e.getI32Type(), 0);
    for (const MergedPattern &pattern : merged)
      word = word | e.load(pattern.words, {number});
    return word;
  });
}
