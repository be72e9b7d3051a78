//===- OdeOps.cpp - Initial value problems --------------------------------===//

#include "dialects/ode/OdeOps.h"

#include "dialects/ode/Tableaus.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot::ode;

static ParseResult parseSharedTypes(OpAsmParser &parser,
                                    SmallVectorImpl<Type> &operands,
                                    SmallVectorImpl<Type> &results) {
  if (parser.parseTypeList(operands))
    return failure();
  results.assign(operands);
  return success();
}

static void printSharedTypes(OpAsmPrinter &printer, Operation *,
                             TypeRange operands, TypeRange) {
  llvm::interleaveComma(operands, printer);
}

#include "dialects/ode/OdeEnums.cpp.inc"
#include "dialects/ode/OdeOpsDialect.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/ode/OdeOps.cpp.inc"

void OdeDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/ode/OdeOps.cpp.inc"
      >();
}

/// The numbers of saves and of events, which come before the arrays.
constexpr size_t CountRecords = 2;

static size_t getRank(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getRank() : 0;
}

/// Whether `whole` is a dense array of `part`s, along `axes` axes.
static bool isPartOf(Type part, Type whole, size_t axes) {
  auto tensor = dyn_cast<RankedTensorType>(whole);
  return tensor && !tensor.getEncoding() &&
         (part.isIntOrFloat() || getRank(part) != 0) &&
         getRank(whole) == axes + getRank(part) &&
         tensor.getElementType() == getElementTypeOrSelf(part);
}

/// Checks that `region`, of a solve or of its clause `op`, takes the time, the
/// states and any `extra` value. Returns what it yields.
static FailureOr<TypeRange> checkRegion(Operation *op, Region &region,
                                        TypeRange extra = {}) {
  auto solve = cast<SolveOp>(isa<SolveOp>(op) ? op : op->getParentOp());
  SmallVector<Type> arguments{solve.getTime().getType()};
  llvm::append_range(arguments, solve.getStates().getTypes());
  llvm::append_range(arguments, extra);
  if (!llvm::equal(region.getArgumentTypes(), arguments))
    return op->emitOpError("body must take the time and the states");
  if (!isa<YieldOp>(region.front().back()))
    return op->emitOpError("body must end in ode.yield");
  return TypeRange(region.front().back().getOperands());
}

static LogicalResult verifyClauses(SolveOp op) {
  if (op.getClauses().empty() && op.getRecords().empty())
    return success();
  Region &clauses = op.getClauses();
  if (!llvm::all_of(
          clauses.getOps(),
          llvm::IsaPred<WhenOp, AfterStepOp, AtOp, SaveOp, LogOp, YieldOp>) ||
      llvm::range_size(clauses.getOps<SaveOp>()) > 1 ||
      llvm::range_size(clauses.getOps<LogOp>()) > 1)
    return op.emitOpError("takes only clauses, and one save and log at most");

  SmallVector<Type> parts;
  if (auto save = op.getClause<SaveOp>())
    llvm::append_range(parts,
                       save.getValues().front().back().getOperandTypes());
  if (auto log = op.getClause<LogOp>()) {
    parts.push_back(op.getTime().getType());
    llvm::append_range(parts, log.getValues().front().back().getOperandTypes());
  }
  TypeRange records = op.getRecords().getTypes();
  if (records.size() != CountRecords + parts.size() ||
      !llvm::all_of(records.take_front(CountRecords),
                    [](Type count) { return count.isInteger(32); }) ||
      !llvm::equal(parts, records.drop_front(CountRecords),
                   [](Type part, Type whole) {
                     return isa<FloatType>(getElementTypeOrSelf(part)) &&
                            isPartOf(part, whole, 1);
                   }))
    return op.emitOpError(
        "must return two counts, and a float array for each recorded value");
  return success();
}

LogicalResult SolveOp::verifyRegions() {
  if (isAdaptive() && getTolerances().size() != 2)
    return emitOpError("expects a relative and an absolute tolerance");
  if (isAdaptive() && !canAdapt(getMethod()))
    return emitOpError("cannot adapt the steps of ")
           << stringifyMethod(getMethod());
  if (!isAdaptive() && !getDt())
    return emitOpError("needs dt or tolerances");

  TypeRange states = getStates().getTypes();
  Type real = getTime().getType();
  if (states.empty() || !llvm::all_of(states, [&](Type state) {
        return getElementTypeOrSelf(state) == real;
      }))
    return emitOpError("expects states of ") << real;
  if (!llvm::equal(states, getFinalStates().getTypes()))
    return emitOpError("must return states of the types that it takes");

  FailureOr<TypeRange> derivatives = checkRegion(*this, getBody());
  if (failed(derivatives))
    return failure();
  if (derivatives->empty() || derivatives->size() > states.size() ||
      !llvm::equal(*derivatives, states.take_front(derivatives->size())) ||
      !llvm::all_of(states.drop_front(derivatives->size()),
                    llvm::IsaPred<FloatType>))
    return emitOpError("body must yield a derivative for each state");
  if (!llvm::all_of(getAlgebraic(),
                    [&](size_t place) { return place < derivatives->size(); }))
    return emitOpError("has no such algebraic state");
  if (!getAlgebraic().empty() && !solvesAlgebraic(getMethod()))
    return emitOpError("cannot solve algebraic equations by ")
           << stringifyMethod(getMethod());
  if (hasNoise() && getMethod() != Method::Em)
    return emitOpError("takes noise only with em");
  return verifyClauses(*this);
}

