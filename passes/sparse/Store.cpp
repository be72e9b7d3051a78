//===- Store.cpp - Putting a sparse expression in memory ------------------===//
//
// If it has exactly the entries of one pattern, each slot is a position of the
// result. Otherwise the device finds the set of slots that it has, the host
// waits for their number, and each of those goes to its rank in the set.
//
// A CPU instead goes line by line (PackLines.h).
//
//===----------------------------------------------------------------------===//

#include "passes/sparse/Lowering.h"

#include "dialects/array/Functions.h"
#include "dialects/host/HostOps.h"
#include "passes/sparse/PackLines.h"
#include "passes/sparse/SparseElements.h"
#include "passes/support/Vectors.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

constexpr StringLiteral About = "the entries that a new matrix may have";

static Val readAt(const Slots &slots, const Slots::Entry &entry, Value source) {
  return ElementReader(slots, entry).read(source).value;
}

static void checkFits(const Slots &slots, SampleOp op) {
  Emitter &e = slots.getEmitter();
  generate(e, slots.getCount().get(), [&](ArrayRef<Val> point) {
    ElementReader reader(slots, slots.getEntry(point[0]));
    Val fits = !reader.read(op.getSource()).isPresent |
               reader.isInAny(getPattern(op.getMatrix()));
    host::RequireOp::create(e, fits.get(), op.getComplaintAttr(),
                            toValues(reader.getIndex()));
    return Vals();
  });
}

Value ingot::lower(Emitter &e, SampleOp op) {
  if (op.getComplaint())
    for (PatternRef pattern : findSupport(op.getSource()).cover)
      checkFits(Slots(e, pattern), op);
  Slots slots(e, getPattern(op.getMatrix()));
  return tabulate(slots.getCount(), [&](Val slot) {
    return readAt(slots, slots.getEntry(slot), op.getSource());
  });
}

namespace {
class Storer {
public:
  Storer(Emitter &e, StoreOp op)
      : e(e), source(op.getSource()),
        loop(getEnclosingRepetitiveRegion(op.getOperation())),
        storage(getStorage(op.getType())),
        isListed(storage.getFormat() == Format::Coo),
        isByRows(storage.getFormat() != Format::Csc),
        parts{e.make<tensor::DimOp>(source, 0),
              e.make<tensor::DimOp>(source, 1)} {}

  Parts emit(Flips &flips, bool isForCpu);

private:
  /// The entry's value and minor index, and its major one if those are listed.
  Vals getElements(const Slots &slots, const Slots::Entry &entry);
  SmallVector<Type> getElementTypes();
  void takeElements(ValueRange arrays);
  void tabulateOffsets(const Slots &slots, function_ref<Val(Val slot)> rank);
  RankedSet findPresent(const Slots &slots);
  void storeAll(const Slots &slots);
  /// `keepsMost` says that few slots are left out.
  void storeSome(const Slots &slots, const RankedSet &kept,
                 bool keepsMost = false);
  /// `keepsAll` says that every slot that is used has an entry.
  void storeByLines(const Slots &slots, bool keepsAll);
  /// Computes the entries in the pattern's own order, and moves each to its
  /// place.
  void storeFlipped(PatternRef pattern, bool isForCpu);

  Emitter &e;
  Value source;
  /// The innermost that holds the store, or null.
  Region *loop;
  StoredAttr storage;
  bool isListed, isByRows;
  Parts parts;
};
} // namespace

Vals Storer::getElements(const Slots &slots, const Slots::Entry &entry) {
  Vals elements{
      readAt(slots, entry, source),
      (isByRows ? entry.column : entry.row).to(storage.getMinorType())};
  if (isListed)
    elements.push_back(entry.row.to(storage.getMajorType()));
  return elements;
}

SmallVector<Type> Storer::getElementTypes() {
  SmallVector<Type> types{getElementTypeOrSelf(source), storage.getMinorType()};
  if (isListed)
    types.push_back(storage.getMajorType());
  return types;
}

void Storer::takeElements(ValueRange arrays) {
  parts.values = arrays[0];
  parts.minor = arrays[1];
  parts.major = isListed ? arrays[2] : Value();
}

void Storer::tabulateOffsets(const Slots &slots, function_ref<Val(Val)> rank) {
  if (isListed)
    return;
  requireFits(e(parts.entries), storage.getMajorType(), "entries");
  parts.major = tabulate(slots.getLineCount() + 1, [&](Val line) {
    return rank(slots.getOffset(line)).to(storage.getMajorType());
  });
}

