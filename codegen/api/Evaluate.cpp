//===- Evaluate.cpp - The value of a lone expression ----------------------===//

#include "codegen/api/Evaluate.h"

#include "codegen/api/Kernel.h"
#include "frontend/Frontend.h"
#include "runtime/Error.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

static void check(ingot_error *error) {
  std::unique_ptr<ingot_error, void (*)(ingot_error *)> owned(
      error, ingot_error_release);
  if (error)
    throw rt::Error(ingot_error_get_kind(error), ingot_error_message(error));
}

static ingot_value toValue(const frontend::Constant &constant) {
  if (const auto *truth = std::get_if<bool>(&constant))
    return {INGOT_VALUE_BOOL, {.integer = *truth ? 1 : 0}};
  if (const auto *whole = std::get_if<int64_t>(&constant))
    return {INGOT_VALUE_INT, {.integer = *whole}};
  if (const auto *real = std::get_if<double>(&constant))
    return {INGOT_VALUE_FLOAT, {.real = *real}};
  return {INGOT_VALUE_STRING,
          {.string = rt::makeText(std::get<std::string>(constant)).data}};
}

/// The one element of an array of a weak type.
static ingot_value downloadScalar(const ingot_array *array) {
  ingot_dtype dtype = ingot_array_layout(array)->dtype;
  ingot_value value{dtype == INGOT_F64   ? INGOT_VALUE_FLOAT
                    : dtype == INGOT_I64 ? INGOT_VALUE_INT
                                         : INGOT_VALUE_BOOL,
                    {.integer = 0}};
  check(ingot_array_download(array, &value.as, ingot_dtype_size(dtype)));
  return value;
}

ingot_value codegen::evaluate(const std::string &expression,
                              const std::string &label, ingot_device *device) {
  Session session(label, expression);
  FailureOr<frontend::Evaluation> evaluation;
  session.run(INGOT_ERROR_PROGRAM, [&] {
    evaluation = frontend::evaluate(&session.context, session.source);
    return success(succeeded(evaluation));
  });
  if (evaluation->constant)
    return toValue(*evaluation->constant);

  ingot_array *handle = nullptr;
  check(ingot_array_empty(&handle));
  std::unique_ptr<ingot_array, void (*)(ingot_array *)> array(
      handle, ingot_array_release);
  Kernel(session, device, host::getKernel(*evaluation->kernel))
      .call(ingot_argument{nullptr, {INGOT_VALUE_ARRAY, {.array = handle}}},
            nullptr);
  if (evaluation->isWeakScalar)
    return downloadScalar(handle);
  return {INGOT_VALUE_ARRAY, {.array = array.release()}};
}

void codegen::releaseValue(ingot_value &value) {
  if (value.kind == INGOT_VALUE_ARRAY)
    ingot_array_release(value.as.array);
  if (value.kind == INGOT_VALUE_STRING) {
    ingot_text text{const_cast<char *>(value.as.string), 0};
    ingot_text_release(&text);
  }
  value = {};
}
