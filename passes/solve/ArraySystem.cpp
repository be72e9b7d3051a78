//===- ArraySystem.cpp - An LU factorisation in whole-array ops -----------===//
//
// So any schedule can run it, and a team shares each op. No row ever moves: a
// pivot's is only marked. A column stays as it was when its turn came, not
// divided by its pivot, which makes the two sweeps of a solve alike.
//
//===----------------------------------------------------------------------===//

#include "dialects/array/Elements.h"
#include "dialects/array/Functions.h"
#include "dialects/fuse/FuseOps.h"
#include "passes/solve/LinearSystem.h"

using namespace mlir;

namespace ingot::ode {

namespace {
class ArraySystem final : public LinearSystem {
public:
  ArraySystem(const Model &model, Val time, const States &states, Val shift);

  States solve(const States &right) const override;

private:
  using Element = function_ref<Val(Val place)>;

  Val makeVector(Type element, Element body) const {
    return storeArray(e, count, element,
                      [&](ArrayRef<Val> index) { return body(index[0]); });
  }
  /// What `read` gives for the state that holds number `place`, and the index
  /// there.
  Val locate(Val place,
             function_ref<Val(size_t state, ArrayRef<Val> index)> read) const;
  /// A state that is null is zero.
  Val read(Val state, ArrayRef<Val> index) const;
  States unpack(Element element) const;
  Val assemble(Val time, const States &states, Val shift) const;
  Vals eliminate(Val column, ArrayRef<Val> sofar) const;

