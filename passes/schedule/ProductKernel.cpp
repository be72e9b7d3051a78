//===- ProductKernel.cpp - Large products of matrices ---------------------===//
//
// A product is a sum of `a * b` in which some axis of the map, the rows, moves
// only `a`, and another only `b`. Fused, it reads both factors for every term,
// which for large matrices costs far more than fusion saves. So this variant
// takes the map apart again. It stores each factor that is not already a matrix
// in memory, multiplies the matrices, and then runs the rest of the map on the
// result. If the rest stores the result, the product goes straight there.
//
// A *split* product is for tensor cores, whose TF32 has 11 bits. Each factor is
// stored as a high and a low part, and there are three times the terms:
//
//   a b = [a.low, a.high, a.high] . [b.high, b.low, b.high]
//
// The cores truncate their sums, so the error is above that of f32.
//
//===----------------------------------------------------------------------===//

#include "dialects/host/HostOps.h"
#include "passes/schedule/Gemm.h"
#include "passes/schedule/Outline.h"
#include "passes/schedule/RowPlan.h"

#include "dialects/array/Elements.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ingot;
using fuse::ReduceOp;

/// A product that is smaller in any of these ways stays fused.
constexpr int64_t FewestTerms = 16;
constexpr int64_t ShortestSide = 4;
constexpr double SmallestMatrixWork = 0x1p15;
constexpr double SmallestWork = 0x1p21;
/// A split product with a shorter side spends more on splitting than it saves.
constexpr int64_t ShortestSplitSide = 256;
constexpr int64_t SplitParts = 3;
constexpr int32_t BlockSize = 256;
constexpr int64_t MatrixAlignment = 256;

namespace {

/// A value of the map that a matrix holds.
struct Operand {
  Value value;
  /// Those of the batch, then the row's and the column's.
  SmallVector<size_t> axes;
  /// The caller's array that may serve as the matrix, and whether it does.
  const LinearAccess *access = nullptr;
  Val isDirect;
  Matrix matrix;
};

struct Product {
  Operand left, right, result;
  /// The map's store of the result as it is, which the product may make itself.
  Operation *store = nullptr;
};

class ProductKernel final : public Variant {
public:
  ProductKernel(const Job &job, SmallVector<Product, 1> found, bool isSplit)
      : Variant(job), products(std::move(found)), isSplit(isSplit) {}

  Summary summarize() const override {
    if (isSplit)
      return {"tensor_product",
              "the matrices are large, and the GPU has fast TF32", 1};
    return {"product", "the matrices are large", 1};
  }
  Val emitGuard() override;
  Steps emitLaunches(StringRef symbol) override;

private:
  Val countBatches(const Operand &operand) const {
    return multiplyAll(e, map.getExtents(ArrayRef(operand.axes).drop_back(2)));
  }
  /// Chooses where each matrix is, and gets memory for those that need it.
  void place(ArrayRef<Operand *> operands);
  void describeDirect(Operand &operand);
  Gemm getGemm(const Product &product) const;
  /// Launches `body` at each point of `axes`, with that point's row-major
  /// position.
  Operation *launchPoints(const Twine &symbol, ArrayRef<size_t> axes,
                          function_ref<void(Widener &, Val)> body);
  void splitFactors(Product &product);
  Operation *pack(const Operand &factor, bool isLeft, const Twine &symbol);
  Operation *finish(const Twine &symbol);

  SmallVector<Product, 1> products;
  bool isSplit;
};

} // namespace

//===----------------------------------------------------------------------===//
// Finding products
//===----------------------------------------------------------------------===//

static bool isPlainSum(ReduceOp reduce) {
  Block &combine = reduce.getCombine().front();
  Type type = reduce.getType(0);
  return reduce.getNumResults() == 1 && reduce.getExtents().size() == 1 &&
         type.getIntOrFloatBitWidth() >= 32 && llvm::hasNItems(combine, 2) &&
         isa<arith::AddFOp, arith::AddIOp>(combine.front());
}

