//===- Variants.h - The ways to run a map, and when each applies ----------===//

#ifndef INGOT_PASSES_SCHEDULE_VARIANTS_H
#define INGOT_PASSES_SCHEDULE_VARIANTS_H

#include "passes/schedule/Sweep.h"
#include "passes/schedule/Widen.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

/// What a schedule knows of the hardware.
struct Machine {
  /// Whether a block has many threads, as on a GPU. Otherwise it has one, which
  /// has a vector unit.
  bool hasThreads;
  unsigned vectorBits;
  /// The most that one block can have.
  int64_t sharedBytes;
};

/// What the variants of one map are emitted from.
struct Job {
  Emitter &e;
  const FlatMap &map;
  Machine machine;
};

/// A way to run a map.
class Variant : protected Job {
public:
  struct Summary {
    std::string name;
    /// `emitGuard` in words.
    std::string guard;
    /// How many points or terms a thread does at once.
    unsigned lanes;
    /// Whether indices have 32 bits, which makes dividing them far cheaper.
    bool isNarrow = false;
  };
  /// Each is a `gpu.module`, or a call to a library.
  using Steps = llvm::SmallVector<mlir::Operation *, 1>;

  explicit Variant(const Job &job) : Job(job) {}
  virtual ~Variant() = default;

  virtual Summary summarize() const = 0;
  /// Host code that tells whether to use this variant for the arguments.
  virtual Val emitGuard() = 0;
  /// Host code that launches it.
  virtual Steps emitLaunches(llvm::StringRef symbol) = 0;
};

using Variants = llvm::SmallVector<std::unique_ptr<Variant>>;

/// The variants worth having, best first. The last is right for any arguments.
/// `onePass`, if set, is `map` after `takeMomentsInOnePass`.
Variants chooseVariants(Emitter &e, const FlatMap &map, const FlatMap *onePass,
                        Machine machine);

//===----------------------------------------------------------------------===//
// The families, each of which has a file that explains it
//===----------------------------------------------------------------------===//

/// How the points that a thread does at once lie in memory.
enum class PointLayout : uint8_t {
  /// They are consecutive in row-major order, and so are their elements in the
  /// arrays that have the space's shape.
  Contiguous,
  /// They lie in one row, and their elements are adjacent.
  Rows,
  /// Every element has an address of its own.
  Strided
};
bool isVectorAccess(const FlatMap &map, const LinearAccess &access,
                    PointLayout layout);
std::unique_ptr<Variant> makePointKernel(const Job &job, PointLayout layout,
                                         unsigned lanes, bool isNarrow);

/// Emits a GPU thread's part of `lanes * blockSize` points from `first` on.
void emitInterleaved(const Job &job, const Sweep &sweep, Val first,
                     unsigned lanes, int32_t blockSize,
                     const Locator &locate = {});

/// For a GPU, if `findRefilledLoop` finds one in the body.
std::unique_ptr<Variant> makeRefillKernel(const Job &job);

/// For a map that has `threads`.
std::unique_ptr<Variant> makeBlockKernel(const Job &job);

/// The buffers that the points of `map` add into.
llvm::SmallVector<mlir::Value> findHistograms(const FlatMap &map);
std::unique_ptr<Variant> makeHistogramKernel(const Job &job, unsigned lanes);
std::unique_ptr<Variant> makeSlabKernel(const Job &job, const Slabs &slabs,
                                        unsigned lanes);
std::unique_ptr<Variant> makeOwnedKernel(const Job &job, const Slabs &slabs);
/// For a CPU. Null if the map adds into nothing that could be copied.
std::unique_ptr<Variant> makeCopiesKernel(const Job &job);

/// Whether `op` is a load that runs down the rows, along `axis`.
bool isTransposedLoad(mlir::Operation *op, const LinearAccess &access,
                      size_t axis);
/// Launches a block for each square of `side` along `axis` and the last one.
/// `body` takes its first point.
mlir::Operation *launchTiles(const Job &job, llvm::StringRef symbol,
                             size_t axis, int64_t side, int32_t blockSize,
                             llvm::function_ref<void(const Vals &corner)> body);
std::unique_ptr<Variant> makeCpuTileKernel(const Job &job, size_t axis,
                                           unsigned lanes);
std::unique_ptr<Variant> makeTileKernel(const Job &job, size_t axis,
                                        unsigned lanes);

/// Which way a vector, and the threads of a warp, lie in a reduction.
enum class Orientation : uint8_t {
  /// Along the terms of one row.
  Across,
  /// Over adjacent rows.
  Down,
  /// As the strides suggest at run time, with no vectors.
  Either
};
bool isVectorAccess(const FlatMap &map, const LinearAccess &access,
                    Orientation orientation);
std::unique_ptr<Variant> makeReduceKernel(const Job &job,
                                          Orientation orientation,
                                          unsigned lanes, bool isSplit);
std::unique_ptr<Variant> makeScanKernel(const Job &job, Orientation orientation,
                                        unsigned lanes, bool isSplit);

/// Whether all passes over a row, and its points, have one shape and no loop.
bool canBeResident(const FlatMap &map);
std::unique_ptr<Variant> makeResidentKernel(const Job &job, unsigned lanes);
/// If `isLight`, it is for the shortest rows, and a thread takes fewer
/// elements.
std::unique_ptr<Variant> makePackedKernel(const Job &job, bool isLight);

/// For a map whose body has a `fuse.locate`.
std::unique_ptr<Variant> makeEntryKernel(const Job &job, bool isNarrow);
/// For one that has a `fuse.reduce_line`.
std::unique_ptr<Variant> makeStreamKernel(const Job &job, bool isNarrow);
std::unique_ptr<Variant> makeWalkKernel(const Job &job, unsigned lanes,
                                        bool isMasked = false);

/// For one that has a `fuse.multiply_row`.
std::unique_ptr<Variant> makeBinnedKernel(const Job &job);

/// For one that has a sorting op.
std::unique_ptr<Variant> makeSortingKernel(const Job &job);

/// Null unless the reductions of the map are all products of matrices. To be
/// split, they must have `fuse::TolerantAttr`.
std::unique_ptr<Variant> makeProductKernel(const Job &job, bool isSplit);

} // namespace ingot

#endif // INGOT_PASSES_SCHEDULE_VARIANTS_H