  const Model &model;
  Emitter &e;
  Val count;
  /// Its first index is the column.
  Val matrix;
  /// For each column, its pivot's row and reciprocal. For each row, the column
  /// whose pivot it has.
  Val pivots, reciprocals, ranks;
};
} // namespace

//===----------------------------------------------------------------------===//
// The states as one vector
//===----------------------------------------------------------------------===//

Val ArraySystem::locate(Val place,
                        function_ref<Val(size_t, ArrayRef<Val>)> read) const {
  Val found;
  Val first = e.index(0);
  for (size_t state = 0; state < model.getStart().size(); ++state) {
    ArrayRef<Val> sizes = model.getSizes(state);
    Val size = multiplyAll(e, sizes);
    if (array::getConstant(size) == 0)
      continue;
    Val rest = model.getStart().size() == 1
                   ? place
                   : minimum(maximum(place - first, 0), size - 1);
    Val own = read(state, array::delinearize(rest, sizes));
    found = found.isNull() ? own : select(place >= first, own, found);
    first = first + size;
  }
  return found.isNull() ? e.real(model.getReal(), 0) : found;
}

Val ArraySystem::read(Val state, ArrayRef<Val> index) const {
  if (state.isNull())
    return e.real(model.getReal(), 0);
  return isa<TensorType>(state.getType()) ? e.load(state, index) : state;
}

States ArraySystem::unpack(Element element) const {
  States states;
  Val first = e.index(0);
  for (auto [number, like] : llvm::enumerate(model.getStart())) {
    ArrayRef<Val> sizes = model.getSizes(number);
    auto body = [&](ArrayRef<Val> index) {
      return Vals{element(array::linearize(e, index, sizes) + first)};
    };
    states.push_back((isa<TensorType>(like.getType())
                          ? array::generate(e, toValues(sizes), body)
                          : body({}))[0]);
    first = first + multiplyAll(e, sizes);
  }
  return states;
}

//===----------------------------------------------------------------------===//
// Factors
//===----------------------------------------------------------------------===//

Val ArraySystem::assemble(Val time, const States &states, Val shift) const {
  Type real = model.getReal();
  Vals sizes{count, count};
  Val blank = storeArray(e, sizes, real,
                         [&](ArrayRef<Val>) { return e.real(real, 0); });
  auto addColumn = [&](Val column, ArrayRef<Val> sofar) {
    States unit =
        unpack([&](Val place) { return equal(place, column).to(real); });
    States rates =
        model.differentiate(time, states, join({Val()}, unit)).front();
    fuse::MapOp map = fuse::emitMap(
        e, count.get(), {}, sofar[0].get(), [&](ArrayRef<Val> row) {
          Val entry = locate(row[0], [&](size_t state, ArrayRef<Val> index) {
            if (model.isAlgebraic(state))
              return -read(rates[state], index);
            if (shift.isNull())
              return equal(row[0], column).to(real);
            return select(equal(row[0], column), shift, 0) -
                   read(rates[state], index);
          });
          fuse::StoreOp::create(e, entry.get(), 0, toValues({column, row[0]}),
                                /*run=*/nullptr);
          return Vals();
        });
    return e.wrap(map.getResults());
  };
  return e.forRange(e.index(0), count, e.index(1), blank, addColumn)[0];
}

Vals ArraySystem::eliminate(Val column, ArrayRef<Val> sofar) const {
  Type real = model.getReal();
  Type i32 = e.getI32Type();
  Val old = sofar[0];
  Val rank = column.to(i32);
  auto isFree = [&](Val row) { return e.load(sofar[3], {row}) >= rank; };
  Val sizes = array::generate(e, count.get(), [&](ArrayRef<Val> row) {
    return Vals{select(isFree(row[0]), abs(e.load(old, {column, row[0]})), -1)};
  })[0];
  Val pivot = e.load(e.make<array::ReduceOp>(array::Reduction::Argmax, sizes,
                                             ArrayRef<int64_t>{0}),
                     {})
                  .to(e.getIndexType());
  Val reciprocal = 1 / e.load(old, {column, pivot});

  Val top = makeVector(real, [&](Val j) { return e.load(old, {j, pivot}); });
  Val factors = makeVector(real, [&](Val row) {
    return select(isFree(row) & notEqual(row, pivot),
                  e.load(old, {column, row}) * reciprocal, 0);
  });
  fuse::MapOp rest =
      fuse::emitMap(e, toValues({count - column - 1, count}), {}, old.get(),
                    [&](ArrayRef<Val> point) {
                      Vals index{point[0] + column + 1, point[1]};
                      Val entry =
                          e.load(old, index) -
                          e.load(factors, {index[1]}) * e.load(top, {index[0]});
                      fuse::StoreOp::create(e, entry.get(), 0, toValues(index),
                                            /*run=*/nullptr);
                      return Vals();
                    });
  auto set = [&](Val vector, Val place, Val value) {
    return makeVector(value.getType(), [&](Val own) {
      return select(equal(own, place), value, e.load(vector, {own}));
    });
  };
  return {e(rest.getResult(0)), set(sofar[1], column, pivot.to(i32)),
          set(sofar[2], column, reciprocal), set(sofar[3], pivot, rank)};
}

ArraySystem::ArraySystem(const Model &model, Val time, const States &states,
                         Val shift)
    : model(model), e(model.getEmitter()), count(model.getCount()) {
  auto fill = [&](Val value) {
    return makeVector(value.getType(), [&](Val) { return value; });
  };
  Type i32 = e.getI32Type();
  Vals last =
      e.forRange(e.index(0), count, e.index(1),
                 {assemble(time, states, shift), fill(e.integer(i32, 0)),
                  fill(e.real(model.getReal(), 0)), fill(count.to(i32))},
                 [&](Val column, ArrayRef<Val> sofar) {
                   return eliminate(column, sofar);
                 });
  std::tie(matrix, pivots, reciprocals, ranks) =
      std::tuple(last[0], last[1], last[2], last[3]);
}

States ArraySystem::solve(const States &right) const {
  Type real = model.getReal();
  auto getUnknown = [&](Val vector, Val column) {
    return e.load(vector, {e.load(pivots, {column}).to(e.getIndexType())}) *
           e.load(reciprocals, {column});
  };
  Val vector = makeVector(real, [&](Val place) {
    return locate(place, [&](size_t state, ArrayRef<Val> index) {
      return read(right[state], index);
    });
  });
  // Each column is taken from the rows of later pivots, and then, from the last
  // column back, from those of earlier ones.
  for (bool isForward : {true, false})
    vector = e.forRange(
        e.index(0), count, e.index(1), vector,
        [&](Val turn, ArrayRef<Val> sofar) {
          Val column = isForward ? turn : count - 1 - turn;
          Val unknown = getUnknown(sofar[0], column);
          Val own = column.to(e.getI32Type());
          return Vals{makeVector(real, [&](Val row) {
            Val rank = e.load(ranks, {row});
            Val old = e.load(sofar[0], {row});
            return select(isForward ? rank > own : rank < own,
                          old - e.load(matrix, {column, row}) * unknown, old);
          })};
        })[0];
  return model.keep(
      unpack([&](Val place) { return getUnknown(vector, place); }));
}

std::unique_ptr<LinearSystem> factorInArray(const Model &model, Val time,
                                            const States &states, Val shift) {
  return std::make_unique<ArraySystem>(model, time, states, shift);
}

} // namespace ingot::ode
