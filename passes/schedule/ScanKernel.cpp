//===- ScanKernel.cpp - Running sums along rows ---------------------------===//
//
// A team goes along its row in rounds, a group to each member. A result is what
// earlier rounds carried, plus the groups of earlier members, plus the lanes up
// to its own. The split form first sums each part, and then starts each with
// the sum of those before it. That reads the terms twice, where looking back at
// running blocks would not, but it adds in the same order on every run.
//
//===----------------------------------------------------------------------===//

#include "passes/schedule/RowLoops.h"

using namespace mlir;
using namespace ingot;
using fuse::ScanOp;

namespace {

class ScanKernel final : public RowLoops {
public:
  ScanKernel(const Job &job, Orientation orientation, unsigned lanes,
             bool isSplit);

  Steps emitLaunches(StringRef symbol) override;

private:
  Monoid getMonoid(ArrayRef<ScanOp> some, unsigned width) const;
  /// Enters a group, and emits its term for each scan.
  std::pair<Place, Vals> emitTerms(const Row &row, Val number);
  Vals sumOverTeam(Vals sums);
  void sumPart(const Row &row);
  void scanPart(const Row &row);
  /// Turns `term` into the running results of a round, and returns the next
  /// carry.
  Val scanRound(ScanOp scan, Val &term, Val carry);

  SmallVector<ScanOp> scans;
};

} // namespace

ScanKernel::ScanKernel(const Job &job, Orientation orientation, unsigned lanes,
                       bool isSplit)
    : RowLoops(job, orientation, lanes, isSplit),
      scans(map.getBody().getOps<ScanOp>()) {}

Monoid ScanKernel::getMonoid(ArrayRef<ScanOp> some, unsigned width) const {
  Monoid monoid;
  SmallVector<bool> areSums;
  for (ScanOp scan : some) {
    areSums.push_back(scan.getKind() == array::Reduction::Sum);
    // Only -0 leaves every float as it is.
    Val identity = areSums.back() ? -e.integer(scan.getType(), 0)
                                  : e.integer(scan.getType(), 1);
    monoid.identities.push_back(joinLanes(Vals(width, identity)));
  }
  monoid.combine = [areSums](ArrayRef<Val> a, ArrayRef<Val> b) {
    Vals combined;
    for (auto [isSum, left, right] : llvm::zip_equal(areSums, a, b))
      combined.push_back(isSum ? left + right : left * right);
    return combined;
  };
  return monoid;
}

std::pair<RowVariant::Place, Vals> ScanKernel::emitTerms(const Row &row,
                                                         Val number) {
  Place place = enter(columns->axes, locate(*columns, number), &row.place);
  auto values = llvm::map_to_vector(
      scans, [](ScanOp scan) -> Value { return scan.getTerm(); });
  place.widener.emitInputs(map.op, values);
  Vals terms = place.widener.getWide(values);
  if (!place.mask.isNull())
    terms = selectEach(place.mask, terms, getMonoid(scans, 1).identities);
  return {std::move(place), terms};
}

Vals ScanKernel::sumOverTeam(Vals sums) {
  if (team)
    for (auto [scan, sum] : llvm::zip_equal(scans, sums))
      sum = team->allReduce(sum, getMonoid(scan, rows->lanes))[0];
  return sums;
}

void ScanKernel::sumPart(const Row &row) {
  Monoid monoid = getMonoid(scans, std::max(rows->lanes, columns->lanes));
  auto [begin, end] = getPartRange(*columns);
  Vals sums = accumulate(monoid, begin, end, [&](Val number) {
    return emitTerms(row, number).second;
  });
  storePartials(
      row, 0,
      sumOverTeam(columns->lanes == 1 ? sums : combineLanes(sums, monoid)));
}

Val ScanKernel::scanRound(ScanOp scan, Val &term, Val carry) {
  Monoid monoid = getMonoid(scan, rows->lanes);
  auto combine = [&](Val a, Val b) { return monoid.combine(a, b)[0]; };
  Vals running = columns->lanes == 1 ? Vals{term} : splitLanes(term);
  for (size_t lane = 1; lane < running.size(); ++lane)
    running[lane] = combine(running[lane - 1], running[lane]);

  Val total = running.back();
  Val before = carry;
  if (team) {
    Vals sums = team->scan(total, monoid);
    total = sums[0];
    before = combine(carry, sums[1]);
  }
  term = combine(before, joinLanes(running));
  return combine(carry, total);
}

void ScanKernel::scanPart(const Row &row) {
  Monoid monoid = getMonoid(scans, rows->lanes);
  // The earlier parts stay out of the carry, whose rounding they would coarsen.
  Vals earlier =
      isSplit ? sumOverTeam(loadPartials(row, 0, monoid, part)) : Vals();
  auto [begin, end] = getPartRange(*columns);
  e.forRange(begin, end, teamSize, monoid.identities,
             [&](Val round, ArrayRef<Val> carries) {
               // A member past the end repeats the last group, since all must
               // meet at the barriers. No one uses what comes after it.
               Val number = round + member;
               auto [place, terms] = emitTerms(row, minimum(number, end - 1));
               Vals next;
               for (auto [scan, term, carry] :
                    llvm::zip_equal(scans, terms, carries))
                 next.push_back(scanRound(scan, term, carry));
               if (isSplit)
                 terms = monoid.combine(earlier, terms);
               for (auto [scan, term] : llvm::zip_equal(scans, terms))
                 place.widener.bind(scan.getResult(), term);
               e.ifThen(row.isActive & (number < end),
                        [&] { place.widener.emit(map.getBody(), {}); });
               return next;
             });
}

Variant::Steps ScanKernel::emitLaunches(StringRef symbol) {
  if (isSplit) {
    int64_t words = 0;
    for (ScanOp scan : scans)
      words += countWords(scan.getType());
    requestPartials(words);
  }
  return {launchRows(symbol, isSplit ? 2 : 1, /*endsInParts=*/true,
                     [&](Row &row, size_t phase) {
                       if (isSplit && phase == 0)
                         sumPart(row);
                       else
                         scanPart(row);
                     })};
}

std::unique_ptr<Variant> ingot::makeScanKernel(const Job &job,
                                               Orientation orientation,
                                               unsigned lanes, bool isSplit) {
  return std::make_unique<ScanKernel>(job, orientation, lanes, isSplit);
}
