//===- Product.cpp - Using a product of sparse matrices row by row --------===//

#include "passes/sparse/Product.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"
#include "dialects/host/HostOps.h"
#include "passes/sort/Sort.h"
#include "passes/sparse/ProductForms.h"
#include "passes/support/Vectors.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;
using fuse::RowUse;

/// Whether computing `value` at an entry can neither give up nor need arrays,
/// which the threads that share a row could not allow.
static bool isPlain(Value value) {
  SetVector<Value> values;
  values.insert(value);
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (isa_and_present<ApplyOp, ConvertOp, ViewOp, KeepOp, PatternOp, ReduceOp,
                        OverlayOp>(op))
      values.insert_range(op->getOperands());
    if (auto generate = dyn_cast_if_present<GenerateOp>(op);
        generate && generate.getBody()
                        .walk([](Operation *inner) {
                          return isa<host::RequireOp, scf::WhileOp>(inner) ||
                                         llvm::any_of(inner->getResultTypes(),
                                                      llvm::IsaPred<ShapedType>)
                                     ? WalkResult::interrupt()
                                     : WalkResult::advance();
                        })
                        .wasInterrupted())
      return false;
  }
  return true;
}

/// Whether `value` may vary with `argument`, of the block that is being built.
static bool dependsOn(Value value, Value argument) {
  DenseSet<Value> varying{argument};
  auto varies = [&](Value operand) { return varying.contains(operand); };
  for (Operation &op : *argument.getParentBlock())
    op.walk([&](Operation *inner) {
      if (llvm::any_of(inner->getOperands(), varies))
        varying.insert_range(op.getResults());
    });
  return varies(value);
}

bool ProductRows::canFuse(Value sparse, Operation *user) {
  std::optional<PatternRef> product = findProduct(sparse);
  // In a loop, it would be computed on each round.
  return product && product->matrix.getParentBlock() == user->getBlock() &&
         llvm::none_of(product->matrix.getUsers(),
                       llvm::IsaPred<UnpackOp, RefillOp, func::ReturnOp>) &&
         isPlain(sparse);
}

ProductRows::ProductRows(Emitter &e, Value expression, bool isRepeatable)
    : e(e), expression(expression), place(*findProduct(expression)),
      product(place.matrix.getDefiningOp<ProductOp>()),
      isRepeatable(isRepeatable),
      left(Parts::of(array::store(e, product.getLeft(), Format::Csr))),
      right(Parts::of(array::store(e, product.getRight(), Format::Csr))) {
  for (Value size : {left.rows, right.columns})
    host::RequireOp::create(e, (e(size) < int64_t{INT32_MAX}).get(),
                            "a product of sparse matrices must have fewer than "
                            "2^31 - 1 rows and columns, not {}",
                            size);
  work = measureRows(Reduction::Sum);
}

Value ProductRows::measureRows(Reduction kind) {
  Val zero = e.integer(e.getI64Type(), 0);
  return tabulate(e(left.rows), [&](Val row) {
    return fuse::emitReduceLine(
        e, row, e(left.entries),
        [&](Val line) { return readIndex(left.major, line); }, zero,
        [&](Val position) {
          Val link = readIndex(left.minor, position);
          return (readIndex(right.major, link + 1) -
                  readIndex(right.major, link))
              .to(zero.getType());
        },
        [&](Val a, Val b) { return combine(kind, {a}, {b})[0]; });
  });
}

void ProductRows::fillRegions(fuse::MultiplyRowOp op, Val row, const Use &use) {
  Type index = e.getIndexType();
  Type value = product.getType().getElementType();
  fuse::fillRegion(e, op.getLink(), index, [&](ArrayRef<Val> given) {
    Val link = readIndex(left.minor, given[0]);
    return Vals{readIndex(right.major, link), readIndex(right.major, link + 1),
                e.load(left.values, given)};
  });
  fuse::fillRegion(e, op.getTerm(), {index, value}, [&](ArrayRef<Val> given) {
    return Vals{
        readIndex(right.minor, given[0]),
        apply(product.getTimes(), {given[1], e.load(right.values, given[0])})};
  });
  Type payload = getElementTypeOrSelf(expression);
  fuse::fillRegion(e, op.getVisit(), {index, value}, [&](ArrayRef<Val> given) {
    auto [element, isPresent] = ElementReader(row, given[0], product, given[1])
                                    .read(expression, place.isTransposed);
    // The passes that count and fill must agree on which totals pass a test.
    if ((use.use == RowUse::Count || use.use == RowUse::InOrder) &&
        dependsOn(isPresent, given[1]))
      op.setRepeatable(true);
    Vals visited{isPresent,
                 use.use == RowUse::Count ? e.integer(payload, 0) : element};
    if (use.use == RowUse::Best)
      visited.push_back(
          getRankingKey(element) ^
          llvm::minIntN(std::max(payload.getIntOrFloatBitWidth(), 32U)));
    return visited;
  });
  fuse::fillRegion(e, op.getTake(), {index, payload, index, e.getI1Type()},
                   [&](ArrayRef<Val> given) {
                     if (use.take)
                       use.take(row, {given[0], given[1], given[2], given[3]});
                     return Vals();
                   });

  fuse::fillRegion(e, op.getGiven(), index, [&](ArrayRef<Val> rank) {
    return Vals{use.given
                    ? use.given->getMinor(use.given->getOffset(row) + rank[0])
                    : rank[0]};
  });
}

