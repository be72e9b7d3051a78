foreach(name Array Fuse Host Ode)
  string(TOLOWER ${name} dialect)
  set(source ${dialect}/${name}Ops.td)
  ingot_tablegen(${source} .h -gen-op-decls)
  ingot_tablegen(${source} .cpp -gen-op-defs)
  ingot_tablegen(${source} Dialect.h -gen-dialect-decls -dialect=${dialect})
  ingot_tablegen(${source} Dialect.cpp -gen-dialect-defs -dialect=${dialect})
endforeach()
foreach(source array/ArrayEnums.td fuse/FuseEnums.td host/HostEnums.td ode/OdeEnums.td)
  ingot_tablegen(${source} .h -gen-enum-decls)
  ingot_tablegen(${source} .cpp -gen-enum-defs)
endforeach()
foreach(name Array Host)
  string(TOLOWER ${name} dialect)
  set(source ${dialect}/${name}Ops.td)
  ingot_tablegen(${source} Attrs.h -gen-attrdef-decls -attrdefs-dialect=${dialect})
  ingot_tablegen(${source} Attrs.cpp -gen-attrdef-defs -attrdefs-dialect=${dialect})
endforeach()

ingot_add_mlir_library(IngotDialects
  SOURCES
    array/ArrayOps.cpp
    array/Conversions.cpp
    array/Elements.cpp
    array/Functions.cpp
    array/Random.cpp
    array/Reductions.cpp
    array/Sizes.cpp
    array/SparseOps.cpp
    array/Sparsity.cpp
    array/Support.cpp
    fuse/FuseOps.cpp
    fuse/LinesOps.cpp
    host/HostOps.cpp
    ode/DenseOutput.cpp
    ode/OdeOps.cpp
    ode/StiffTableaus.cpp
    ode/Tableaus.cpp
    support/Emitter.cpp
    support/Loops.cpp
    tangent/Derivatives.cpp
    tangent/Differentiator.cpp
    tangent/Mixing.cpp
    tangent/Regions.cpp
    tangent/Rules.cpp
    tangent/Sensitivity.cpp
  LINK
    MLIRArithDialect
    MLIRFuncDialect
    MLIRMathDialect
    MLIRMemRefDialect
    MLIRSCFDialect
    MLIRTensorDialect
    MLIRVectorDialect)
