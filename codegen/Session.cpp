//===- Session.cpp - What the kernels of one program share ----------------===//

#include "codegen/Session.h"

#include "codegen/backend/LLVMModule.h"
#include "codegen/lower/Lowering.h"
#include "frontend/Diagnostics.h"
#include "runtime/Message.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;

static DialectRegistry makeRegistry() {
  DialectRegistry registry;
  registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  return registry;
}

Session::Session(std::string fileName, StringRef text, Options options)
    : source(std::move(fileName), text),
      isMlir(source.getName().ends_with(".mlir")), options(options),
      context(makeRegistry(), MLIRContext::Threading::DISABLED) {
  makeFatalErrorsThrow();
}

void Session::run(ingot_error_kind kind, function_ref<LogicalResult()> step) {
  frontend::DiagnosticLog log(&context, source);
  if (failed(step()) || log.hasErrors())
    rt::fail(kind, log.getText(),
             kind == INGOT_ERROR_INTERNAL ? "\nThis is a bug in Ingot." : "");
}

std::string Session::quote(StringRef message) const {
  auto [fileAndLine, columnText] = message.split(": error: ").first.rsplit(':');
  auto [file, lineText] = fileAndLine.rsplit(':');
  const frontend::Source *found = source.find(file);
  size_t line = 0;
  size_t column = 0;
  if (!found || lineText.getAsInteger(10, line) ||
      columnText.getAsInteger(10, column))
    return {};
  return found->quote(line, column);
}