static std::optional<Product> matchProduct(const FlatMap &map,
                                           ReduceOp reduce) {
  Operation *term =
      reduce.getTerms().front().back().getOperand(0).getDefiningOp();
  if (!isPlainSum(reduce) ||
      !isa_and_present<arith::MulFOp, arith::MulIOp>(term))
    return std::nullopt;
  fuse::MapOp op = map.op;
  Value a = term->getOperand(0);
  Value b = term->getOperand(1);
  llvm::SmallBitVector ofA = op.getAxesOf(a);
  llvm::SmallBitVector ofB = op.getAxesOf(b);
  for (Value factor : {a, b})
    if (factor.getParentRegion() != &reduce.getTerms())
      return std::nullopt;
  int row = (ofA & ~ofB).find_last();
  int column = (ofB & ~ofA).find_last();
  if (row < 0 || column < 0 || !(ofA | ofB).all())
    return std::nullopt;
  if (row > column) {
    std::swap(a, b);
    std::swap(ofA, ofB);
    std::swap(row, column);
  }

  SmallVector<size_t> batch;
  for (int axis = 0; axis < std::ssize(op.getPoint()); ++axis)
    if (axis != row && axis != column)
      batch.push_back(axis);
  auto describe = [&](Value value, const llvm::SmallBitVector &used,
                      size_t first, size_t second) {
    Operand operand{value};
    if (llvm::any_of(batch, [&](size_t axis) { return used[axis]; }))
      operand.axes = batch;
    operand.axes.append({first, second});
    // Reading the array as it is would skip the checks.
    if (reduce.getTerms().getOps<fuse::CheckOp>().empty())
      operand.access = map.find(value.getDefiningOp());
    return operand;
  };
  size_t inner = map.getAxes(reduce).front();
  return Product{describe(a, ofA, row, inner), describe(b, ofB, inner, column),
                 describe(reduce.getResult(0), ofA | ofB, row, column)};
}

/// It may be made ahead of the rest if that does not touch its array.
static Operation *findPlainStore(const FlatMap &map, Value result) {
  for (auto store : map.getBody().getOps<memref::StoreOp>())
    if (store.getValue() == result &&
        llvm::none_of(store.getMemRef().getUsers(), [&](Operation *user) {
          return user != store && map.op->isAncestor(user);
        }))
      return store;
  return nullptr;
}

std::unique_ptr<Variant> ingot::makeProductKernel(const Job &job,
                                                  bool isSplit) {
  RowPlan plan(job.map);
  SmallVector<Product, 1> products;
  for (auto reduce : job.map.getBody().getOps<ReduceOp>()) {
    std::optional<Product> product = matchProduct(job.map, reduce);
    if (!product || plan.levels.size() != 2)
      return nullptr;
    if (isSplit &&
        !(job.machine.hasThreads && reduce->hasAttr(fuse::TolerantAttr) &&
          reduce.getType(0).isF32() && product->result.axes.size() == 2))
      return nullptr;
    if (isSplit)
      product->left.access = product->right.access = nullptr;
    products.push_back(*product);
  }
  if (products.empty())
    return nullptr;
  for (Product &product : products) {
    product.store = findPlainStore(job.map, product.result.value);
    product.result.access = job.map.find(product.store);
  }
  return std::make_unique<ProductKernel>(job, std::move(products), isSplit);
}

//===----------------------------------------------------------------------===//
// Placing the matrices
//===----------------------------------------------------------------------===//

Val ProductKernel::emitGuard() {
  Type f64 = e.getF64Type();
  Val holds = e.boolean(false);
  Val canRun = map.pointCount > 0;
  for (const Product &product : products) {
    Val batches = countBatches(product.result);
    Val terms = map.extents[product.left.axes.back()];
    Val columns = map.extents[product.right.axes.back()];
    Val rows = map.extents[product.left.axes.end()[-2]];
    Val work = (rows * columns * batches).to(f64) * terms.to(f64);
    if (isSplit) {
      // Whether the library takes one such product, it takes them all.
      Val size = e.index(ShortestSplitSide);
      Matrix square{e(map.bufferSizes.front().first), e.index(0), e.index(0),
                    size, e.index(1)};
      square.buffer = e.make<host::FlattenOp>(
          MemRefType::get({ShapedType::kDynamic}, e.getF32Type()),
          square.buffer, square.start, square.start);
      canRun = (minimum(minimum(rows, columns), terms) >= size) &
               Gemm{e.index(1), size,   size,   size,
                    square,     square, square, /*isTf32=*/true}
                   .emitIsTaken(e) &
               canRun;
    }
    // Batches that share the right factor are just more rows.
    if (product.right.axes.size() == 2)
      rows = rows * batches;
    canRun = (terms > 0) & canRun;
    holds = ((terms >= FewestTerms) & (minimum(rows, columns) >= ShortestSide) &
             (work >= SmallestWork) &
             ((rows * columns).to(f64) * terms.to(f64) >= SmallestMatrixWork)) |
            holds;
  }
  return holds & canRun;
}