ValueRange ProductRows::emit(const Use &use) {
  SmallVector<Value> updates(use.updates);
  if (use.resultType)
    updates.push_back(emitVector(e(left.rows), use.resultType));
  fuse::MapOp map =
      fuse::emitMap(e, left.rows, {}, updates, [&](ArrayRef<Val> point) {
        Val row = point[0];
        Val terms = readIndex(work, row);
        Val bound = use.given    ? use.given->getOffset(row + 1) -
                                       use.given->getOffset(row)
                    : use.bounds ? readIndex(use.bounds, row)
                                 : minimum(terms, e(right.columns));
        Val begin = readIndex(left.major, row);
        Val end = readIndex(left.major, row + 1);
        auto op = fuse::MultiplyRowOp::create(
            e, use.resultType ? use.resultType : e.getI64Type(), begin.get(),
            end.get(), terms.get(), bound.get(), right.columns,
            (use.count.isNull() ? e.index(0) : use.count).get(),
            product.getKind(), use.use, use.total, isRepeatable);
        fillRegions(op, row, use);
        if (use.complaint)
          fuse::CheckOp::create(
              e, equal(e(op), INT32_MAX).get(), use.complaint,
              toValues(getIndex(row.to(e.getI64Type()), e(op))));
        if (use.resultType)
          fuse::StoreOp::create(e, op, use.updates.size(), row.get(),
                                /*run=*/nullptr);
        return Vals();
      });
  map.setAbout(("the rows of a product, to " + use.purpose).str());
  return map.getResults();
}

Value ProductRows::countRows() {
  return emit({.use = RowUse::Count,
               .purpose = "count its entries",
               .resultType = e.getI64Type()})[0];
}

bool ProductRows::hasAllEntries() const {
  return llvm::is_contained(findSupport(expression).sufficient, place);
}

Vals ProductRows::getIndex(Val row, Val column) const {
  return place.isTransposed ? Vals{column, row} : Vals{row, column};
}

Value ProductRows::store(RankedTensorType type) {
  StoredAttr storage = getStorage(type);
  SmallVector<Type> elements{type.getElementType(), storage.getMinorType()};
  int64_t entryBytes = 0;
  for (Type element : elements)
    entryBytes += getElementBytes(element);
  // Counting what could never fit might itself take very long.
  if (hasAllEntries()) {
    Val least = e.make<ReduceOp>(Reduction::Sum, measureRows(Reduction::Max),
                                 ArrayRef<int64_t>{0});
    host::ReserveOp::create(e, e.load(least, {}).to(e.getIndexType()).get(),
                            entryBytes, /*at_least=*/true);
  }
  Value counts = countRows();
  Value offsets = listOffsets(e(left.rows),
                              [&](Val row) { return readIndex(counts, row); });
  Val entries = readIndex(offsets, e(left.rows));
  host::ReserveOp::create(e, entries.get(), entryBytes);

  auto take = [&](Val row, const Entry &entry) {
    storeEach({entry.payload, entry.column.to(elements[1])},
              readIndex(offsets, row) + entry.rank);
  };
  SmallVector<Value> empties{emitVector(entries, elements[0]),
                             emitVector(entries, elements[1])};
  ValueRange arrays = emit({.use = RowUse::InOrder,
                            .purpose = "store its entries",
                            .updates = empties,
                            .take = take,
                            .bounds = hasAllEntries() ? counts : Value()});
  Vals shape = getIndex(e(left.rows), e(right.columns));
  return Parts{shape[0], shape[1], entries, offsets, arrays[1], arrays[0]}
      .assemble(e, type);
}

Value ProductRows::reduce(Reduction kind) {
  Type element = getElementTypeOrSelf(expression);
  if (kind == Reduction::Sum && element.isInteger(64) &&
      expression.getDefiningOp<PatternOp>())
    return countRows();
  return emit({.use = RowUse::Reduce,
               .purpose = "reduce them",
               .resultType = element,
               .total = kind})[0];
}

