//===- Rooms.cpp - Where a crowd keeps a point's arrays -------------------===//

#include "passes/crowd/Rooms.h"

#include "dialects/array/Elements.h"
#include "passes/analysis/Lifetimes.h"
#include "passes/support/Threads.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include <map>

using namespace mlir;
using ingot::fuse::MapOp;

namespace ingot::crowd {

constexpr int64_t MostCopiedElements = 64;
/// Of each thread's stack, which the rest of the code needs too.
constexpr int64_t MostPrivateBytes = 2048;

namespace {
struct Life {
  memref::AllocOp alloc;
  size_t first = SIZE_MAX, last = 0;
  bool isOwned = true, isWrittenByTask = false;
};
} // namespace

static Life findLife(memref::AllocOp alloc, MapOp root,
                     const Lifetimes &lifetimes) {
  auto [first, last] = lifetimes.find(alloc);
  Life life{alloc, first, last};
  for (Operation *user : alloc->getUsers()) {
    Access access{user};
    std::optional<Task> task = Task::find(user, root);
    life.isOwned &=
        task && task->owns(access) && !isa<memref::AtomicRMWOp>(user);
    life.isWrittenByTask |= task && access.writes();
  }
  return life;
}

/// The elements of one copy of a room that is not global.
static int64_t countElements(const Room &room, int64_t threads) {
  int64_t count =
      std::max<int64_t>(multiplyConstants(room.sizes).value_or(0), 1);
  if (room.home == Home::Registers)
    return llvm::divideCeilSigned(count, threads);
  // The copies of a warp's teams start in different banks.
  return room.home == Home::Copied || threads >= WarpSize
             ? count
             : static_cast<int64_t>(llvm::alignTo(count, 2 * threads, threads));
}

static Val emitCount(Emitter &e, const Room &room) {
  return multiplyAll(e, llvm::map_to_vector(room.sizes, [&](OpFoldResult size) {
                       return maximum(e.index(size), 0);
                     }));
}

Rooms::Rooms(MapOp root, int64_t threads, std::optional<int64_t> sharedBytes)
    : threads(threads) {
  Lifetimes lifetimes(
      root, [](Operation *op) { return Task::match(op).has_value(); });
  SmallVector<Life> lives;
  root.walk([&](memref::AllocOp alloc) {
    if (!Task::find(alloc, root))
      lives.push_back(findLife(alloc, root, lifetimes));
  });
  llvm::sort(lives, [&](const Life &a, const Life &b) {
    return std::pair(a.first, lifetimes.getStep(a.alloc)) <
           std::pair(b.first, lifetimes.getStep(b.alloc));
  });

  int64_t privateBytes = 0;
  for (Life &life : lives) {
    Room wanted{Home::Global, life.alloc.getType().getElementType(),
                life.alloc.getMixedSizes()};
    int64_t count = multiplyConstants(wanted.sizes).value_or(INT64_MAX);
    if (!life.isWrittenByTask && count <= MostCopiedElements)
      wanted.home = Home::Copied;
    else if (sharedBytes && life.isOwned &&
             count <= MostUnrolledPoints * threads)
      wanted.home = Home::Registers;
    auto findFree = [&] {
      return llvm::find_if(rooms, [&](const Room &room) {
        return room.home == wanted.home && room.element == wanted.element &&
               room.lastUse < life.first &&
               isEqualConstantIntOrValueArray(room.sizes, wanted.sizes);
      });
    };
    if (wanted.isPrivate() && findFree() == rooms.end()) {
      privateBytes +=
          countElements(wanted, threads) * getElementBytes(wanted.element);
      if (privateBytes > MostPrivateBytes)
        wanted.home = Home::Global;
    }
    auto room = findFree();
    if (room == rooms.end())
      room = rooms.insert(room, wanted);
    room->lastUse = life.last;
    tenants[life.alloc] = &*room;
  }

  // The smallest go first, so that the most of them fit. Shared memory has no
  // type that is narrower than a word.
  int64_t left = sharedBytes.value_or(0) / countGangsInBlock(threads);
  std::multimap<int64_t, Room *> candidates;
  for (Room &room : rooms)
    if (room.home == Home::Global && getElementBytes(room.element) >= 4 &&
        multiplyConstants(room.sizes).value_or(INT64_MAX) < left)
      candidates.emplace(countElements(room, threads) *
                                 getElementBytes(room.element) +
                             GpuVectorBytes,
                         &room);

  for (auto [bytes, room] : candidates) {
    left -= bytes;
    if (left >= 0)
      room->home = Home::Shared;
  }
}

Val Rooms::countGlobalBytes(Emitter &host) const {
  Val total;
  for (const Room &room : rooms)
    if (room.home == Home::Global) {
      Val bytes = emitCount(host, room) * getElementBytes(room.element);
      total = total.isNull() ? bytes : total + bytes;
    }
  return total;
}

void Rooms::build(Emitter &host, Val slots, const Gang &gang) {
  Emitter &e = gang.getEmitter();
  for (Room &room : rooms) {
    room.start = e.index(0);
    if (room.home == Home::Global) {
      Val count = emitCount(host, room);
      room.memory = memref::AllocOp::create(
          host, MemRefType::get({ShapedType::kDynamic}, room.element),
          ValueRange((count * host(slots)).get()));
      room.start = gang.getSlot() * e(count);
    } else if (room.home == Home::Shared) {
      int64_t count = countElements(room, threads);
      room.memory =
          allocateShared(e, count * countGangsInBlock(threads), room.element);
      room.start = gang.getPlace() * count;
    } else {
      room.memory = memref::AllocaOp::create(
          e, MemRefType::get({countElements(room, threads)}, room.element));
    }
  }
}

void Rooms::moveIn(Operation *body,
                   function_ref<ValueRange(Operation *)> owned) {
  for (Access access : findAccesses(body)) {
    const Room *room = find(access.getBuffer());
    if (!room)
      continue;
    Emitter e(access.op->getLoc(), access.op);
    Val address;
    if (ValueRange own = owned(access.op); !own.empty())
      address = e(own[room->home == Home::Registers ? 1 : 0]);
    else
      address = array::linearize(
          e, e.wrap(access.getIndices()),
          llvm::map_to_vector(
              room->sizes, [&](OpFoldResult size) { return e.index(size); }));
    access.redirect(room->memory, (address + e(room->start)).get());
  }
  for (Value buffer : llvm::make_first_range(tenants))
    buffer.getDefiningOp()->erase();
  tenants.clear();
}

} // namespace ingot::crowd
