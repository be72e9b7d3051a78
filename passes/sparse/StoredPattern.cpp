//===- StoredPattern.cpp - Reading the arrays of a sparse matrix ----------===//

#include "passes/sparse/StoredPattern.h"

#include "dialects/host/HostOps.h"
#include "dialects/support/Loops.h"
#include "passes/sort/Buckets.h"
#include "passes/sort/Sort.h"
#include "passes/support/Bits.h"
#include "passes/support/Vectors.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

Parts Parts::of(Value matrix) {
  if (auto op = matrix.getDefiningOp<AssembleOp>())
    return {op.getRows(),  op.getColumns(), op.getEntries(),
            op.getMajor(), op.getMinor(),   op.getValues()};
  if (auto op = matrix.getDefiningOp<RefillOp>()) {
    Parts parts = of(array::getPattern(matrix).matrix);
    parts.values = op.getValues();
    return parts;
  }
  Emitter e(matrix.getLoc(), matrix.getContext());
  e.setInsertionPointAfterValue(matrix);
  auto op = UnpackOp::create(e, matrix);
  return {e.make<tensor::DimOp>(matrix, 0),
          e.make<tensor::DimOp>(matrix, 1),
          e.make<tensor::DimOp>(op.getValues(), 0),
          op.getMajor(),
          op.getMinor(),
          op.getValues()};
}

Value Parts::assemble(Emitter &e, Type type) const {
  return AssembleOp::create(e, type, rows, columns, entries, major, minor,
                            values);
}

StoredPattern::StoredPattern(Emitter &e, Value matrix) : e(e) {
  Format format = getStorage(matrix.getType()).getFormat();
  Parts parts = Parts::of(matrix);
  isListed = format == Format::Coo;
  entries = parts.entries;
  lines = format == Format::Csc ? parts.columns : parts.rows;
  minors = format == Format::Csc ? parts.rows : parts.columns;
  major = parts.major;
  minor = parts.minor;
  offsets = isListed ? Value() : major;
}

StoredPattern StoredPattern::flip(bool isForCpu, const Twine &about) const {
  Value oldLines = tabulate(e(entries), [&](Val position) {
    return findLine(position).to(e.getI64Type());
  });
  Sorted sorted =
      sortStably(e(entries), minor, listIndices(e(entries), getPositionType()),
                 countIndexBits(e(minors)), isForCpu, about);
  StoredPattern flipped = *this;
  std::swap(flipped.lines, flipped.minors);
  flipped.isListed = true;
  flipped.major = sorted.keys;
  flipped.minor = tabulate(e(entries), [&](Val position) {
    return e.load(oldLines, {read(sorted.order, position)});
  });
  flipped.offsets = Value();
  flipped.places = sorted.order;
  return flipped;
}

/// The offsets of `lineCount` lines, given the sorted `lines` of the entries.
static Value findOffsets(Value lines, Val entries, Val lineCount, Type type) {
  // Those of a few lines come first, and shorten the searches for the rest.
  constexpr int Stride = 32;
  Emitter &e = entries.getEmitter();
  auto search = [&](Val line, Val begin, Val end) {
    return e
        .search(begin, end,
                [&](Val at) { return readIndex(lines, at) >= line; })
        .to(type);
  };
  Value few = tabulate(lineCount / Stride + 2, [&](Val number) {
    return search(number * Stride, e.index(0), entries);
  });
  return tabulate(lineCount + 1, [&](Val line) {
    return search(line, readIndex(few, line / Stride),
                  readIndex(few, line / Stride + 1));
  });
}

StoredPattern::Flipped StoredPattern::sortFlipped(TypeRange elements,
                                                  Type offset,
                                                  Elements getElements,
                                                  const Twine &about) const {
  // One array each, so that the sort can compute those that need no line.
  SmallVector<Value> arrays{minor};
  for (size_t which = 0; which < elements.size(); ++which)
    arrays.push_back(tabulate(e(entries), [&](Val at) {
      return getElements(at, findLine(at))[which];
    }));
  arrays = sortTogether(e(entries), arrays, countIndexBits(e(minors)),
                        /*isForCpu=*/false, about);
  return {llvm::to_vector(llvm::drop_begin(arrays)),
          findOffsets(arrays[0], e(entries), e(minors), offset)};
}

