//===- Elements.cpp - Small arrays as lists of scalars --------------------===//

#include "dialects/array/Elements.h"

#include "dialects/array/ArrayOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot::array {

static Vals toIndices(Emitter &e, ArrayRef<int64_t> numbers) {
  return llvm::map_to_vector(numbers,
                             [&](int64_t number) { return e.index(number); });
}

Val pick(ArrayRef<Val> elements, Val position, int64_t first) {
  if (elements.size() == 1)
    return elements.front();
  auto half = static_cast<int64_t>(elements.size() / 2);
  Val low = pick(elements.take_front(half), position, first);
  Val high = pick(elements.drop_front(half), position, first + half);
  return select(position < first + half, low, high);
}

Val linearize(Emitter &e, ArrayRef<Val> index, ArrayRef<Val> sizes) {
  Val position = e.index(0);
  for (auto [entry, size] : llvm::zip_equal(index, sizes))
    position = position * size + entry;
  return position;
}

Vals delinearize(Val position, ArrayRef<Val> sizes) {
  Emitter &e = position.getEmitter();
  Vals index(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 1;) {
    Val size = sizes[axis].to(position.getType());
    index[axis] = e.make<arith::RemUIOp>(position, size);
    position = e.make<arith::DivUIOp>(position, size);
  }
  if (!index.empty())
    index[0] = position;
  return index;
}

Val joinElements(ArrayRef<Val> elements, ArrayRef<int64_t> sizes) {
  Emitter &e = elements.front().getEmitter();
  Vals shape = toIndices(e, sizes);
  return generate(e, toValues(shape), [&](ArrayRef<Val> index) {
    return Vals{pick(elements, linearize(e, index, shape))};
  })[0];
}

SmallVector<Vals> listIndices(Emitter &e, ArrayRef<int64_t> sizes) {
  SmallVector<int64_t> strides = computeStrides(sizes);
  return llvm::map_to_vector(
      llvm::seq(ShapedType::getNumElements(sizes)), [&](int64_t position) {
        return toIndices(e, mlir::delinearize(position, strides));
      });
}

Vals splitElements(Val array, ArrayRef<int64_t> sizes) {
  Emitter &e = array.getEmitter();
  return llvm::map_to_vector(listIndices(e, sizes), [&](ArrayRef<Val> index) {
    return e.load(array, index);
  });
}

} // namespace ingot::array