ValueRange SolveOp::getSolvedStates() {
  return getStates().take_front(getBody().front().back().getNumOperands());
}

bool SolveOp::hasNoise() {
  return getBody()
      .walk([](NoiseOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

/// How many values `clause` records, if there is one.
template <typename Clause> static size_t countValues(Clause clause) {
  return clause ? clause.getValues().front().back().getNumOperands() : 0;
}

ValueRange SolveOp::getSaved() {
  size_t count = countValues(getClause<SaveOp>());
  return count == 0 ? ValueRange() : getRecords().slice(CountRecords, count);
}

ValueRange SolveOp::getLogged() {
  return getClause<LogOp>()
             ? getRecords().drop_front(CountRecords + getSaved().size())
             : ValueRange();
}

//===----------------------------------------------------------------------===//
// Clauses
//===----------------------------------------------------------------------===//

static LogicalResult checkYields(Operation *clause, Region &region,
                                 TypeRange expected, TypeRange extra = {}) {
  FailureOr<TypeRange> yielded = checkRegion(clause, region, extra);
  if (failed(yielded))
    return failure();
  if (!llvm::equal(*yielded, expected))
    return clause->emitOpError("region must yield ") << expected;
  return success();
}

static LogicalResult checkHandler(Operation *clause, Region &handler,
                                  TypeRange extra = {}) {
  SmallVector<Type> expected{IntegerType::get(clause->getContext(), 1)};
  llvm::append_range(
      expected, cast<SolveOp>(clause->getParentOp()).getStates().getTypes());
  return checkYields(clause, handler, expected, extra);
}

LogicalResult WhenOp::verifyRegions() {
  return success(succeeded(checkYields(*this, getLevel(),
                                       getParentOp().getTime().getType())) &&
                 succeeded(checkHandler(*this, getHandler())));
}

LogicalResult AfterStepOp::verifyRegions() {
  return success(succeeded(checkYields(*this, getCondition(),
                                       IntegerType::get(getContext(), 1))) &&
                 succeeded(checkHandler(*this, getHandler())));
}

LogicalResult AtOp::verifyRegions() {
  return getHandler().empty()
             ? success()
             : checkHandler(*this, getHandler(), IndexType::get(getContext()));
}

LogicalResult SaveOp::verifyRegions() {
  return checkRegion(*this, getValues());
}

LogicalResult LogOp::verifyRegions() {
  bool takesEvent =
      getValues().getNumArguments() > 1 + getParentOp().getStates().size();
  return checkRegion(
      *this, getValues(),
      SmallVector<Type>(takesEvent ? 2 : 0, IndexType::get(getContext())));
}

//===----------------------------------------------------------------------===//
// Ensembles
//===----------------------------------------------------------------------===//

ValueRange EnsembleOp::getPartSizes(unsigned result) {
  auto countAxes = [&](Type type) { return getRank(type) - getSizes().size(); };
  size_t first = 0;
  for (Value earlier : getResults().take_front(result))
    first += countAxes(earlier.getType());
  return getParts().slice(first, countAxes(getType(result)));
}

LogicalResult EnsembleOp::verifyRegions() {
  Block &block = getBody().front();
  if (!llvm::equal(block.getArgumentTypes(), getSizes().getTypes()))
    return emitOpError("body must take one index for each size");
  if (!llvm::hasSingleElement(block.getOps<SolveOp>()))
    return emitOpError("body must hold one solve");
  auto yield = dyn_cast<YieldOp>(block.back());
  if (!yield || yield.getValues().size() != getNumResults())
    return emitOpError("body must yield a part of each result");
  size_t axes = 0;
  for (auto [part, whole] :
       llvm::zip_equal(yield.getOperandTypes(), getResultTypes())) {
    if (!isPartOf(part, whole, getSizes().size()))
      return emitOpError("yields ")
             << part << ", which is no part of " << whole;
    axes += getRank(part);
  }
  if (axes != getParts().size())
    return emitOpError("needs a size for each axis of each part");
  return success();
}
