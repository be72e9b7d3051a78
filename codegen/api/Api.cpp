//===- Api.cpp - The half of the C API that compiles ----------------------===//

#include "codegen/api/Canonicalize.h"
#include "codegen/api/Evaluate.h"
#include "codegen/api/Program.h"
#include "runtime/Error.h"
#include "runtime/Message.h"
#include "runtime/RefCounted.h"

#include "runtime/Kernel.h"
#include "llvm/ADT/StringExtras.h"

using namespace ingot;
using rt::guard;
using rt::requireNonNull;

// The handles' names are those of the C API.
// NOLINTBEGIN(readability-identifier-naming)
struct ingot_program : rt::RefCounted, codegen::Program {
  using Program::Program;
};

// NOLINTEND(readability-identifier-naming)

namespace {
struct JitKernel final : ingot_kernel {
  std::span<const ingot_parameter> getParameters() const override {
    return kernel->getParameters();
  }
  void apply(std::span<const ingot_argument> arguments,
             const Action &action) override {
    kernel->apply({arguments.data(), arguments.size()}, action);
  }

  rt::Ref<ingot_program> program;
  /// Set if this is a copy with declared types, which the program lacks.
  std::unique_ptr<codegen::Kernel> copy;
  codegen::Kernel *kernel = nullptr;
};
} // namespace

static const JitKernel &getJit(const ingot_kernel *kernel) {
  requireNonNull(kernel, "kernel");
  const auto *own = dynamic_cast<const JitKernel *>(kernel);
  if (!own)
    rt::fail(
        INGOT_ERROR_USAGE,
        "this needs the compiler, but the kernel was compiled ahead of time");
  return *own;
}

static llvm::ArrayRef<ingot_argument>
checkArguments(const ingot_kernel *kernel, const ingot_argument *arguments,
               size_t count) {
  return {rt::getArguments(kernel, arguments, count).data(), count};
}

static codegen::Options toOptions(uint32_t flags) {
  constexpr uint32_t Known = INGOT_DETERMINISTIC | INGOT_FAST_MATH |
                             INGOT_UNCHECKED | INGOT_REPORT_PROGRESS |
                             INGOT_NO_REASSOCIATE;
  if (uint32_t unknown = flags & ~Known)
    rt::fail(INGOT_ERROR_USAGE, "unknown compile flags 0x",
             llvm::utohexstr(unknown));
  return {.isDeterministic = (flags & INGOT_DETERMINISTIC) != 0,
          .isFastMath = (flags & INGOT_FAST_MATH) != 0,
          .isUnchecked = (flags & INGOT_UNCHECKED) != 0,
          .reportsProgress = (flags & INGOT_REPORT_PROGRESS) != 0,
          .keepsAssociation = (flags & INGOT_NO_REASSOCIATE) != 0};
}

ingot_error *ingot_compile(const char *source, size_t size,
                           const char *fileName, ingot_device *device,
                           ingot_program **program) {
  return ingot_compile_with_flags(source, size, fileName, device, 0, program);
}

ingot_error *ingot_compile_with_flags(const char *source, size_t size,
                                      const char *fileName,
                                      ingot_device *device, uint32_t flags,
                                      ingot_program **program) {
  return guard([&] {
    requireNonNull(source, "source");
    requireNonNull(program, "program");
    *program = new ingot_program(fileName ? fileName : "<source>",
                                 {source, size}, device, toOptions(flags));
  });
}

void ingot_program_retain(ingot_program *program) {
  if (program)
    program->retain();
}

void ingot_program_release(ingot_program *program) {
  if (program)
    program->release();
}

size_t ingot_program_kernel_count(const ingot_program *program) {
  return program ? program->getKernels().size() : 0;
}

const char *ingot_program_kernel_name(const ingot_program *program,
                                      size_t index) {
  if (index >= ingot_program_kernel_count(program))
    return nullptr;
  return program->getKernels()[index]->getName().c_str();
}

ingot_error *ingot_program_kernel(ingot_program *program, const char *name,
                                  ingot_kernel **kernel) {
  return guard([&] {
    requireNonNull(program, "program");
    requireNonNull(kernel, "kernel");
    auto handle = rt::Ref<JitKernel>::make();
    handle->program = rt::Ref(*program);
    handle->kernel = &program->findKernel(name);
    *kernel = handle.take();
  });
}

