//===- PackLines.cpp - Storing some slots on a CPU ------------------------===//

#include "passes/sparse/PackLines.h"

#include "passes/support/Threads.h"
#include "passes/support/Vectors.h"

using namespace mlir;
using namespace ingot;

/// Has `visit` take each line of `piece` and a running count, and give the
/// next. A piece has the lines that start in a run of slots and lines.
static Val forEachLine(const Slots &slots, Val piece, Val count,
                       function_ref<Val(Val line, Val count)> visit) {
  Emitter &e = slots.getEmitter();
  auto findFirstLine = [&](Val number) {
    return e.search(e.index(0), slots.getLineCount(), [&](Val line) {
      return slots.getOffset(line) + line >= number * CpuBlockPoints;
    });
  };
  return e.forRange(findFirstLine(piece), findFirstLine(piece + 1), e.index(1),
                    count, [&](Val line, ArrayRef<Val> earlier) {
                      return Vals{visit(line, earlier[0])};
                    })[0];
}

Packed ingot::packLines(const Slots &slots, EntryTest holds, TypeRange elements,
                        function_ref<Vals(const Slots::Entry &)> getElements,
                        IntegerType offsetType, StringRef about) {
  Emitter &e = slots.getEmitter();
  bool keepsAll = !holds;
  // Counts on from `count` through the entries at which `keep` gives true.
  auto walkLine = [&](Val line, Val count,
                      function_ref<Val(const Slots::Entry &, Val rank)> keep) {
    Locals locals(e);
    locals.add({&count});
    slots.forEachEntry(line, locals, [&](const Slots::Entry &entry) {
      count = count + keep(entry, count).to(e.getIndexType());
    });
    return count;
  };
  Val pieces = (slots.getCount() + slots.getLineCount()) / CpuBlockPoints + 1;
  // A condition on floats might round otherwise a second time, so it is stored.
  SmallVector<Value> flags;
  if (!keepsAll)
    flags.push_back(emitVector(slots.getCount(), e.getI1Type()));
  fuse::MapOp counting = fuse::emitMap(
      e, pieces.get(), emitVector(pieces, e.getI64Type()), flags,
      [&](ArrayRef<Val> piece) {
        auto isKept = [&](const Slots::Entry &entry, Val) {
          if (keepsAll)
            return e.boolean(true);
          Val isPresent = holds(entry);
          storeEach(isPresent, entry.slot);
          return isPresent;
        };
        return Vals{
            forEachLine(slots, piece[0], e.index(0), [&](Val line, Val count) {
              return walkLine(line, count, isKept);
            }).to(e.getI64Type())};
      });
  counting.setAbout(about);
  Value starts = listOffsets(pieces, [&](Val piece) {
    return readIndex(counting.getResult(0), piece);
  });
  Val entries = readIndex(starts, pieces);

  auto arrays = llvm::map_to_vector(
      elements, [&](Type type) { return emitVector(entries, type); });
  if (offsetType) {
    requireFits(entries, offsetType, "entries");
    arrays.push_back(emitVector(slots.getLineCount() + 1, offsetType));
  }
  auto storeOffset = [&](Val line, Val offset) {
    if (offsetType)
      fuse::StoreOp::create(e, offset.to(offsetType).get(), arrays.size() - 1,
                            line.get(), /*run=*/nullptr);
  };
  fuse::MapOp filling =
      fuse::emitMap(e, pieces.get(), {}, arrays, [&](ArrayRef<Val> piece) {
        auto write = [&](const Slots::Entry &entry, Val rank) {
          Val isKept = keepsAll ? e.boolean(true)
                                : e.load(counting.getResult(1), {entry.slot});
          e.ifThen(isKept, [&] { storeEach(getElements(entry), rank); });
          return isKept;
        };
        e.ifThen(equal(piece[0], 0),
                 [&] { storeOffset(e.index(0), e.index(0)); });
        forEachLine(slots, piece[0], readIndex(starts, piece[0]),
                    [&](Val line, Val count) {
                      Val end = walkLine(line, count, write);
                      storeOffset(line + 1, end);
                      return end;
                    });
        return Vals();
      });
  filling.setAbout(about);
  return {entries, filling.getResults()};
}