void Storer::storeAll(const Slots &slots) {
  // One array each, so that a reader of the matrix pays for no other.
  SmallVector<Value> arrays;
  for (size_t which = 0; which < (isListed ? 3 : 2); ++which)
    arrays.push_back(tabulate(slots.getCount(), [&](Val slot) {
      return getElements(slots, slots.getEntry(slot))[which];
    }));
  parts.entries = slots.getCount();
  takeElements(arrays);
  tabulateOffsets(slots, [](Val slot) { return slot; });
}

RankedSet Storer::findPresent(const Slots &slots) {
  return RankedSet::collect(slots.getCount(), [&](Val slot) {
    Val line = slots.findLine(slot);
    return e.ifElse(
        slot < slots.getCount(),
        [&] {
          Slots::Entry entry = slots.getEntry(slot, line);
          auto [value, isPresent] = ElementReader(slots, entry).read(source);
          return Vals{entry.isUsed & (isSparse(source.getType())
                                          ? isPresent
                                          : convert(value, e.getI1Type()))};
        },
        [&] { return Vals{e.boolean(false)}; })[0];
  });
}

void Storer::storeSome(const Slots &slots, const RankedSet &kept,
                       bool keepsMost) {
  parts.entries = kept.countAll();
  takeElements(emitStores(
      slots.getCount(), e(parts.entries), getElementTypes(), About,
      [&](Val slot) {
        Slots::Entry entry = slots.getEntry(slot);
        Val position = kept.countBelow(slot);
        // Ahead of the branch, all the reads wait for memory together.
        Vals early = keepsMost ? getElements(slots, entry) : Vals();
        e.ifThen(kept.contains(slot), [&] {
          storeEach(keepsMost ? early : getElements(slots, entry), position);
        });
      }));
  tabulateOffsets(slots, [&](Val slot) { return kept.countBelow(slot); });
}

void Storer::storeByLines(const Slots &slots, bool keepsAll) {
  auto isPresent = [&](const Slots::Entry &entry) {
    return ElementReader(slots, entry).read(source).isPresent;
  };
  Packed packed = packLines(
      slots, keepsAll ? nullptr : EntryTest(isPresent), getElementTypes(),
      [&](const Slots::Entry &entry) { return getElements(slots, entry); },
      isListed ? IntegerType() : storage.getMajorType(), About);
  parts.entries = packed.entries;
  takeElements(packed.arrays);
  if (!isListed)
    parts.major = packed.arrays.back();
}

void Storer::storeFlipped(PatternRef pattern, bool isForCpu) {
  Slots slots(e, pattern);
  parts.entries = slots.getCount();
  requireFits(e(parts.entries), storage.getMajorType(), "entries");
  StoredPattern::Flipped flipped =
      StoredPattern(e, pattern.matrix)
          .tabulateFlipped(
              isForCpu, getElementTypes(), storage.getMajorType(),
              [&](Val slot, Val line) {
                return getElements(slots, slots.getEntry(slot, line));
              },
              describeFlip(pattern.matrix));
  takeElements(flipped.arrays);
  parts.major = flipped.offsets;
}

Parts Storer::emit(Flips &flips, bool isForCpu) {
  requireFits(e(isByRows ? parts.columns : parts.rows), storage.getMinorType(),
              isByRows ? "columns" : "rows");
  if (isListed)
    requireFits(e(parts.rows), storage.getMajorType(), "rows");
  if (!isSparse(source.getType())) {
    Slots slots(e(parts.rows), e(parts.columns), isByRows);
    storeSome(slots, findPresent(slots));
    return parts;
  }
  Support support = findSupport(source);
  // On a GPU, a loop should gather by the one sort that `flips` puts ahead of
  // it.
  if (std::optional<PatternRef> exact = support.getExact();
      !isListed && exact && exact->isByRows() != isByRows &&
      (isForCpu || getEnclosingRepetitiveRegion(exact->matrix) == loop)) {
    storeFlipped(*exact, isForCpu);
    return parts;
  }
  Slots slots(e, support.cover, isByRows, /*needsOffsets=*/!isListed, flips);
  if (support.getExact())
    storeAll(slots);
  else if (isForCpu && slots.canWalk() && !ElementReader::mayTabulate(source))
    storeByLines(slots, support.isUnion());
  else if (support.isUnion() && support.cover.size() > 1)
    storeSome(slots,
              {RankedSet::countWords(slots.getCount()), slots.tabulateUsed()},
              /*keepsMost=*/true);
  else
    storeSome(slots, findPresent(slots));
  return parts;
}

Value ingot::lower(Emitter &e, StoreOp op, Flips &flips, bool isForCpu) {
  return Storer(e, op).emit(flips, isForCpu).assemble(e, op.getType());
}
