//===- Panels.cpp - A kernel that gives some rows of its product ----------===//

#include "passes/batch/Panels.h"

#include "dialects/host/HostOps.h"
#include "passes/sparse/ProductForms.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::array;

/// The expression that the kernel stores.
static Value getSource(func::FuncOp kernel) {
  Value result = kernel.front().getTerminator()->getOperand(0);
  while (auto stored = result.getDefiningOp<StoreOp>())
    result = stored.getSource();
  return result;
}

bool ingot::hasPanels(func::FuncOp kernel) {
  return kernel.getNumResults() == 1 &&
         !host::getInitialValues(kernel).front() &&
         findProduct(getSource(kernel));
}

static void replaceResult(func::FuncOp kernel, Value result,
                          SmallVector<host::ParameterAttr> parameters) {
  for (host::ParameterAttr &parameter : parameters)
    if (parameter.getAccess() == host::Access::Out)
      parameter =
          host::ParameterAttr::get(kernel.getContext(), host::Access::Out,
                                   parameter.getName(), result.getType(), {});
  kernel.front().getTerminator()->setOperand(0, result);
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(),
                                   result.getType()));
  host::setParameters(kernel, parameters);
}

void ingot::countPanelRows(func::FuncOp kernel) {
  Value source = getSource(kernel);
  Emitter e(source.getLoc(), kernel.front().getTerminator());
  ArrayRef<int64_t> shape = cast<ShapedType>(source.getType()).getShape();
  Value ones =
      PatternOp::create(e,
                        RankedTensorType::get(shape, e.getI64Type(),
                                              SparseAttr::get(e.getContext())),
                        source);
  Value counts = ReduceEntriesOp::create(
      e, RankedTensorType::get(shape.front(), e.getI64Type()), Reduction::Sum,
      ones, Value());
  replaceResult(kernel, counts, host::getParameters(kernel));
}

void ingot::restrictToPanel(func::FuncOp kernel) {
  Value source = getSource(kernel);
  Emitter e(source.getLoc(), kernel.front().getTerminator());
  SmallVector<host::ParameterAttr> parameters = host::getParameters(kernel);
  Vals limits;
  // No parameter of a user's has such a name.
  for (StringRef name : {"first row", "end row"}) {
    parameters.push_back(host::ParameterAttr::get(
        e.getContext(), host::Access::In, name, e.getI64Type(), {}));
    limits.push_back(e(kernel.front().addArgument(e.getI64Type(), e.getLoc()))
                         .to(e.getIndexType()));
  }
  if (findProduct(source)->isTransposed)
    source = turnProduct(e, source);

  // Emptying the other rows of the left matrix leaves every index as it is.
  auto product = findProduct(source)->matrix.getDefiningOp<ProductOp>();
  Value left = product.getLeft();
  Val isInPanel =
      generate(e,
               toValues({e.make<tensor::DimOp>(left, 0),
                         e.make<tensor::DimOp>(left, 1)}),
               [&](ArrayRef<Val> point) {
                 return Vals{(point[0] >= limits[0]) & (point[0] < limits[1])};
               })[0];
  left = KeepOp::create(e,
                        cast<RankedTensorType>(left.getType())
                            .cloneWithEncoding(SparseAttr::get(e.getContext())),
                        left, isInPanel.get());
  source = replaceProduct(e, source,
                          multiply(e, product.getKind(), product.getTimes(),
                                   left, product.getRight()));
  if (!getStorage(source.getType())) {
    RankedTensorType type = getStoredType(source, Format::Csr);
    source = StoreOp::create(e,
                             type.cloneWithEncoding(StoredAttr::get(
                                 e.getContext(), Format::Csr, e.getI64Type(),
                                 getStorage(type).getMinorType())),
                             source);
  }
  replaceResult(kernel, source, parameters);
}
