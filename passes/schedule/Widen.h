//===- Widen.h - Running scalar code in the lanes of a vector -------------===//

#ifndef INGOT_PASSES_SCHEDULE_WIDEN_H
#define INGOT_PASSES_SCHEDULE_WIDEN_H

#include "passes/schedule/Accesses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {

/// What a schedule knows of where an access goes.
struct Address {
  /// For `access` at `index`, if its lanes are adjacent.
  static Address of(const LinearAccess &access, llvm::ArrayRef<Val> index) {
    return {access.getAddress(index), access.jumps};
  }

  /// If set, the lanes touch adjacent elements from here, after the jumps.
  Val start;
  llvm::ArrayRef<Jump> jumps;
  /// If set, it takes the place of the access's own.
  mlir::Value buffer;
  /// If set, it makes an atomic addition instead, for each lane.
  std::function<void(Val term, Val index)> add;
  /// Whether a load's elements are not needed again, and so not worth caching.
  bool isReadOnce = false;
};
using Locator = std::function<Address(mlir::Operation *)>;

/// The ops that have been emitted, so that a later pass over the
/// same elements reads and computes nothing twice.
class Memo {
public:
  /// Where the result of `op`, or of any like it, on `operands` is kept.
  mlir::Value &lookUp(mlir::Operation *op,
                      llvm::ArrayRef<mlir::Value> operands);

private:
  struct Entry {
    mlir::Operation *op;
    llvm::SmallVector<mlir::Value, 3> operands;
    mlir::Value result;
  };
  /// By the last operand.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Entry, 1>> entries;
};

struct WidenOptions {
  /// With 1, code is just copied.
  unsigned lanes = 1;
  /// The lanes that run, of which there is at least one. Null means all.
  Val mask;
  Locator locate;
  /// Whether adjacent lanes are aligned to their whole size.
  bool isAligned = false;
  Memo *memo = nullptr;
};

/// Whether `body` has only elementwise ops, accesses to flat buffers, checks,
/// `scf` ops, and the reductions and scans that a schedule takes
/// apart.
bool canWiden(mlir::Block &body);

/// Emits scalar ops once for all lanes. A value is a vector, or a scalar that
/// the lanes share; what depends on shared values alone stays scalar. Both
/// sides of a branch run under masks, and a loop runs until its last lane is
/// done.
class Widener {
public:
  /// Starts out knowing the values of `outer`, if there is one.
  Widener(Emitter &e, WidenOptions options, const Widener *outer = nullptr)
      : e(e), options(std::move(options)), mask(this->options.mask),
        mapping(outer ? outer->mapping : mlir::IRMapping()) {}

  void bind(mlir::ValueRange values, llvm::ArrayRef<Val> replacements) {
    for (auto [value, replacement] : llvm::zip(values, replacements))
      mapping.map(value, replacement.get());
  }
  /// Does nothing if the op's results are bound already.
  void emit(mlir::Operation &op);
  /// Emits an op ahead of its block, which then does without it.
  void emitEarly(mlir::Operation &op);
  /// Emits the ops of the body of `map` that `values` depend on.
  void emitInputs(fuse::MapOp map, mlir::ValueRange values);
  /// Returns the operands of the block's terminator, with a lane each.
  Vals emit(mlir::Block &block, llvm::ArrayRef<Val> arguments);
  Vals getWide(mlir::ValueRange values);

private:
  /// Emits `block` for only the running lanes at which `condition` holds.
  Vals emitIf(Val condition, mlir::Block &block, llvm::ArrayRef<Val> arguments);
  void emitAfresh(mlir::Operation &op);
  /// The buffer of `access`, and its start if that is known.
  Address locate(mlir::Operation *access, mlir::Value buffer);
  Vals widenElementwise(mlir::Operation *op);
  void widenAtomic(mlir::memref::AtomicRMWOp atomic);
  void widenCheck(fuse::CheckOp check);
  Vals widenLoad(mlir::memref::LoadOp load);
  void widenStore(mlir::memref::StoreOp store);
  Vals widenSide(Val condition, mlir::Block &block);
  Vals widenIf(mlir::scf::IfOp branch);
  Vals widenWhile(mlir::scf::WhileOp loop);
  Vals widenFor(mlir::scf::ForOp loop);

  mlir::VectorType getWideType(mlir::Type element) const {
    return mlir::VectorType::get(options.lanes, element);
  }
  bool isShared(mlir::Value value) const {
    return !llvm::isa<mlir::VectorType>(
        mapping.lookupOrDefault(value).getType());
  }
  Val getWide(mlir::Value value);
  Val getMask() {
    return mask.isNull() ? e.integer(getWideType(e.getI1Type()), 1) : mask;
  }
  llvm::MaybeAlign getAlignment(mlir::VectorType type) const;

  Emitter &e;
  WidenOptions options;
  Val mask;
  mlir::IRMapping mapping;
  llvm::SmallPtrSet<mlir::Operation *, 4> early;
  /// Under a condition, it may be that no lane runs.
  bool isConditional = false;
};

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_WIDEN_H
