//===- Frontend.cpp - From Ingot source to array, ode and host ops --------===//

#include "frontend/Frontend.h"

#include "dialects/ode/OdeOps.h"
#include "dialects/tangent/Derivatives.h"
#include "frontend/Imports.h"
#include "frontend/semantics/Translator.h"
#include "frontend/syntax/Parser.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::frontend;

/// A new module that `fill` has filled, or null if it reported an error.
static OwningOpRef<ModuleOp> translate(const ast::Module &program,
                                       Location location,
                                       function_ref<void(Translator &)> fill) {
  MLIRContext *context = location.getContext();
  context->loadDialect<array::ArrayDialect, func::FuncDialect,
                       host::HostDialect, ode::OdeDialect>();
  bool hasFailed = false;
  ScopedDiagnosticHandler watcher(context, [&](Diagnostic &diagnostic) {
    hasFailed |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
    // Leaves the diagnostic to the handlers that print.
    return failure();
  });
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  Translator translator(program, *module);
  fill(translator);
  return hasFailed ? nullptr : std::move(module);
}

/// Likewise, for code that is to run.
static OwningOpRef<ModuleOp>
translateWhole(const ast::Module &program, Location location,
               function_ref<void(Translator &)> fill) {
  OwningOpRef<ModuleOp> module = translate(program, location, fill);
  if (!module || failed(tangent::expandDerivatives(*module)))
    return nullptr;
  return module;
}

static LogicalResult checkNamesDiffer(const ast::Module &program) {
  // Kernels are never called from source, so they have names of their own.
  llvm::StringMap<Location> kernels, callees;
  bool hasFailed = false;
  auto add = [&](llvm::StringMap<Location> &names,
                 const ast::Identifier &name) {
    auto [first, isNew] = names.try_emplace(name.text, name.location);
    if (!isNew) {
      auto line = [](Location place) {
        return cast<FileLineColLoc>(place).getLine();
      };
      auto [earlier, later] = std::minmax(
          first->second, name.location,
          [&](Location a, Location b) { return line(a) < line(b); });
      (emitError(later) << "'" << name.text << "' is already defined")
              .attachNote(earlier)
          << "it was defined here";
    }
    hasFailed |= !isNew;
  };
  for (const ast::Model &model : program.models)
    add(callees, model.name);
  for (const ast::Function &function : program.functions)
    add(function.isKernel ? kernels : callees, function.name);
  return failure(hasFailed);
}

static LogicalResult checkModule(const ast::Module &module) {
  bool isValid = succeeded(checkNamesDiffer(module));
  auto check = [&](const ast::Identifier &name,
                   function_ref<void(Translator &)> body) {
    isValid &= static_cast<bool>(translate(module, name.location, body));
  };
  for (const ast::Model &model : module.models)
    check(model.name,
          [&](Translator &translator) { translator.checkModel(model); });
  for (const ast::Function &function : module.functions)
    check(function.name, [&](Translator &translator) {
      if (function.isKernel)
        translator.translateKernel(
            function,
            Signature(function.parameters.size(), {.isUnknown = true}));
      else
        translator.checkFunction(function);
    });
  return success(isValid);
}

FailureOr<ast::Module> frontend::parseProgram(MLIRContext *context,
                                              Source &source) {
  return loadModule(context, source, checkModule);
}

OwningOpRef<ModuleOp> frontend::specialize(const ast::Module &program,
                                           const ast::Function &kernel,
                                           const Signature &signature) {
  return translateWhole(program, kernel.name.location,
                        [&](Translator &translator) {
                          translator.translateKernel(kernel, signature);
                        });
}

FailureOr<Evaluation> frontend::evaluate(MLIRContext *context,
                                         const Source &source) {
  ast::ExprPtr expr = Parser(context, source).parseLoneExpression();
  if (!expr)
    return failure();
  Evaluation evaluation;
  evaluation.kernel =
      translateWhole({}, expr->location, [&](Translator &translator) {
        Item value = translator.translateExpression(*expr, source.getName());
        const auto *operand = value.getIf<Operand>();
        evaluation.constant = Translator::getConstant(value);
        evaluation.isWeakScalar =
            operand && operand->isScalar() && operand->element.isWeak;
      });
  if (!evaluation.kernel)
    return failure();
  return evaluation;
}

FailureOr<ast::TypeDeclaration>
frontend::parseTypeDeclaration(MLIRContext *context, const Source &source) {
  return Parser(context, source).parseTypeDeclaration();
}
