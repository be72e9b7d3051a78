//===- Product.cpp - Using a product of sparse matrices row by row --------===//

#include "passes/sparse/Product.h"

#include "dialects/array/Functions.h"
#include "dialects/array/Reductions.h"
#include "dialects/host/HostOps.h"
#include "passes/sparse/Sort.h"
#include "passes/sparse/Vectors.h"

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

ProductOp ProductRows::findFused(Value sparse, Operation *user) {
  if (!isSparse(sparse.getType()))
    return {};
  for (PatternRef pattern : findSupport(sparse).necessary) {
    auto product = pattern.matrix.getDefiningOp<ProductOp>();
    // In a loop, it would be computed on each round.
    if (product && !pattern.isTransposed &&
        product->getBlock() == user->getBlock() &&
        llvm::none_of(product->getUsers(),
                      llvm::IsaPred<UnpackOp, RefillOp, func::ReturnOp>) &&
        isPlain(sparse))
      return product;
  }
  return {};
}

ProductRows::ProductRows(Emitter &e, ProductOp product, Value expression,
                         bool isRepeatable)
    : e(e), product(product), expression(expression),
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
    auto [element, isPresent] =
        ElementReader(row, given[0], product, given[1]).read(expression);
    Vals visited{isPresent,
                 use.use == RowUse::Count ? e.integer(payload, 0) : element};
    if (use.use == RowUse::Best)
      visited.push_back(
          getRankingKey(element) ^
          llvm::minIntN(std::max(payload.getIntOrFloatBitWidth(), 32U)));
    return visited;
  });
  fuse::fillRegion(e, op.getTake(), {index, payload, index},
                   [&](ArrayRef<Val> given) {
                     if (use.take)
                       use.take(row, given[0], given[1], given[2]);
                     return Vals();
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
        Val bound = use.bounds ? readIndex(use.bounds, row)
                               : minimum(terms, e(right.columns));
        Val begin = readIndex(left.major, row);
        Val end = readIndex(left.major, row + 1);
        auto op = fuse::MultiplyRowOp::create(
            e, use.resultType ? use.resultType : e.getI64Type(), begin.get(),
            end.get(), terms.get(), bound.get(), right.columns,
            (use.count.isNull() ? e.index(0) : use.count).get(),
            product.getKind(), use.use, use.total, isRepeatable);
        fillRegions(op, row, use);
        if (use.resultType)
          fuse::StoreOp::create(e, op, use.updates.size(), row.get(),
                                /*run=*/nullptr);
        return Vals();
      });
  map.setAbout(("the rows of a product, to " + use.purpose).str());
  return map.getResults();
}

Value ProductRows::countRows(StringRef purpose) {
  return emit({.use = RowUse::Count,
               .purpose = purpose,
               .resultType = e.getI64Type()})[0];
}

Value ProductRows::store(RankedTensorType type) {
  StoredAttr storage = getStorage(type);
  SmallVector<Type> elements{type.getElementType(), storage.getMinorType()};
  int64_t entryBytes = 0;
  for (Type element : elements)
    entryBytes += llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
  // Counting what could never fit might itself take very long.
  bool keepsAll = llvm::is_contained(findSupport(expression).sufficient,
                                     PatternRef{product});
  if (keepsAll) {
    Val least = e.make<ReduceOp>(Reduction::Sum, measureRows(Reduction::Max),
                                 ArrayRef<int64_t>{0});
    host::ReserveOp::create(e, e.load(least, {}).to(e.getIndexType()).get(),
                            entryBytes, /*at_least=*/true);
  }
  Value counts = countRows("count its entries");
  Value offsets = listOffsets(e(left.rows),
                              [&](Val row) { return readIndex(counts, row); });
  Val entries = readIndex(offsets, e(left.rows));
  host::ReserveOp::create(e, entries.get(), entryBytes);

  auto take = [&](Val row, Val column, Val payload, Val rank) {
    storeEach({payload, column.to(elements[1])},
              readIndex(offsets, row) + rank);
  };
  SmallVector<Value> empties{emitVector(entries, elements[0]),
                             emitVector(entries, elements[1])};
  ValueRange arrays = emit({.use = RowUse::InOrder,
                            .purpose = "store its entries",
                            .updates = empties,
                            .take = take,
                            .bounds = keepsAll ? counts : Value()});
  return Parts{left.rows, right.columns, entries, offsets, arrays[1], arrays[0]}
      .assemble(e, type);
}

Value ProductRows::reduce(Reduction kind) {
  Type element = getElementTypeOrSelf(expression);
  if (kind == Reduction::Sum && element.isInteger(64) &&
      expression.getDefiningOp<PatternOp>())
    return countRows("count its entries");
  return emit({.use = RowUse::Reduce,
               .purpose = "reduce them",
               .resultType = element,
               .total = kind})[0];
}

Value ProductRows::sample(Value matrix, StringAttr complaint) {
  StoredPattern pattern(e, matrix);
  Value zeros = tabulate(pattern.getEntryCount(), [&](Val) {
    return e.integer(getElementTypeOrSelf(expression), 0);
  });
  auto take = [&](Val row, Val column, Val payload, Val) {
    PatternRef target = getPattern(matrix);
    auto [isPresent, place] = target.isByRows() ? pattern.find(row, column)
                                                : pattern.find(column, row);
    e.ifThen(isPresent, [&] { storeEach(payload, place); });
    if (complaint)
      fuse::CheckOp::create(
          e, isPresent.get(), complaint,
          toValues({row.to(e.getI64Type()), column.to(e.getI64Type())}));
  };
  return emit({.use = RowUse::Each,
               .purpose = "fill a given pattern",
               .updates = zeros,
               .take = take})[0];
}

Value ProductRows::addTo(Value dense, bool isSubtracted) {
  auto take = [&](Val row, Val column, Val payload, Val) {
    fuse::ScatterOp::create(e, Merge::Add,
                            (isSubtracted ? -payload : payload).get(), 0,
                            toValues({row, column}));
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
  Type i32 = e.getI32Type();
  Type element = getElementTypeOrSelf(expression);
  auto take = [&](Val row, Val column, Val payload, Val rank) {
    storeEach({payload, column.to(i32)}, readIndex(rooms, row) + rank);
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
  Vals triplets =
      generate(e, readIndex(offsets, rows).get(), [&](ArrayRef<Val> point) {
        auto getOffset = [&](Val line) { return readIndex(offsets, line); };
        Val row = fuse::emitLocate(e, point[0], rows, getOffset);
        Val place = readIndex(rooms, row) + point[0] - getOffset(row);
        return Vals{row.to(i32), e.load(found[1], {place}),
                    e.load(found[0], {place})};
      });
  auto storage =
      StoredAttr::get(e.getContext(), Format::Coo, cast<IntegerType>(i32),
                      cast<IntegerType>(i32));
  return CollectOp::create(
      e, RankedTensorType::get(product.getType().getShape(), element, storage),
      left.rows, right.columns, triplets[0].get(), triplets[1].get(),
      triplets[2].get());
}
