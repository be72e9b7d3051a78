//===- Canonicalize.cpp - Sorting the entries of a caller's matrix --------===//

#include "codegen/api/Canonicalize.h"

#include "codegen/api/Program.h"
#include "runtime/Array.h"
#include "runtime/Message.h"
#include "runtime/cuda/Gpus.h"

using namespace ingot;

/// Each kernel is named for its format.
constexpr llvm::StringLiteral Source = R"(
fn list_lines(offsets, minor) {
  let count = shape(minor, 0)
  assert offsets[0] == 0, "sparse offset 0 is not 0"
  assert offsets[-1] == count, "the last sparse offset is not the number of entries"
  assert offsets[1:] >= offsets[:-1], "a sparse offset is less than the one before it"
  # In the type of the given indices, which the result's then have too.
  var lines = offsets[0] * minor
  lines = searchsorted(offsets, arange(count), side = "right") - 1
  return lines
}
kernel of_csr(values, major, minor, rows, columns, out S) {
  S = csr(list_lines(major, minor), minor, values, [rows, columns])
}
kernel of_csc(values, major, minor, rows, columns, out S) {
  S = csc(minor, list_lines(major, minor), values, [rows, columns])
}
kernel of_coo(values, major, minor, rows, columns, out S) {
  S = coo(major, minor, values, [rows, columns])
}
)";

ingot_array *codegen::canonicalize(ingot_device *device,
                                   const ingot_layout &sparse) {
  rt::Device &owner = rt::Device::from(device);
  llvm::SmallVector<rt::Ref<rt::Array>> parts;
  llvm::SmallVector<ingot_argument> arguments;
  auto pass = [&](rt::Array &array) {
    arguments.push_back({nullptr, {INGOT_VALUE_ARRAY, {.array = &array}}});
  };
  for (int part = 0; part < rt::getPartCount(sparse); ++part) {
    ingot_layout vector = rt::getPart(sparse, part);
    parts.push_back(rt::cuda::locate(vector.data).isOnlyOnGpu()
                        ? rt::Array::view(vector)
                        : rt::Array::upload(owner, vector));
    pass(*parts.back());
  }
  for (int64_t size : rt::getShape(sparse))
    arguments.push_back({nullptr, {INGOT_VALUE_INT, {.integer = size}}});
  auto result = rt::Ref<rt::Array>::make();
  pass(*result);

  Program program("<canonicalize>", Source, device, {});
  try {
    program
        .findKernel(sparse.format == INGOT_CSR   ? "of_csr"
                    : sparse.format == INGOT_CSC ? "of_csc"
                                                 : "of_coo")
        .call(arguments, nullptr);
    owner.getFaults().raise(rt::OwnStream);
  } catch (const rt::Error &error) {
    // The caller has never seen this source, so its lines would explain
    // nothing.
    llvm::StringRef message = error.what();
    if (!message.starts_with("<canonicalize>"))
      throw;
    rt::fail(error.getKind(),
             message.split("error: ").second.split('\n').first);
  }
  return result.take();
}
