//===- Types.cpp - Element types and their promotion ----------------------===//

#include "frontend/semantics/Types.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace ingot::frontend {

constexpr StringRef Names[] = {"bool", "u8",   "i32", "i64",
                               "f16",  "bf16", "f32", "f64"};

static std::array<Type, std::size(Names)> getTypes(MLIRContext *context) {
  Builder b(context);
  return {b.getI1Type(),  b.getI8Type(),   b.getI32Type(), b.getI64Type(),
          b.getF16Type(), b.getBF16Type(), b.getF32Type(), b.getF64Type()};
}

ArrayRef<StringRef> getElementTypeNames() { return Names; }

Type parseElementType(MLIRContext *context, StringRef name) {
  const StringRef *found = llvm::find(Names, name);
  return found == std::end(Names) ? Type() : getTypes(context)[found - Names];
}

StringRef getName(Type element) {
  auto types = getTypes(element.getContext());
  return Names[llvm::find(types, element) - types.begin()];
}

Category getCategory(Type element) {
  if (isa<FloatType>(element))
    return Category::Float;
  return element.isInteger(1) ? Category::Boolean : Category::Integer;
}

Type getComputeType(Type element) {
  if (element.isF16() || element.isBF16())
    return Float32Type::get(element.getContext());
  return element;
}

ElementType promote(ElementType a, ElementType b) {
  auto rank = [](ElementType t) {
    return std::tuple(getCategory(t.type), !t.isWeak,
                      t.type.getIntOrFloatBitWidth());
  };
  if (rank(a) < rank(b))
    std::swap(a, b);
  if (a.isWeak || b.isWeak || a.type == b.type)
    return {a.type, a.isWeak && b.isWeak};

  MLIRContext *context = a.type.getContext();
  unsigned lesserWidth = b.type.getIntOrFloatBitWidth();
  if (isa<FloatType>(a.type) && b.type.isInteger() && lesserWidth >= 32)
    return {Float64Type::get(context)};
  // Neither of f16 and bf16 holds the other.
  if (a.type.getIntOrFloatBitWidth() == lesserWidth)
    return {Float32Type::get(context)};
  return a;
}

} // namespace ingot::frontend
