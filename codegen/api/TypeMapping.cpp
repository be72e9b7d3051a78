//===- TypeMapping.cpp - Between the C API's types and MLIR's -------------===//

#include "codegen/api/TypeMapping.h"

#include "frontend/semantics/Types.h"

using namespace mlir;

namespace ingot::codegen {

ingot_dtype toDtype(Type element) {
  int dtype = INGOT_BOOL;
  while (frontend::getName(element) !=
         ingot_dtype_name(static_cast<ingot_dtype>(dtype)))
    ++dtype;
  return static_cast<ingot_dtype>(dtype);
}

static Type toType(MLIRContext *context, ingot_dtype dtype) {
  return frontend::parseElementType(context, ingot_dtype_name(dtype));
}

/// In the order of `array::Format`.
constexpr ingot_format SparseFormats[] = {INGOT_CSR, INGOT_CSC, INGOT_COO};

ingot_format toFormat(std::optional<array::Format> format) {
  return format ? SparseFormats[llvm::to_underlying(*format)] : INGOT_DENSE;
}

ingot_access toAccess(host::Access access) {
  if (access == host::Access::In)
    return INGOT_IN;
  return access == host::Access::Out ? INGOT_OUT : INGOT_INOUT;
}

rt::Parameter toRuntime(host::ParameterAttr parameter) {
  auto tensor = dyn_cast<RankedTensorType>(parameter.getType());
  rt::Parameter result{parameter.getName().str(),
                       toAccess(parameter.getAccess()),
                       !tensor,
                       INGOT_DENSE,
                       toDtype(getElementTypeOrSelf(parameter.getType())),
                       tensor ? static_cast<int32_t>(tensor.getRank()) : 0};
  if (array::StoredAttr storage = array::getStorage(parameter.getType())) {
    result.format = toFormat(storage.getFormat());
    result.majorDtype = toDtype(storage.getMajorType());
    result.minorDtype = toDtype(storage.getMinorType());
  }
  return result;
}

ingot_value getDefault(host::ParameterAttr parameter) {
  Attribute value = parameter.getDefaultValue();
  if (auto real = dyn_cast_if_present<FloatAttr>(value))
    return {INGOT_VALUE_FLOAT, {.real = real.getValueAsDouble()}};
  if (auto truth = dyn_cast_if_present<BoolAttr>(value))
    return {INGOT_VALUE_BOOL, {.integer = truth.getValue() ? 1 : 0}};
  if (auto whole = dyn_cast_if_present<IntegerAttr>(value))
    return {INGOT_VALUE_INT,
            {.integer = whole.getValue().sextOrTrunc(64).getSExtValue()}};
  return {};
}

static Type getArrayType(MLIRContext *context, const ingot_layout &layout) {
  SmallVector<int64_t> shape;
  for (int64_t size : ArrayRef(layout.shape, layout.rank))
    shape.push_back(size == 1 ? 1 : ShapedType::kDynamic);
  Attribute encoding;
  if (layout.format != INGOT_DENSE)
    encoding = array::StoredAttr::get(
        context,
        static_cast<array::Format>(llvm::find(SparseFormats, layout.format) -
                                   SparseFormats),
        cast<IntegerType>(toType(context, layout.major_dtype)),
        cast<IntegerType>(toType(context, layout.minor_dtype)));
  return RankedTensorType::get(shape, toType(context, layout.dtype), encoding);
}

frontend::ArgumentType getArgumentType(MLIRContext *context,
                                       const ingot_value &value) {
  switch (value.kind) {
  case INGOT_VALUE_ARRAY:
    if (const ingot_layout *layout = ingot_array_layout(value.as.array))
      return {.type = getArrayType(context, *layout)};
    return {};
  case INGOT_VALUE_BOOL:
    return {.type = toType(context, INGOT_BOOL)};
  case INGOT_VALUE_INT:
    return {.type = toType(context, INGOT_I64)};
  case INGOT_VALUE_FLOAT:
    return {.type = toType(context, INGOT_F64)};
  case INGOT_VALUE_STRING:
    return {.string = value.as.string};
  default:
    return {};
  }
}

void appendArgumentKey(SmallVectorImpl<char> &key, const ingot_value &value) {
  auto add = [&](auto... small) {
    (key.push_back(static_cast<char>(small)), ...);
  };
  add(value.kind);
  if (value.kind == INGOT_VALUE_STRING)
    key.append(value.as.string,
               value.as.string + std::strlen(value.as.string) + 1);
  if (value.kind != INGOT_VALUE_ARRAY)
    return;
  const ingot_layout *layout = ingot_array_layout(value.as.array);
  if (!layout)
    return add(0);
  unsigned unitAxes = 0;
  for (int32_t axis = 0; axis < layout->rank; ++axis)
    unitAxes |= (layout->shape[axis] == 1 ? 1U : 0U) << axis;
  add(layout->format, layout->dtype, layout->rank, unitAxes);
  if (layout->format != INGOT_DENSE)
    add(layout->major_dtype, layout->minor_dtype);
}

} // namespace ingot::codegen
