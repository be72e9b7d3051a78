//===- Rooms.h - Where a crowd keeps a point's arrays ---------------------===//

#ifndef INGOT_PASSES_CROWD_ROOMS_H
#define INGOT_PASSES_CROWD_ROOMS_H

#include "passes/crowd/Gang.h"
#include "passes/crowd/Tasks.h"

#include "llvm/ADT/MapVector.h"

#include <list>

namespace ingot::crowd {

enum class Home : uint8_t {
  /// Each thread has a copy, as only the scalar code writes it.
  Copied,
  /// Each thread has just the elements that it owns.
  Registers,
  Shared,
  Global
};

/// Holds buffers of one shape and type whose lives do not overlap.
struct Room {
  bool isPrivate() const {
    return home == Home::Copied || home == Home::Registers;
  }

  Home home;
  mlir::Type element;
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  /// The last op that uses it, counted in the order of the text.
  size_t lastUse = 0;
  /// Set by `Rooms::build`. Its elements are those from `start` on.
  mlir::Value memory;
  Val start;
};

class Rooms {
public:
  /// For a team of `threads`. With no `sharedBytes` for a block, the crowd
  /// spans blocks.
  Rooms(fuse::MapOp root, int64_t threads, std::optional<int64_t> sharedBytes);

  /// Null unless the scalar code allocates `buffer`.
  const Room *find(mlir::Value buffer) const { return tenants.lookup(buffer); }
  /// The global memory that one point needs, or null.
  Val countGlobalBytes(Emitter &host) const;

  /// Allocates for `slots` points at once.
  void build(Emitter &host, Val slots, const Gang &gang);
  /// Moves the accesses in `body` to the rooms, and erases the buffers. `owned`
  /// gives, for one that its task owns, the point's number and its turn.
  void moveIn(mlir::Operation *body,
              llvm::function_ref<mlir::ValueRange(mlir::Operation *)> owned);

private:
  std::list<Room> rooms;
  llvm::MapVector<mlir::Value, Room *> tenants;
  int64_t threads;
};

} // namespace ingot::crowd

#endif // INGOT_PASSES_CROWD_ROOMS_H
