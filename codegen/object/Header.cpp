//===- Header.cpp - The C header of an object file ------------------------===//

#include "codegen/object/Object.h"

#include "runtime/Layout.h"
#include "runtime/Message.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::codegen;

static bool isIdentifier(StringRef name) {
  return !name.empty() && isAlpha(name.front()) &&
         all_of(name, [](char c) { return isAlnum(c) || c == '_'; });
}

void codegen::checkSymbol(StringRef symbol) {
  if (!isIdentifier(symbol) || symbol == "ingot" ||
      symbol.starts_with("ingot_"))
    rt::fail(
        INGOT_ERROR_USAGE, "'", symbol,
        "' cannot start the names in a C header; give one of ASCII letters, "
        "digits and _ with --name, that does not start with ingot");
}

/// A half is passed as a `float`, and stored as its bits.
static StringRef getCType(ingot_dtype dtype, bool isStored) {
  switch (dtype) {
  case INGOT_BOOL:
    return "bool";
  case INGOT_U8:
    return "uint8_t";
  case INGOT_I32:
    return "int32_t";
  case INGOT_I64:
    return "int64_t";
  case INGOT_F16:
  case INGOT_BF16:
    return isStored ? "uint16_t" : "float";
  case INGOT_F32:
    return "float";
  case INGOT_F64:
    return "double";
  }
  llvm_unreachable("no such type");
}

static std::string getEnumerator(ingot_dtype dtype) {
  return "INGOT_" + StringRef(ingot_dtype_name(dtype)).upper();
}

/// One that C cannot spell goes by its place.
static std::string getCName(const rt::Parameter &parameter, size_t index) {
  return isIdentifier(parameter.name) ? parameter.name : std::to_string(index);
}

static void writeView(raw_ostream &out, StringRef symbol,
                      const rt::Parameter &parameter, size_t index) {
  bool isDense = parameter.format == INGOT_DENSE;
  if (parameter.isScalar || (!isDense && parameter.access == INGOT_OUT))
    return;
  bool isInput = parameter.access == INGOT_IN;
  out << formatv(
      "\n/* A view of {0}{1}. */\nstatic inline ingot_error *{2}_view_{3}(\n   "
      " {4}{5} *data, ",
      rt::describeType(parameter.format, parameter.dtype, parameter.rank),
      isDense ? ", in row-major order" : "", symbol, getCName(parameter, index),
      isInput ? "const " : "", getCType(parameter.dtype, /*isStored=*/true));
  for (int32_t axis = 0; axis < parameter.rank; ++axis)
    out << "int64_t size" << axis << ", ";
  if (!isDense)
    out << formatv("int64_t entries,\n    const {0} *major, const {1} *minor, ",
                   getCType(parameter.majorDtype, true),
                   getCType(parameter.minorDtype, true));
  constexpr StringLiteral Formats[] = {"DENSE", "CSR", "CSC", "COO"};
  out << formatv(
      "ingot_array **array) {{\n  ingot_layout layout;\n  memset(&layout, 0, "
      "sizeof layout);\n"
      "  layout.format = INGOT_{0};\n  layout.dtype = {1};\n  layout.rank = "
      "{2};\n  layout.is_read_only = {3};\n  layout.data = (void *)data;\n",
      Formats[parameter.format - INGOT_DENSE], getEnumerator(parameter.dtype),
      parameter.rank, isInput ? 1 : 0);
  for (int32_t axis = parameter.rank - 1; axis >= 0; --axis) {
    out << formatv("  layout.shape[{0}] = size{0};\n", axis);
    if (isDense && axis + 1 == parameter.rank)
      out << formatv("  layout.strides[{0}] = 1;\n", axis);
    else if (isDense)
      out << formatv(
          "  layout.strides[{0}] = (int64_t)((uint64_t)layout.strides[{1}] * "
          "(uint64_t)size{1});\n",
          axis, axis + 1);
  }
  if (!isDense)
    out << formatv("  layout.entries = entries;\n  layout.major = (void "
                   "*)major;\n  layout.minor = (void *)minor;\n  "
                   "layout.major_dtype = {0};\n  layout.minor_dtype = {1};\n",
                   getEnumerator(parameter.majorDtype),
                   getEnumerator(parameter.minorDtype));
  out << "  return ingot_array_view(&layout, array);\n}\n";
}

/// Writes `<symbol>_<verb>`, which passes `tail` on to `ingot_kernel_<verb>`.
static void writeCall(raw_ostream &out, StringRef symbol,
                      ArrayRef<CompiledParameter> parameters, StringRef verb,
                      StringRef tailDeclared, StringRef tail) {
  std::string body;
  out << formatv(
      "\nstatic inline ingot_error *{0}_{1}(\n    ingot_kernel *kernel,\n",
      symbol, verb);
  for (auto [index, compiled] : enumerate(parameters)) {
    const rt::Parameter &parameter = compiled.type;
    // The prefix keeps it from being a keyword or a macro.
    std::string name = "arg_" + getCName(parameter, index);
    out << "    "
        << (parameter.isScalar
                ? getCType(parameter.dtype, /*isStored=*/false).str() + " "
                : "ingot_array *")
        << name << ",\n";
    auto [kind, field] =
        !parameter.isScalar             ? std::pair("ARRAY", "array")
        : parameter.dtype == INGOT_BOOL ? std::pair("BOOL", "integer")
        : parameter.dtype <= INGOT_I64  ? std::pair("INT", "integer")
                                        : std::pair("FLOAT", "real");
    body += formatv("  list[{0}].value.kind = INGOT_VALUE_{1};\n  "
                    "list[{0}].value.as.{2} = {3};\n",
                    index, kind, field, name);
  }
  out << formatv(
      "    {0}) {{\n  ingot_argument list[{1}];\n  memset(list, 0, sizeof "
      "list);\n{2}  return ingot_kernel_{3}(kernel, list, {4}, {5});\n}\n",
      tailDeclared, std::max<size_t>(parameters.size(), 1), body, verb,
      parameters.size(), tail);
}

std::string codegen::writeHeader(StringRef symbol,
                                 const Compilation &compilation) {
  std::string text;
  raw_string_ostream out(text);
  out << formatv(
      R"(/* Written by `ingot compile`. Link the object file that goes with it, Ingot's
 * runtime and libm. ingot/ingot.h describes the ingot_kernel_ functions that
 * these pass their arguments to. */

#ifndef INGOT_KERNEL_{0}_H
#define INGOT_KERNEL_{0}_H

#include <ingot/ingot.h>

#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {{
#endif

extern const ingot_object {0}_object;

static inline ingot_error *{0}_load(ingot_device *device, ingot_kernel **kernel) {{
  return ingot_kernel_load(&{0}_object, device, kernel);
}
)",
      symbol);
  std::vector<CompiledParameter> parameters =
      compilation.getCompiledParameters();
  for (auto [index, parameter] : enumerate(parameters))
    writeView(out, symbol, parameter.type, index);
  writeCall(out, symbol, parameters, "call", "void *stream", "stream");
  writeCall(out, symbol, parameters, "workspace_size", "size_t *bytes",
            "bytes");
  writeCall(out, symbol, parameters, "call_with_workspace",
            "void *stream, void *workspace, size_t bytes",
            "stream, workspace, bytes");
  out << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return text;
}