void ProductKernel::describeDirect(Operand &operand) {
  operand.isDirect = e.boolean(false);
  const LinearAccess *access = operand.access;
  if (!access || !access->jumps.empty())
    return;
  Vals strides = llvm::map_to_vector(operand.axes, [&](size_t axis) {
    return access->variesAlong(axis) ? access->coefficients[axis] : e.index(0);
  });
  Vals extents = map.getExtents(operand.axes);
  size_t row = strides.size() - 2;
  size_t column = row + 1;
  // A library takes one stride for the batches, and wants rows or columns to be
  // contiguous.
  operand.isDirect =
      (equal(strides[column], 1) & (strides[row] >= extents[column])) |
      (equal(strides[row], 1) & (strides[column] >= extents[row]));
  for (size_t axis = 1; axis < row; ++axis)
    operand.isDirect = equal(strides[axis - 1], strides[axis] * extents[axis]) &
                       operand.isDirect;
  operand.matrix = {e(access->buffer), access->base,
                    row == 0 ? e.index(0) : strides[row - 1], strides[row],
                    strides[column]};
}

void ProductKernel::place(ArrayRef<Operand *> operands) {
  auto getBytes = [](const Operand *operand) -> int64_t {
    return getElementBytes(operand->value.getType());
  };
  auto countParts = [&](const Operand *operand) {
    return isSplit && !operand->value.getDefiningOp<ReduceOp>() ? SplitParts
                                                                : 1;
  };
  Vals starts{e.index(0)};
  for (Operand *operand : operands) {
    describeDirect(*operand);
    Val bytes = multiplyAll(e, map.getExtents(operand->axes)) *
                getBytes(operand) * countParts(operand);
    starts.push_back(starts.back() +
                     select(operand->isDirect, 0,
                            ceilDiv(bytes, MatrixAlignment) * MatrixAlignment));
  }
  auto flat = [](Type element) {
    return MemRefType::get({ShapedType::kDynamic}, element);
  };
  Val words = starts.back() / 4;
  Val memory = e.make<host::PartialsOp>(flat(e.getI32Type()), words);

  for (auto [operand, start] : llvm::zip(operands, starts)) {
    Val columns = map.extents[operand->axes.back()];
    Val size = map.extents[operand->axes.end()[-2]] * columns;
    Matrix packed{e.make<host::FlattenOp>(flat(operand->value.getType()),
                                          memory, start / getBytes(operand),
                                          size * countBatches(*operand) *
                                              countParts(operand)),
                  e.index(0), operand->axes.size() == 2 ? e.index(0) : size,
                  columns, e.index(1)};
    Matrix &matrix = operand->matrix;
    for (Val Matrix::*field :
         {&Matrix::buffer, &Matrix::start, &Matrix::batchStride,
          &Matrix::rowStride, &Matrix::columnStride})
      matrix.*field =
          (matrix.*field).isNull()
              ? packed.*field
              : e.make<arith::SelectOp>(operand->isDirect, matrix.*field,
                                        packed.*field);
  }
}

/// The cores want the terms of both factors to be adjacent.
void ProductKernel::splitFactors(Product &product) {
  Val terms = map.extents[product.left.axes.back()] * SplitParts;
  product.left.matrix.rowStride = product.right.matrix.columnStride = terms;
  product.right.matrix.rowStride = e.index(1);
}

