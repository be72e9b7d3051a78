//===- Slots.cpp - Numbering the entries that an expression may have ------===//

#include "passes/sparse/Slots.h"

#include "dialects/support/Loops.h"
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

const StoredPattern &Flips::get(Emitter &e, Value matrix, bool needsOffsets) {
  if (auto found = patterns.find(matrix); found != patterns.end())
    return found->second;
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointAfterValue(matrix);
  // What takes the matrix apart goes in ahead of this point.
  StoredPattern pattern(e, matrix);
  std::string about = describeFlip(matrix);
  // Offsets take memory for each line, which a list may have too many of.
  return patterns
      .try_emplace(matrix, isForCpu && needsOffsets
                               ? pattern.flipByCounting(about)
                               : pattern.flip(isForCpu, about))
      .first->second;
}

Slots::Slots(Emitter &e, const array::Patterns &patterns, bool isByRows,
             bool needsOffsets, Flips &flips)
    : e(e), byRows(isByRows), patterns(patterns), count(e.index(0)) {
  for (PatternRef pattern : patterns) {
    stored.push_back(pattern.isByRows() == isByRows
                         ? StoredPattern(e, pattern.matrix)
                         : flips.get(e, pattern.matrix, needsOffsets));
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

void Slots::forEachEntry(Val line, Locals &locals,
                         function_ref<void(const Entry &)> visit) const {
  Vals positions, ends;
  for (const StoredPattern &pattern : stored) {
    positions.push_back(pattern.getOffset(line));
    ends.push_back(pattern.getOffset(line + 1));
  }
  auto readIf = [&](Val condition, size_t which,
                    Val (StoredPattern::*read)(Val) const, Val otherwise) {
    return e.ifElse(
        condition,
        [&] { return Vals{(stored[which].*read)(positions[which])}; },
        [&] { return Vals{otherwise}; })[0];
  };
  // Takes the next entry, which only the patterns that `haveMore` may have.
  auto takeNext = [&](ArrayRef<Val> haveMore) {
    Entry entry{addAll(positions), e.boolean(true), line, e.index(INT64_MAX)};
    Vals minors;
    for (auto [which, hasMore] : llvm::enumerate(haveMore)) {
      minors.push_back(
          readIf(hasMore, which, &StoredPattern::getMinor, e.index(INT64_MAX)));
      entry.column = minimum(entry.column, minors.back());
    }
    for (auto [which, hasMore] : llvm::enumerate(haveMore)) {
      // The next step waits for this, so of two it does not wait for the
      // minimum.
      Val isPresent =
          hasMore & (minors[which] <=
                     (stored.size() == 2 ? minors[1 - which] : entry.column));
      entry.sources.push_back(
          {patterns[which], isPresent,
           readIf(isPresent, which, &StoredPattern::getPlace,
                  positions[which])});
    }
    if (!byRows)
      std::swap(entry.row, entry.column);
    visit(entry);
    for (auto [position, source] : llvm::zip_equal(positions, entry.sources))
      position = position + source.isPresent.to(e.getIndexType());
  };
  auto findUnfinished = [&] {
    return llvm::map_to_vector(llvm::seq(stored.size()), [&](size_t which) {
      return positions[which] < ends[which];
    });
  };
  Locals::Scope scope(locals, {&positions});
  if (stored.size() != 2)
    return markFinite(
        locals.whileLoop([&] { return addAll(positions) < addAll(ends); },
                         [&] { takeNext(findUnfinished()); }));
  // Once one of two has ended, the rest of the other needs no comparisons.
  for (std::array<bool, 2> takes :
       {std::array{true, true}, {true, false}, {false, true}})
    markFinite(locals.whileLoop(
        [&] {
          Vals unfinished = findUnfinished();
          return unfinished[takes[0] ? 0 : 1] & unfinished[takes[1] ? 1 : 0];
        },
        [&] { takeNext({e.boolean(takes[0]), e.boolean(takes[1])}); }));
}

Value Slots::tabulateUsed() const {
  return tabulate(RankedSet::countWords(count), [&](Val number) {
    Val word = e.integer(e.getI32Type(), 0);
    for (const MergedPattern &pattern : merged)
      word = word | e.load(pattern.words, {number});
    return word;
  });
}
