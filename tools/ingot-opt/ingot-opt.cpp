//===- ingot-opt.cpp - Runs the compiler's passes one by one --------------===//

#include "codegen/lower/Lowering.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  ingot::registerDialects(registry);
  ingot::registerIngotPasses();
  ingot::registerIngotLoweringPasses();
  mlir::registerCanonicalizer();
  mlir::registerCSE();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Ingot's passes, one by one\n", registry));
}