Gemm ProductKernel::getGemm(const Product &product) const {
  Gemm gemm{countBatches(product.result),
            map.extents[product.left.axes.end()[-2]],
            map.extents[product.right.axes.back()],
            map.extents[product.left.axes.back()],
            product.left.matrix,
            product.right.matrix,
            product.result.matrix};
  if (isSplit) {
    gemm.terms = gemm.terms * SplitParts;
    gemm.isTf32 = true;
    return gemm;
  }
  Val areMoreRows = equal(gemm.right.batchStride, 0);
  for (const Matrix &matrix : {gemm.left, gemm.result})
    areMoreRows = equal(matrix.batchStride, matrix.rowStride * gemm.rows) &
                  equal(matrix.columnStride, 1) & areMoreRows;
  gemm.rows = select(areMoreRows, gemm.rows * gemm.batches, gemm.rows);
  gemm.batches = select(areMoreRows, 1, gemm.batches);
  return gemm;
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

Operation *
ProductKernel::launchPoints(const Twine &symbol, ArrayRef<size_t> axes,
                            function_ref<void(Widener &, Val)> body) {
  constexpr int64_t PointsPerBlock = 4 * int64_t{BlockSize};
  int32_t threads = machine.hasThreads ? BlockSize : 1;
  Sweep sweep(e, map.getExtents(axes), 1, /*isByRows=*/false);
  return emitLaunch(
      e, symbol.str(), ceilDiv(sweep.getGroupCount(), PointsPerBlock), threads,
      [&] {
        Val first = getBlock(e) * PointsPerBlock;
        e.forRange(first + getThread(e),
                   minimum(first + PointsPerBlock, sweep.getGroupCount()),
                   e.index(threads), {}, [&](Val position, ArrayRef<Val>) {
                     Widener widener(e, {});
                     for (auto [axis, entry] :
                          llvm::zip_equal(axes, sweep.getPoint({}, position)))
                       widener.bind(map.indices[axis], entry);
                     body(widener, position);
                     return Vals();
                   });
      });
}

/// `value` rounded to 11 bits, and the rest.
static std::pair<Val, Val> splitForTf32(Val value) {
  constexpr int Unit = 1 << 13;
  Val bits = value.bitcast(value.getEmitter().getI32Type());
  Val high = ((bits + Unit / 2) & -Unit).bitcast(value.getType());
  return {high, value - high};
}

Operation *ProductKernel::pack(const Operand &factor, bool isLeft,
                               const Twine &symbol) {
  SetVector<Value> inputs;
  inputs.insert(factor.value);
  fuse::addDependencies(map.op, inputs);
  // The factor's checks are those on what it is made from.
  auto isNeeded = [&](Operation &op) {
    if (auto check = dyn_cast<fuse::CheckOp>(op))
      return llvm::all_of(
          fuse::MapOp(map.op).getAxesOf(check.getOperands()).set_bits(),
          [&](size_t axis) { return llvm::is_contained(factor.axes, axis); });
    return llvm::any_of(op.getResults(),
                        [&](Value result) { return inputs.contains(result); });
  };
  Block *terms = Value(factor.value).getParentBlock();
  for (auto check : terms->getOps<fuse::CheckOp>())
    if (isNeeded(*check))
      inputs.insert_range(check.getOperands());
  fuse::addDependencies(map.op, inputs);
  SmallVector<size_t> axes = factor.axes;
  if (isSplit && !isLeft)
    std::swap(axes[0], axes[1]);
  return launchPoints(symbol, axes, [&](Widener &widener, Val position) {
    for (Operation &op : map.getBody())
      if (!isa<fuse::CheckOp>(op) && isNeeded(op))
        widener.emit(op);
    for (Operation &op : *terms)
      if (isNeeded(op))
        widener.emit(op);
    Vals parts = widener.getWide(ValueRange(factor.value));
    Val length = e(map.extents[axes.back()]);
    if (isSplit) {
      auto [high, low] = splitForTf32(parts[0]);
      parts = isLeft ? Vals{low, high, high} : Vals{high, low, high};
      Val line = widener.getWide(ValueRange(map.indices[axes[0]]))[0];
      position = line * length * (SplitParts - 1) + position;
    }
    for (auto [number, part] : llvm::enumerate(parts))
      memref::StoreOp::create(
          e, part.get(), factor.matrix.buffer.get(),
          (length * static_cast<int64_t>(number) + position).get());
  });
}

Operation *ProductKernel::finish(const Twine &symbol) {
  auto axes =
      llvm::to_vector(llvm::seq<size_t>(fuse::MapOp(map.op).getPoint().size()));
  return launchPoints(symbol, axes, [&](Widener &widener, Val) {
    for (const Product &product : products) {
      Vals index;
      for (size_t axis : product.result.axes)
        index.push_back(widener.getWide(ValueRange(map.indices[axis]))[0]);
      const Matrix &matrix = product.result.matrix;
      Val position = index.pop_back_val() * matrix.columnStride + matrix.start;
      position = index.pop_back_val() * matrix.rowStride + position;
      Val batch = array::linearize(
          e, index, map.getExtents(ArrayRef(product.result.axes).drop_back(2)));
      widener.bind(
          product.result.value,
          e.load(matrix.buffer, {batch * matrix.batchStride + position}));
    }
    for (Operation &op : map.getBody().without_terminator()) {
      const auto *product = llvm::find_if(
          products, [&](const Product &one) { return one.store == &op; });
      if (product != products.end())
        e.ifThen(!product->result.isDirect, [&] { widener.emit(op); });
      else
        widener.emit(op);
    }
  });
}

Variant::Steps ProductKernel::emitLaunches(StringRef symbol) {
  SmallVector<Operand *> operands;
  for (Product &product : products)
    operands.append({&product.left, &product.right, &product.result});
  place(operands);

  Steps steps;
  auto getName = [&] { return (symbol + "_" + Twine(steps.size())).str(); };
  for (Product &product : products) {
    if (isSplit)
      splitFactors(product);
    for (const Operand *factor : {&product.left, &product.right})
      e.ifThen(!factor->isDirect, [&] {
        steps.push_back(pack(*factor, factor == &product.left, getName()));
      });
    llvm::append_range(steps, getGemm(product).emit(e, machine, getName()));
  }
  bool onlyStores = RowPlan(map).pointOps.size() == 1;
  e.ifThen(onlyStores ? !products.front().result.isDirect : e.boolean(true),
           [&] { steps.push_back(finish(getName())); });
  return steps;
}
