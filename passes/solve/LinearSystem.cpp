//===- LinearSystem.cpp - The equations of an implicit step ---------------===//

#include "passes/solve/LinearSystem.h"

#include "dialects/tangent/Rules.h"
#include "passes/solve/Plan.h"

using namespace mlir;
using ingot::tangent::multiply;

namespace ingot::ode {

namespace {
/// Each entry is a scalar, or null if it is zero whatever the values are.
class ScalarSystem final : public LinearSystem {
public:
  ScalarSystem(const Model &model, Val time, const States &states, Val shift);

  States solve(const States &right) const override;

private:
  void eliminate(size_t column);
  /// Trades the two if `condition` holds.
  void exchange(Val condition, Val &a, Val &b) const;

  Val zero;
  /// The factors are below the diagonal, and the pivots' reciprocals on it.
  SmallVector<Vals> rows;
  /// For each column, whether each later row took the place of its pivot's, or
  /// null.
  SmallVector<Vals> swaps;
};
} // namespace

ScalarSystem::ScalarSystem(const Model &model, Val time, const States &states,
                           Val shift)
    : zero(model.getEmitter().real(model.getReal(), 0)),
      rows(states.size(), Vals(states.size())), swaps(rows) {
  Val one = model.getEmitter().real(model.getReal(), 1);
  SmallVector<Vals> units(states.size(), Vals(1 + states.size()));
  for (auto [place, unit] : llvm::enumerate(units))
    unit[1 + place] = one;
  SmallVector<States> columns = model.differentiate(time, states, units);
  for (auto [i, row] : llvm::enumerate(rows)) {
    if (!model.isAlgebraic(i))
      row[i] = shift.isNull() ? one : shift;
    if (model.isAlgebraic(i) || !shift.isNull())
      for (auto [entry, column] : llvm::zip_equal(row, columns))
        entry = tangent::subtract(entry, column[i]);
  }
  for (size_t column = 0; column < rows.size(); ++column)
    eliminate(column);
}

void ScalarSystem::exchange(Val condition, Val &a, Val &b) const {
  if (std::optional<double> known = array::getConstant(condition)) {
    if (*known != 0)
      std::swap(a, b);
  } else if (!a.isNull() || !b.isNull()) {
    Val first = a.isNull() ? zero : a;
    Val second = b.isNull() ? zero : b;
    a = select(condition, second, first);
    b = select(condition, first, second);
  }
}

// A register cannot be picked by a number, so the largest entry rises by a
// chain of exchanges. Earlier factors stay put, and a solve repeats the chains.
void ScalarSystem::eliminate(size_t column) {
  Vals &top = rows[column];
  for (size_t i = column + 1; i < rows.size(); ++i) {
    if (rows[i][column].isNull())
      continue;
    swaps[column][i] = top[column].isNull()
                           ? zero.getEmitter().boolean(true)
                           : abs(rows[i][column]) > abs(top[column]);
    for (size_t j = column; j < rows.size(); ++j)
      exchange(swaps[column][i], top[j], rows[i][j]);
  }
  top[column] = 1 / (top[column].isNull() ? zero : top[column]);
  for (Vals &row : llvm::drop_begin(rows, column + 1)) {
    row[column] = multiply(row[column], top[column]);
    for (size_t j = column + 1; j < rows.size(); ++j)
      row[j] = tangent::subtract(row[j], multiply(row[column], top[j]));
  }
}

States ScalarSystem::solve(const States &right) const {
  States x = right;
  for (size_t k = 0; k < x.size(); ++k) {
    for (size_t i = k + 1; i < x.size(); ++i)
      if (!swaps[k][i].isNull())
        exchange(swaps[k][i], x[k], x[i]);
    for (size_t i = k + 1; i < x.size(); ++i)
      x[i] = tangent::subtract(x[i], multiply(rows[i][k], x[k]));
  }
  for (size_t k = x.size(); k-- > 0;) {
    x[k] = x[k] * rows[k][k];
    for (size_t i = 0; i < k; ++i)
      x[i] = tangent::subtract(x[i], multiply(rows[i][k], x[k]));
  }
  return x;
}

std::unique_ptr<LinearSystem> LinearSystem::factor(const Model &model, Val time,
                                                   const States &states,
                                                   Val shift) {
  if (model.isScalar() && std::ssize(states) <= MostStiffScalars)
    return std::make_unique<ScalarSystem>(model, time, states, shift);
  return factorInArray(model, time, states, shift);
}

} // namespace ingot::ode