StoredPattern::Flipped StoredPattern::countFlipped(TypeRange elements,
                                                   Type offset,
                                                   Elements getElements,
                                                   const Twine &about) const {
  // If most lines of the result are empty, counters for all would outweigh the
  // entries. An entry's key is then the number of entries in earlier lines.
  constexpr int64_t FreeCounters = 4096;
  Val isThin = e(minors) > e(entries) + FreeCounters;
  Val sortedCount = select(isThin, e(entries), 0);
  Value sorted = sortStably(sortedCount, minor,
                            listIndices(sortedCount, getPositionType()),
                            select(isThin, countIndexBits(e(minors)), 0),
                            /*isForCpu=*/true, about)
                     .keys;
  auto unlessThin = [&](Val line, function_ref<Val()> otherwise) {
    return e.ifElse(
        isThin,
        [&] {
          return Vals{e.search(e.index(0), sortedCount, [&](Val at) {
            return read(sorted, at) >= line;
          })};
        },
        [&] { return Vals{otherwise()}; })[0];
  };
  auto getKey = [&](Val at) {
    Val line = getMinor(at);
    return unlessThin(line, [&] { return line; });
  };
  Buckets buckets(e(entries), Val(), select(isThin, e(entries), e(minors)),
                  getKey, getPositionType(), about);
  ValueRange arrays = buckets.move(elements, [&](Val begin, Val end,
                                                 Buckets::Put put) {
    if (isListed)
      return e.forRange(
          begin, end, [&](Val at) { put(at, getElements(at, findLine(at))); });
    forEachInLines(
        begin, end,
        Partition{e(lines), [&](Val line) { return getOffset(line); }},
        [&](Val at, ArrayRef<Val> line) { put(at, getElements(at, line[0])); });
  });
  return {arrays, tabulate(e(minors) + 1, [&](Val line) {
            return unlessThin(line,
                              [&] {
                                return buckets.countBelow(line).to(
                                    e.getIndexType());
                              })
                .to(offset);
          })};
}

StoredPattern StoredPattern::flipByCounting(const Twine &about) const {
  Type i64 = e.getI64Type(), position = getPositionType();
  Flipped moved = countFlipped(
      {i64, position}, position,
      [&](Val at, Val line) { return Vals{line.to(i64), at.to(position)}; },
      about);
  StoredPattern flipped = *this;
  std::swap(flipped.lines, flipped.minors);
  flipped.isListed = false;
  flipped.major = flipped.offsets = moved.offsets;
  flipped.minor = moved.arrays[0];
  flipped.places = moved.arrays[1];
  return flipped;
}

Val StoredPattern::findLine(Val position) const {
  if (isListed)
    return read(major, position);
  return fuse::emitLocate(e, position, e(lines),
                          [&](Val line) { return getOffset(line); });
}

Val StoredPattern::searchForLine(Val line, Val begin) const {
  return e.search(begin, e(entries),
                  [&](Val at) { return read(major, at) >= line; });
}

std::pair<Val, Val> StoredPattern::findRange(Val line) const {
  if (offsets)
    return {getOffset(line), getOffset(line + 1)};
  Val begin = searchForLine(line, e.index(0));
  return {begin, searchForLine(line + 1, begin)};
}

std::pair<Val, Val> StoredPattern::find(Val line, Val index) const {
  auto [begin, end] = findRange(line);
  Val position =
      e.search(begin, end, [&](Val at) { return getMinor(at) >= index; });
  Val isPresent = e.ifElse(
      position < end, [&] { return Vals{equal(getMinor(position), index)}; },
      [&] { return Vals{e.boolean(false)}; })[0];
  return {isPresent, position};
}

void StoredPattern::tabulateOffsets() {
  if (!offsets)
    offsets = findOffsets(major, e(entries), e(lines), e.getI64Type());
}

std::string ingot::describeEntries(Value matrix) {
  StringRef name = "a new matrix";
  if (auto argument = dyn_cast<BlockArgument>(matrix)) {
    SmallVector<host::ParameterAttr> inputs = host::getParameters(
        cast<func::FuncOp>(argument.getOwner()->getParentOp()));
    llvm::erase_if(inputs, [](host::ParameterAttr parameter) {
      return parameter.getAccess() == host::Access::Out;
    });
    name = inputs[argument.getArgNumber()].getName();
  }
  return llvm::formatv(
      "the entries of {0} ({1})", name,
      stringifyFormat(getStorage(matrix.getType()).getFormat()));
}

std::string ingot::describeFlip(Value matrix) {
  return describeEntries(matrix) + ", to convert it to be by " +
         (PatternRef{matrix}.isByRows() ? "columns" : "rows");
}

void ingot::requireFits(Val size, IntegerType type, StringRef axis) {
  if (type.isInteger(32))
    host::RequireOp::create(
        size.getEmitter(), (size <= int64_t{INT32_MAX}).get(),
        ("this matrix has {} " + axis + ", too many for its 32-bit indices")
            .str(),
        size.get());
}