Value ProductRows::sample(Value matrix, StringAttr complaint) {
  StoredPattern pattern(e, matrix);
  Type element = getElementTypeOrSelf(expression);
  // Whether a column outside the pattern is kept may depend on its total.
  if (!complaint || hasAllEntries()) {
    pattern.tabulateOffsets();
    auto take = [&](Val row, const Entry &entry) {
      storeEach(entry.payload, pattern.getOffset(row) + entry.rank);
    };
    Value empty = emitVector(pattern.getEntryCount(), element);
    return emit({.use = RowUse::Given,
                 .purpose = "compute the values of a given pattern",
                 .updates = empty,
                 .take = take,
                 .total = Reduction::Min,
                 .given = &pattern,
                 .complaint = complaint})[0];
  }
  Value zeros = tabulate(pattern.getEntryCount(),
                         [&](Val) { return e.integer(element, 0); });
  auto take = [&](Val row, const Entry &entry) {
    auto [isPresent, position] = pattern.find(row, entry.column);
    e.ifThen(isPresent, [&] { storeEach(entry.payload, position); });
    fuse::CheckOp::create(e, isPresent.get(), complaint,
                          toValues(getIndex(row.to(e.getI64Type()),
                                            entry.column.to(e.getI64Type()))));
  };
  return emit({.use = RowUse::Each,
               .purpose = "fill a given pattern",
               .updates = zeros,
               .take = take})[0];
}

Value ProductRows::restrictTo(Value matrix) {
  StoredPattern pattern(e, matrix);
  pattern.tabulateOffsets();
  auto take = [&](Val row, const Entry &entry) {
    storeEach({entry.payload, entry.isKept},
              pattern.getOffset(row) + entry.rank);
  };
  SmallVector<Value> empties{
      emitVector(pattern.getEntryCount(), getElementTypeOrSelf(expression)),
      emitVector(pattern.getEntryCount(), e.getI1Type())};
  ValueRange arrays = emit({.use = RowUse::Given,
                            .purpose = "compute it under a mask",
                            .updates = empties,
                            .take = take,
                            .total = Reduction::Min,
                            .given = &pattern});
  return KeepOp::create(e,
                        cast<RankedTensorType>(expression.getType())
                            .cloneWithEncoding(SparseAttr::get(e.getContext())),
                        refill(e, matrix, arrays[0]),
                        refill(e, matrix, arrays[1]));
}

Value ProductRows::addTo(Value dense, bool isSubtracted) {
  auto take = [&](Val row, const Entry &entry) {
    fuse::ScatterOp::create(
        e, Merge::Add, (isSubtracted ? -entry.payload : entry.payload).get(), 0,
        toValues(getIndex(row, entry.column)));
  };
  return emit({.use = RowUse::Each,
               .purpose = "add them to a dense matrix",
               .updates = dense,
               .take = take})[0];
}

Value ProductRows::shortlist(Val count) {
  Val rows = e(left.rows);
  Val most = minimum(
      select(count > fuse::MultiplyRowOp::MostBest, e(right.columns), count),
      e(right.columns));
  Value rooms = listOffsets(
      rows, [&](Val row) { return minimum(readIndex(work, row), most); });
  Val room = readIndex(rooms, rows);
  IntegerType i32 = e.getI32Type();
  Type element = getElementTypeOrSelf(expression);
  auto take = [&](Val row, const Entry &entry) {
    storeEach({entry.payload, entry.column.to(i32)},
              readIndex(rooms, row) + entry.rank);
  };
  SmallVector<Value> empties{emitVector(room, element), emitVector(room, i32)};
  ValueRange found = emit({.use = RowUse::Best,
                           .purpose = "find their best entries",
                           .updates = empties,
                           .take = take,
                           .resultType = e.getI64Type(),
                           .count = count});

  Value offsets =
      listOffsets(rows, [&](Val row) { return readIndex(found[2], row); });
  Val entries = readIndex(offsets, rows);
  Vals packed = generate(e, entries.get(), [&](ArrayRef<Val> point) {
    auto getOffset = [&](Val line) { return readIndex(offsets, line); };
    Val row = fuse::emitLocate(e, point[0], rows, getOffset);
    Val at = readIndex(rooms, row) + point[0] - getOffset(row);
    return Vals{e.load(found[1], {at}), e.load(found[0], {at})};
  });
  auto storage =
      StoredAttr::get(e.getContext(), Format::Csr, e.getI64Type(), i32);
  return Parts{rows, right.columns, entries, offsets, packed[0], packed[1]}
      .assemble(e, cast<RankedTensorType>(expression.getType())
                       .cloneWithEncoding(storage));
}
