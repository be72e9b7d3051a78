//===- TileSorter.cpp - A block that sorts a tile by a digit --------------===//

#include "passes/schedule/TileSorter.h"

#include "passes/support/Bits.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;
using fuse::DigitCount;

constexpr int WarpCount = TileSorter::BlockSize / WarpSize;

TileSorter::TileSorter(Crew &crew, Val size)
    : e(crew.getEmitter()), crew(crew), size(size), warp(crew.getMember() >> 5),
      lane(crew.getMember() & (WarpSize - 1)),
      first(warp * (WarpSize * Turns) + lane),
      counters(e, int64_t{WarpCount} * DigitCount, e.getI32Type()),
      passage(e, fuse::TileLength, e.getI32Type()) {}

/// The threads of the warp whose digits agree with this one in the four bits
/// from `low` on.
static Val findPeers(Val digit, int low, Val lane) {
  // Each thread finds those that have the bits of its lane, and not of its
  // digit, since the masks for that are the same in every turn.
  Val owners = digit.getEmitter().integer(digit.getType(), -1);
  for (int bit = 0; bit < 4; ++bit)
    owners = owners & (ballot(equal(digit & (1 << (low + bit)), 0)) ^
                       -((lane >> bit) & 1));
  return shuffle(owners, gpu::ShuffleMode::IDX, (digit >> low) & 15)[0];
}

Val TileSorter::rankInWarp(Val digit, Val isInTile) {
  Val peers = ballot(isInTile);
  for (int low = 0; low < fuse::DigitBits; low += 4)
    peers = peers & findPeers(digit, low, lane);
  Val leader = (WarpSize - 1) - e.make<math::CountLeadingZerosOp>(peers | 1);
  Val counted = e.ifElse(
      isInTile & equal(lane, leader),
      [&] {
        return Vals{crew.add(counters, getCounter(digit), countOnes(peers))};
      },
      [&] { return Vals{crew.number(0)}; })[0];
  return shuffle(counted, gpu::ShuffleMode::IDX, leader)[0] +
         countOnes(peers & ((1 << lane) - 1));
}

Val TileSorter::sumCounters() {
  Vals own = llvm::map_to_vector(llvm::seq(WarpCount), [&](int other) {
    return crew.getMember() + other * DigitCount;
  });
  Vals counts =
      llvm::map_to_vector(own, [&](Val counter) { return counters[counter]; });
  Val start = crew.sumUp(addAll(counts)).second;
  Val place = start;
  for (auto [counter, count] : llvm::zip_equal(own, counts)) {
    counters.set(counter, place);
    place = place + count;
  }
  return start;
}

void TileSorter::move(MutableArrayRef<Vals> items, ArrayRef<Val> places) {
  auto words = llvm::map_to_vector(items, toWords);
  for (size_t word = 0; word < words.front().size(); ++word) {
    if (word > 0)
      crew.meet();
    for (auto [place, own] : llvm::zip_equal(places, words))
      passage.set(place, own[word]);
    crew.meet();
    for (int turn = 0; turn < Turns; ++turn)
      words[turn][word] = passage[getPlace(turn)];
  }
  for (auto [item, own] : llvm::zip_equal(items, words))
    item = fromWords(own, item);
}

Val TileSorter::sort(MutableArrayRef<Vals> items, GetDigit getDigit) {
  for (int other = 0; other < WarpCount; ++other)
    counters.set(crew.getMember() + other * DigitCount, crew.number(0));
  crew.meet();
  // A ballot shows the assembler that a warp does not part here.
  Vals places = e.ifElse(
      notEqual(ballot(first < size), 0),
      [&] {
        return llvm::map_to_vector(llvm::seq(Turns), [&](int turn) {
          return rankInWarp(getDigit(items[turn]), getPlace(turn) < size);
        });
      },
      [&] { return Vals(Turns, crew.number(0)); });
  crew.meet();
  Val start = sumCounters();
  crew.meet();
  // What is past the end stays there, so that the moves need no branch.
  for (int turn = 0; turn < Turns; ++turn)
    places[turn] =
        select(getPlace(turn) < size,
               counters[getCounter(getDigit(items[turn]))] + places[turn],
               getPlace(turn));
  move(items, places);
  return start;
}
