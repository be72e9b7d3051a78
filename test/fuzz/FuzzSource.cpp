//===- FuzzSource.cpp - A libFuzzer target for the front end --------------===//
//
// Any text must give errors, or else IR that verifies.
//
//===----------------------------------------------------------------------===//

#include "frontend/Diagnostics.h"
#include "frontend/Frontend.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace ingot::frontend;

static Type pickType(MLIRContext *context, size_t number) {
  Builder builder(context);
  constexpr int64_t Any = ShapedType::kDynamic;
  Type f32 = builder.getF32Type();
  Type types[] = {RankedTensorType::get({Any}, f32),
                  RankedTensorType::get({Any, Any}, builder.getF64Type()),
                  builder.getF64Type(),
                  builder.getI64Type(),
                  RankedTensorType::get({Any}, builder.getI32Type()),
                  RankedTensorType::get({1, Any}, builder.getF16Type())};
  return types[number % std::size(types)];
}

/// Each kernel gets arguments of one type, and then of a mixture.
static void specializeAll(MLIRContext *context, const ast::Module &program,
                          size_t choice) {
  for (const ast::Function &kernel : program.functions)
    for (size_t step = 0; kernel.isKernel && step < 2; ++step) {
      Signature signature(kernel.parameters.size());
      for (auto [place, parameter] : llvm::enumerate(kernel.parameters)) {
        Type type = pickType(context, choice + place * step);
        if (parameter.access == ingot::host::Access::InOut &&
            !isa<TensorType>(type))
          type = RankedTensorType::get({}, type);
        if (parameter.access != ingot::host::Access::Out &&
            !parameter.defaultValue && !parameter.type)
          signature[place].type = type;
      }
      if (OwningOpRef<ModuleOp> module = specialize(program, kernel, signature);
          module && failed(verify(*module)))
        std::abort();
    }
}

/// LLVM's own libraries are not instrumented, and so do not undo the poison
/// that its inline functions set.
// NOLINTBEGIN: ASan's name.
extern "C" __attribute__((visibility("default"))) const char *
__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0";
}
// NOLINTEND

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef text(reinterpret_cast<const char *>(data), size);
  // An import must not leave the working folder.
  if (text.contains("\"/") || text.contains("../"))
    return -1;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  Source source("fuzz.ing", text);
  DiagnosticLog log(&context, source);
  FailureOr<ast::Module> program = parseProgram(&context, source);
  if (failed(program) != log.hasErrors())
    std::abort();
  if (succeeded(program))
    specializeAll(&context, *program, size);
  (void)log.getText();
  return 0;
}
