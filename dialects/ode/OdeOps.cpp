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

LogicalResult SolveOp::verifyRegions() {
  if (isAdaptive() && getTolerances().size() != 2)
    return emitOpError("expects a relative and an absolute tolerance");
  if (isAdaptive() && !getTableau(getMethod()).canAdapt())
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

  Block &block = getBody().front();
  SmallVector<Type> arguments{real};
  llvm::append_range(arguments, states);
  if (!llvm::equal(block.getArgumentTypes(), arguments))
    return emitOpError("body must take the time and the states");
  auto yield = dyn_cast<YieldOp>(block.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), states))
    return emitOpError("body must yield a derivative for each state");
  return success();
}