ingot_error *ingot_kernel_declare(const ingot_kernel *kernel,
                                  const char *declaration,
                                  ingot_kernel **declared) {
  return guard([&] {
    requireNonNull(kernel, "kernel");
    requireNonNull(declaration, "declaration");
    requireNonNull(declared, "declared");
    auto handle = rt::Ref<JitKernel>::make();
    handle->program = rt::Ref(*getJit(kernel).program);
    handle->copy = getJit(kernel).kernel->declare(declaration);
    handle->kernel = handle->copy.get();
    *declared = handle.take();
  });
}

ingot_error *ingot_kernel_call_each(ingot_kernel *kernel,
                                    const ingot_argument *arguments,
                                    size_t count, size_t sets, void *stream) {
  return guard([&] {
    if (count != 0 && sets > PTRDIFF_MAX / sizeof(ingot_argument) / count)
      rt::fail(INGOT_ERROR_USAGE, "there cannot be ", sets, " sets of ", count,
               " arguments");
    llvm::ArrayRef<ingot_argument> given =
        checkArguments(kernel, arguments, count * sets);
    getJit(kernel).kernel->callEach(given, sets, stream);
  });
}

ingot_error *ingot_kernel_call_in_batches(ingot_kernel *kernel,
                                          const ingot_argument *arguments,
                                          size_t count) {
  return guard([&] {
    llvm::ArrayRef<ingot_argument> given =
        checkArguments(kernel, arguments, count);
    getJit(kernel).kernel->callInBatches(given);
  });
}

ingot_error *ingot_kernel_call_in_panels(ingot_kernel *kernel,
                                         const ingot_argument *arguments,
                                         size_t count,
                                         ingot_panel_receiver receive,
                                         void *context) {
  return guard([&] {
    llvm::ArrayRef<ingot_argument> given =
        checkArguments(kernel, arguments, count);
    requireNonNull(reinterpret_cast<void *>(receive), "receive");
    getJit(kernel).kernel->callInPanels(given, [&](const ingot_panel &panel) {
      return receive(context, &panel) == 0;
    });
  });
}

ingot_error *ingot_kernel_emit(ingot_kernel *kernel, const char *stage,
                               const char *target,
                               const ingot_argument *arguments, size_t count,
                               ingot_text *text) {
  return guard([&] {
    llvm::ArrayRef<ingot_argument> given =
        checkArguments(kernel, arguments, count);
    requireNonNull(stage, "stage");
    requireNonNull(text, "text");
    *text = rt::makeText(getJit(kernel).kernel->emit(stage, target, given));
  });
}

ingot_error *ingot_kernel_emit_object(ingot_kernel *kernel, const char *name,
                                      const char *targets,
                                      const ingot_argument *arguments,
                                      size_t count, ingot_text *object,
                                      ingot_text *header) {
  return guard([&] {
    llvm::ArrayRef<ingot_argument> given =
        checkArguments(kernel, arguments, count);
    requireNonNull(object, "object");
    requireNonNull(header, "header");
    auto [code, text] = getJit(kernel).kernel->emitObject(name, targets, given);
    ingot_text first = rt::makeText(code);
    std::unique_ptr<ingot_text, void (*)(ingot_text *)> owner(
        &first, ingot_text_release);
    *header = rt::makeText(text);
    *object = *owner.release();
  });
}

ingot_error *ingot_kernel_explain(ingot_kernel *kernel, int asJson,
                                  const char *target,
                                  const ingot_argument *arguments, size_t count,
                                  ingot_text *text) {
  return guard([&] {
    llvm::ArrayRef<ingot_argument> given =
        checkArguments(kernel, arguments, count);
    requireNonNull(text, "text");
    *text = rt::makeText(
        getJit(kernel).kernel->explain(asJson != 0, target, given));
  });
}

ingot_error *ingot_evaluate(const char *expression, const char *label,
                            ingot_device *device, ingot_value *value) {
  return guard([&] {
    requireNonNull(expression, "expression");
    requireNonNull(device, "device");
    requireNonNull(value, "value");
    *value =
        codegen::evaluate(expression, label ? label : "<expression>", device);
  });
}

ingot_error *ingot_array_canonicalize(ingot_device *device,
                                      const ingot_array *view,
                                      ingot_array **array) {
  return guard([&] {
    requireNonNull(device, "device");
    requireNonNull(array, "array");
    const ingot_layout *layout = ingot_array_layout(view);
    if (!layout || layout->format == INGOT_DENSE)
      rt::fail(INGOT_ERROR_USAGE, "only a sparse matrix can be made canonical");
    *array = codegen::canonicalize(device, *layout);
  });
}

void ingot_value_release(ingot_value *value) {
  if (value)
    codegen::releaseValue(*value);
}
