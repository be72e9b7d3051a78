//===- Sweep.cpp - Numbering the points of a box in groups ----------------===//

#include "passes/schedule/Sweep.h"

#include "passes/support/Bits.h"

using namespace mlir;
using namespace ingot;

Divider::Divider(Val extent, bool isNarrow) : divisor(maximum(extent, 1)) {
  Emitter &e = extent.getEmitter();
  int width = isNarrow ? 32 : 64;
  Type twice = e.getIntegerType(2 * width);
  Val wide = divisor.to(twice);
  Val bits = countIndexBits(extent);
  Val excess = ((1 << bits.to(twice)) - wide) << width;
  multiplier =
      (e.make<arith::DivUIOp>(excess, wide) + 1).to(e.getIntegerType(width));
  shift = bits.to(multiplier.getType());
}

std::pair<Val, Val> Divider::divide(Val index) const {
  Emitter &e = index.getEmitter();
  auto [n, m] = Term::unify(index.to(multiplier.getType()), multiplier);
  Val high = e(arith::MulUIExtendedOp::create(e, n.get(), m.get()).getHigh());
  Val quotient = ((high + n) >> shift).to(e.getIndexType());
  return {quotient, index - quotient * divisor};
}

Sweep::Sweep(Emitter &e, ArrayRef<Val> extents, unsigned lanes, bool isByRows,
             bool isNarrow)
    : rank(extents.size()), lanes(lanes),
      isByRows(isByRows && !extents.empty()) {
  Vals radices(extents);
  length = this->isByRows ? extents.back() : multiplyAll(e, extents);
  groupCount = ceilDiv(length, this->lanes);
  if (this->isByRows) {
    radices.back() = groupCount;
    groupCount = multiplyAll(e, radices);
  }
  for (size_t axis = 1; axis < rank; ++axis)
    dividers.emplace_back(radices[axis], isNarrow);
}

Vals Sweep::delinearize(Val position) const {
  Vals point(rank);
  for (size_t axis = rank; axis-- > 1;)
    std::tie(position, point[axis]) = dividers[axis - 1].divide(position);
  if (rank != 0)
    point[0] = position;
  return point;
}

Sweep::Group Sweep::locate(Val number) const {
  if (!isByRows)
    return {{}, number * lanes, length};
  Vals row = delinearize(number);
  Val first = row.pop_back_val() * lanes;
  return {row, first, length};
}

Vals Sweep::getPoint(const Group &group, Val position) const {
  if (!isByRows)
    return delinearize(position);
  Vals point = group.row;
  point.push_back(position);
  return point;
}
