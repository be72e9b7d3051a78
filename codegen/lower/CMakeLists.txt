ingot_tablegen(Lowering.td .h -gen-pass-decls -name IngotLowering)

ingot_add_mlir_library(IngotLowering
  SOURCES
    LowerDevice.cpp
    LowerHost.cpp
    LowerMath.cpp
    ToLLVM.cpp
  LINK
    IngotPasses
    MLIRArithToLLVM
    MLIRControlFlowToLLVM
    MLIRFuncToLLVM
    MLIRGPUToNVVMTransforms
    MLIRMathToLLVM
    MLIRMemRefToLLVM
    MLIRSCFToControlFlow
    MLIRUBToLLVM
    MLIRVectorToLLVM)
