//===- ProductRow.cpp - One row of a product of sparse matrices -----------===//

#include "passes/schedule/product/ProductRow.h"

#include "dialects/array/Reductions.h"
#include "passes/support/Locals.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;
using fuse::MultiplyRowOp;
using fuse::RowUse;

MultiplyRowOp ProductRow::find(const FlatMap &map) {
  auto ops = map.getBody().getOps<MultiplyRowOp>();
  return ops.empty() ? nullptr : *ops.begin();
}

ProductRow::ProductRow(Emitter &e, const FlatMap &map, Val row)
    : op(find(map)), e(e), widener(e, {}) {
  widener.bind(map.indices, row);
  for (Operation &earlier :
       llvm::make_range(map.getBody().begin(), op->getIterator()))
    widener.emit(earlier);
}

Vals ProductRow::call(Region &region, ArrayRef<Val> arguments) {
  Vals converted;
  for (auto [argument, type] :
       llvm::zip_equal(arguments, region.getArgumentTypes()))
    converted.push_back(argument.to(type));
  return Widener(e, {}, &widener).emit(region.front(), converted);
}

ProductRow::Link ProductRow::link(Val position) {
  Vals found = call(op.getLink(), position);
  return {found[0], found[1], found[2]};
}

std::pair<Val, Val> ProductRow::term(Val position, Val factor) {
  Vals found = call(op.getTerm(), {position, factor});
  return {found[0].to(e.getI32Type()), found[1]};
}

ProductRow::Visited ProductRow::visit(Val column, Val value) {
  Vals found = call(op.getVisit(), {column, value});
  return {found[0], found[1], found.back()};
}

void ProductRow::take(Val column, Val payload, Val rank, Val isKept) {
  call(op.getTake(),
       {column, payload, rank, isKept.isNull() ? e.boolean(true) : isKept});
}

Val ProductRow::getGiven(Val rank) {
  return call(op.getGiven(), rank)[0].to(e.getI32Type());
}

void ProductRow::finish(Val result) {
  Widener rest(e, {}, &widener);
  rest.bind(op.getResult(), result.to(op.getType()));
  for (Operation &later : llvm::make_range(std::next(op->getIterator()),
                                           std::prev(op->getBlock()->end())))
    rest.emit(later);
}

Val ProductRow::getIdentity() const {
  MultiplyRowOp own = op;
  Val identity = array::getIdentities(
      e, own.getKind(), own.getVisit().getArgument(1).getType())[0];
  // A lone term of -0 stays that.
  return own.getKind() == array::Reduction::Sum ? -identity : identity;
}

Val ProductRow::combine(Val a, Val b) const {
  return array::combine(MultiplyRowOp(op).getKind(), {a}, {b})[0];
}

Monoid ProductRow::getMonoid() const {
  MultiplyRowOp own = op;
  Type type = own.getUse() == RowUse::Reduce ? own.getType() : e.getI32Type();
  return {array::getIdentities(e, own.getTotal(), type),
          [kind = own.getTotal()](ArrayRef<Val> a, ArrayRef<Val> b) {
            return array::combine(kind, a, b);
          }};
}

bool ingot::needsValues(MultiplyRowOp op) {
  return !op.getVisit().getArgument(1).use_empty();
}

bool ingot::keepsAll(MultiplyRowOp op) {
  return matchPattern(op.getVisit().front().getTerminator()->getOperand(0),
                      m_One());
}

int64_t ingot::getTotalBytes(MultiplyRowOp op) {
  return getElementBytes(op.getVisit().getArgument(1).getType());
}

Type ingot::getHeldType(Type type) {
  return IntegerType::get(type.getContext(),
                          std::max(type.getIntOrFloatBitWidth(), 32U));
}

Val ingot::toHeld(Val value) {
  Type type = value.getType();
  return value
      .bitcast(value.getEmitter().getIntegerType(type.getIntOrFloatBitWidth()))
      .to(getHeldType(type));
}

Val ingot::fromHeld(Val held, Type type) {
  Emitter &e = held.getEmitter();
  unsigned width = type.getIntOrFloatBitWidth();
  return width == 1 ? notEqual(held, 0)
                    : held.to(e.getIntegerType(width)).bitcast(type);
}

Val ingot::mergeRow(Emitter &e, ProductRow &row,
                    function_ref<void(Val, Val, Val, Val)> take) {
  Val none = e.integer(e.getI32Type(), INT32_MAX);
  auto readColumn = [&](Val position, Val end) {
    return e.ifElse(
        position < end, [&] { return Vals{row.getColumn(position)}; },
        [&] { return Vals{none}; })[0];
  };
  Vals positions, ends, factors, columns;
  for (int64_t which = 0; which < MostMergedLinks; ++which) {
    Val at = row.get(row.op.getBegin()) + which;
    Vals link = e.ifElse(
        at < row.get(row.op.getEnd()),
        [&] {
          auto [begin, end, factor] = row.link(at);
          return Vals{begin, end, factor};
        },
        [&] { return Vals{e.index(0), e.index(0), row.getIdentity()}; });
    positions.push_back(link[0]);
    ends.push_back(link[1]);
    factors.push_back(link[2]);
  }
  for (auto [position, end] : llvm::zip_equal(positions, ends))
    columns.push_back(readColumn(position, end));
  bool isGiven = row.op.getUse() == RowUse::Given;
  Val rank = e.integer(none.getType(), 0);
  auto readWanted = [&] {
    if (!isGiven)
      return none;
    return e.ifElse(
        rank < row.get(row.op.getBound()).to(rank.getType()),
        [&] { return Vals{row.getGiven(rank)}; },
        [&] { return Vals{none}; })[0];
  };
  Val wanted = readWanted();
  auto findLeast = [&] {
    Val least = wanted;
    for (Val column : columns)
      least = minimum(column, least);
    return least;
  };

  Monoid monoid = row.getMonoid();
  Val result = monoid.identities[0];
  Val column = findLeast();
  Locals locals(e);
  locals.add({&positions, &columns, &result, &column, &rank, &wanted});
  auto takeColumn = [&] {
    Val total = row.getIdentity();
    Val hasTerm = e.boolean(!isGiven);
    Locals::Scope scope(locals, {&total});
    for (int64_t which = 0; which < MostMergedLinks; ++which) {
      Val isHere = equal(columns[which], column);
      hasTerm = hasTerm | isHere;
      locals.ifThen(isHere, [&] {
        if (needsValues(row.op))
          total = row.combine(
              total, row.term(positions[which], factors[which]).second);
        positions[which] = positions[which] + 1;
        columns[which] = readColumn(positions[which], ends[which]);
      });
    }
    ProductRow::Visited visited = row.visit(column, total);
    if (isGiven)
      locals.ifElse(
          equal(column, wanted),
          [&] {
            take(column, select(hasTerm, visited.payload, 0), rank,
                 hasTerm & visited.isKept);
            rank = rank + 1;
            wanted = readWanted();
          },
          [&] { result = minimum(result, column); });
    else
      locals.ifThen(visited.isKept, [&] {
        bool reduces = row.op.getUse() == RowUse::Reduce;
        if (!reduces)
          take(column, visited.payload, result, e.boolean(true));
        result =
            reduces ? monoid.combine(result, visited.payload)[0] : result + 1;
      });
    column = findLeast();
  };
  locals.whileLoop([&] { return column < none; }, takeColumn);
  return result;
}
