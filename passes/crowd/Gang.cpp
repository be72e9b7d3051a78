//===- Gang.cpp - The threads that share one point of a map ---------------===//

#include "passes/crowd/Gang.h"

#include "dialects/fuse/FuseOps.h"
#include "passes/support/Threads.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include <bit>

using namespace mlir;

namespace ingot::crowd {

/// Each counter has a cache line of its own.
constexpr int64_t CounterSpacing = 32;

Vals agreeInWarp(ArrayRef<Val> values, const Monoid &monoid) {
  // Which of two zeros or NaNs wins may depend on their order, and the threads
  // must not come to take different branches.
  return shuffle(reduceInWarp(values, monoid), gpu::ShuffleMode::IDX,
                 values.front().getEmitter().index(0));
}

static fuse::SeatOp takeSeat(Emitter &e) {
  return fuse::SeatOp::create(e, e.getIndexType(), e.getIndexType());
}

Gang::Gang(Emitter &e, int64_t threads, Val block, Val slots)
    : e(e), threads(threads), top(e.getBlock()),
      thread(e(takeSeat(e).getThread())), place(e.index(0)), rank(e.index(0)),
      blocks(e.index(1)), slot(block), slots(e(slots)) {
  if (threads >= WarpSize)
    return;
  place = thread >> int64_t{llvm::Log2_64(threads)};
  thread = thread & (threads - 1);
  slot = block * countGangsInBlock(threads) + place;
}

Gang::Gang(Emitter &e, int64_t threads, Val block, Emitter &host, Val slots,
           Val wanted, Value counters)
    : e(e), host(&host), threads(threads), top(e.getBlock()), place(e.index(0)),
      mostBlocks(host(slots) * host(wanted)), counters(counters) {
  fuse::SeatOp seat = takeSeat(e);
  thread = e(seat.getThread());
  blocks = minimum(e(wanted), e(seat.getBlocks()));
  rank = block % blocks;
  slot = block / blocks;
  this->slots = e(seat.getBlocks()) / blocks;
}

static Value allocateWords(Emitter &host, Val count) {
  return memref::AllocOp::create(
      host, MemRefType::get({ShapedType::kDynamic}, host.getI32Type()),
      ValueRange(count.get()));
}

Value Gang::makeCounters(Emitter &host, Val slots) {
  Val count = slots * CounterSpacing;
  Value counters = allocateWords(host, count);
  fuse::emitMap(host, count.get(), {}, {}, [&](ArrayRef<Val> index) {
    memref::StoreOp::create(host, host.integer(host.getI32Type(), 0).get(),
                            counters, index[0].get());
    return Vals();
  }).setAbout("the counters at which the blocks of the next launch meet");
  return counters;
}

Val Gang::getWarp() const {
  return thread >> std::countr_zero(unsigned{WarpSize});
}

Val Gang::getMask() const {
  Type i32 = e.getI32Type();
  return e.integer(i32, (1 << threads) - 1) << (place * threads).to(i32);
}

/// As `agreeInWarp`. The warp's other gangs may be elsewhere, and `gpu.shuffle`
/// cannot leave them out.
Vals Gang::agreeInLanes(ArrayRef<Val> values, const Monoid &monoid) {
  Type i32 = e.getI32Type();
  auto exchange = [&](ArrayRef<Val> own, NVVM::ShflKind kind, Val operand) {
    Vals words = toWords(own);
    for (Val &word : words)
      word =
          e.make<NVVM::ShflOp>(i32, getMask(), word, operand.to(i32),
                               e.integer(i32, WarpSize - 1), kind, UnitAttr());
    return fromWords(words, own);
  };
  Vals total(values);
  for (int64_t offset = 1; offset < threads; offset *= 2)
    total = monoid.combine(
        total, exchange(total, NVVM::ShflKind::bfly, e.index(offset)));
  return exchange(total, NVVM::ShflKind::idx, place * threads);
}

void Gang::wait() {
  Type i32 = e.getI32Type();
  if (threads < WarpSize) {
    NVVM::SyncWarpOp::create(e, getMask().get());
    return;
  }
  if (!spansBlocks()) {
    gpu::BarrierOp::create(e);
    return;
  }
  Val rest = e.integer(i32, INT32_MIN) - (blocks - 1).to(i32);
  fuse::MeetOp::create(e, counters, (slot * CounterSpacing).get(),
                       select(equal(rank, 0), rest, 1).get());
}

static void post(Emitter &e, ArrayRef<Val> words, Value board, Val place) {
  for (auto [number, word] : llvm::enumerate(words))
    memref::StoreOp::create(
        e, word.get(), board,
        (place * std::ssize(words) + static_cast<int64_t>(number)).get());
}

static Vals collect(Emitter &e, ArrayRef<Val> models, int64_t count,
                    Value board, Val place) {
  Vals words;
  for (int64_t number = 0; number < count; ++number)
    words.push_back(e.load(board, {place * count + number}));
  return fromWords(words, models);
}

Vals Gang::reduceInBlock(ArrayRef<Val> values, const Monoid &monoid) {
  Vals total = agreeInWarp(values, monoid);
  int64_t warps = threads / WarpSize;
  if (warps == 1)
    return total;
  Vals words = toWords(total);
  Value board;
  {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(top);
    board = allocateShared(e, warps * std::ssize(words), e.getI32Type());
  }
  e.ifThen(equal(thread & (WarpSize - 1), 0),
           [&] { post(e, words, board, getWarp()); });
  gpu::BarrierOp::create(e);
  SmallVector<Vals> totals;
  for (int64_t warp = 0; warp < warps; ++warp)
    totals.push_back(
        collect(e, total, std::ssize(words), board, e.index(warp)));
  return monoid.combineAll(totals);
}

Vals Gang::allReduce(ArrayRef<Val> values, const Monoid &monoid) {
  if (threads < WarpSize)
    return agreeInLanes(values, monoid);
  Vals total = reduceInBlock(values, monoid);
  if (!spansBlocks())
    return total;
  Vals words = toWords(total);
  Value board = allocateWords(*host, mostBlocks * std::ssize(words));
  Val first = slot * blocks;
  e.ifThen(equal(thread, 0), [&] { post(e, words, board, first + rank); });
  wait();
  return reduceInBlock(
      e.forRange(thread, blocks, e.index(threads), monoid.identities,
                 [&](Val poster, ArrayRef<Val> sofar) {
                   return monoid.combine(sofar,
                                         collect(e, total, std::ssize(words),
                                                 board, first + poster));
                 }),
      monoid);
}

} // namespace ingot::crowd
