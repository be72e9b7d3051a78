//===- Overlap.cpp - Whether strided arrays share memory ------------------===//
//
// Either question asks whether a sum of strides, each taken a bounded number of
// times, can reach a given distance. That is NP-hard in general, but for slices
// of one array a search from the largest stride down ends in a few steps.
//
//===----------------------------------------------------------------------===//

#include "runtime/Overlap.h"

#include "runtime/Layout.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ingot::rt {
namespace {

/// The values of `step[0] * x[0] + step[1] * x[1] + ...`, where each `x[i]` is
/// an integer from 0 to `count[i]`.
class StrideSum {
public:
  void add(int64_t step, int64_t count) {
    if (step != 0 && count > 0)
      terms[size++] = {step, count};
  }

  /// Whether a value may lie from `low` to `high`.
  bool mayReach(int64_t low, int64_t high) {
    simplify();
    return !fallsInGap(low, high) && search(size, low, high);
  }

private:
  struct Term {
    int64_t step;
    int64_t count;
    /// The largest value of the terms up to this one, and a divisor of all.
    int64_t reach;
    int64_t divisor;
  };

  void simplify();
  bool fallsInGap(int64_t low, int64_t high) const;
  bool search(size_t termCount, int64_t low, int64_t high);

  std::array<Term, size_t{2} * INGOT_MAX_RANK> terms;
  size_t size = 0;
  int64_t budget = 1 << 16;
};

} // namespace

void StrideSum::simplify() {
  std::ranges::sort(std::span(terms).first(size), {}, &Term::step);

  // A term that continues the one before without a gap merges into it, as the
  // axes of a contiguous array do.
  size_t kept = 0;
  for (Term term : std::span(terms).first(size)) {
    Term *last = kept ? &terms[kept - 1] : nullptr;
    if (last && term.step % last->step == 0 &&
        term.step / last->step <= last->count + 1)
      last->count += term.step / last->step * term.count;
    else
      terms[kept++] = term;
  }
  size = kept;

  int64_t reach = 0;
  int64_t divisor = 0;
  for (Term &term : std::span(terms).first(size)) {
    term.reach = reach += term.step * term.count;
    term.divisor = divisor = std::gcd(divisor, term.step);
  }
}

/// The larger terms land only on multiples of their common divisor, and the
/// smaller ones may not reach far enough from there. This settles at once that
/// different columns of a matrix are disjoint, whichever rows each one takes.
bool StrideSum::fallsInGap(int64_t low, int64_t high) const {
  int64_t divisor = 0;
  for (size_t split = size; split > 1; --split) {
    divisor = std::gcd(divisor, terms[split - 1].step);
    if (high - high % divisor + terms[split - 2].reach < low)
      return true;
  }
  return false;
}

bool StrideSum::search(size_t termCount, int64_t low, int64_t high) {
  if (high < 0)
    return false;
  if (low <= 0 || --budget < 0)
    return true;
  if (termCount == 0)
    return false;
  const Term &term = terms[termCount - 1];
  if (high - high % term.divisor < low)
    return false;

  int64_t smallerReach = term.reach - term.step * term.count;
  for (int64_t x = std::min(term.count, high / term.step);
       x >= 0 && x * term.step + smallerReach >= low; --x) {
    if (search(termCount - 1, low - x * term.step, high - x * term.step))
      return true;
  }
  return false;
}

/// The distance between neighbours along an axis, in elements. The stride of an
/// axis of extent 1 means nothing, and may be any number.
static int64_t getStep(const ingot_layout &dense, int32_t axis) {
  return dense.shape[axis] > 1 ? std::abs(dense.strides[axis]) : 0;
}

bool mayOverlap(const ingot_layout &first, const ingot_layout &second) {
  ByteRange firstRange = ByteRange::of(first);
  ByteRange secondRange = ByteRange::of(second);
  if (!firstRange.intersects(secondRange))
    return false;

  // Walk up from the lowest byte of one and down from the highest byte of the
  // other. The walks may also cover any bytes within the elements they end at.
  StrideSum walks;
  int64_t slack = 0;
  for (const ingot_layout *dense : {&first, &second}) {
    int64_t bytes = getElementBytes(dense->dtype);
    slack += bytes - 1;
    for (int32_t axis = 0; axis < dense->rank; ++axis)
      walks.add(getStep(*dense, axis) * bytes, dense->shape[axis] - 1);
  }
  auto distance = static_cast<int64_t>(secondRange.end - 1 - firstRange.begin);
  return walks.mayReach(distance - slack, distance);
}

bool mayOverlapItself(const ingot_layout &dense) {
  if (isRowMajor(dense))
    return false;

  // Two indices collide if their difference d has sum(step[i] * d[i]) = 0. Try
  // each axis as the first on which they differ, with d >= 1 there. On later
  // axes d has either sign, so shift it to start from 0.
  for (int32_t axis = 0; axis < dense.rank; ++axis) {
    if (dense.shape[axis] == 1)
      continue;
    StrideSum sum;
    sum.add(getStep(dense, axis), dense.shape[axis] - 2);
    int64_t target = -getStep(dense, axis);
    for (int32_t later = axis + 1; later < dense.rank; ++later) {
      sum.add(getStep(dense, later), 2 * (dense.shape[later] - 1));
      target += getStep(dense, later) * (dense.shape[later] - 1);
    }
    if (sum.mayReach(target, target))
      return true;
  }
  return false;
}

} // namespace ingot::rt
