//===- Crew.h - All the threads of a block, on one task -------------------===//

#ifndef INGOT_PASSES_SCHEDULE_CREW_H
#define INGOT_PASSES_SCHEDULE_CREW_H

#include "passes/support/Warp.h"

namespace ingot {

class Crew;

/// An array in a block's shared memory. Indices are `i32`s.
class SharedArray {
public:
  SharedArray() = default;
  SharedArray(Emitter &e, int64_t size, mlir::Type element);

  Val operator[](Val index) const;
  void set(Val index, Val value) const;
  mlir::Value get() const { return buffer; }
  /// Sets the first `count`, rounded up to a multiple of four. For all of
  /// `crew`.
  void fill(const Crew &crew, Val count, Val value) const;

private:
  Val buffer;
};

/// Unlike a `Team`, it has a size that the compiler knows, so its steps unroll.
/// On a CPU a crew is one thread, and needs no barriers or atomics. Its counts
/// and indices are `i32`s. All its threads must make the calls that are marked
/// so.
class Crew {
public:
  Crew(Emitter &e, int32_t size);

  Emitter &getEmitter() const { return e; }
  int32_t getSize() const { return size; }
  Val getMember() const { return member; }
  Val number(int64_t value) const { return e.integer(e.getI32Type(), value); }

  void onFirst(llvm::function_ref<void()> body) const;
  /// This thread's share of the indices below `count`.
  void forShare(Val count, llvm::function_ref<void(Val)> body) const;
  /// Atomically adds to an integer, and returns what it held.
  Val add(const SharedArray &array, Val index, Val value) const;
  /// Atomically replaces an integer with what `change` makes of it, and returns
  /// what it held.
  Val update(const SharedArray &array, Val index,
             llvm::function_ref<Val(Val)> change) const;
  void merge(mlir::arith::AtomicRMWKind kind, const SharedArray &array,
             Val index, Val value) const;

  // For all its threads.
  void meet() const;
  Val allReduce(Val value, const Monoid &monoid);
  /// The sum of all the threads' counts, and that of the earlier ones'.
  std::pair<Val, Val> sumUp(Val count);
  /// Sorts the first `count` of `keys`, which has room for `capacity`, in
  /// registers. It meets as `sort` does.
  void sortKeys(const SharedArray &keys, Val count, int64_t capacity);
  /// Sorts `count` items by their first `keyCount` arrays. The crew must have
  /// met since they changed. It meets again at the end.
  void sort(llvm::ArrayRef<SharedArray> arrays, size_t keyCount, Val count);

private:
  /// The `value` that the first thread of each warp has, in the lane of that
  /// number.
  Val gatherWarps(Val value, Val otherwise);
  void sortInRegisters(const SharedArray &keys, Val count, int each);

  Emitter &e;
  int32_t size;
  Val member;
  /// A word or two for each warp.
  SharedArray posts;
};

/// Whether the keys `a` come before the keys `b`.
Val precedes(llvm::ArrayRef<Val> a, llvm::ArrayRef<Val> b);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_CREW_H
