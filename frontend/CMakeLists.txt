# The standard library is embedded, so that there is nothing to find at run time.
set(entries "")
foreach(name boost boost/bins boost/checks boost/losses boost/trees optim)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/library/${name}.ing")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(APPEND entries "{\"${name}\", R\"ingot(${text})ingot\"},\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/frontend/Library.inc"
  CONTENT "@entries@" @ONLY)

ingot_add_mlir_library(IngotFrontend
  SOURCES
    Diagnostics.cpp
    Frontend.cpp
    Imports.cpp
    Source.cpp
    semantics/ArrayBuilder.cpp
    semantics/Branches.cpp
    semantics/Builtins.cpp
    semantics/Calls.cpp
    semantics/Carried.cpp
  semantics/CheckModels.cpp
    semantics/Comprehensions.cpp
    semantics/Derivatives.cpp
    semantics/Elementwise.cpp
    semantics/ElementwiseBuiltins.cpp
    semantics/Expressions.cpp
    semantics/Gathers.cpp
    semantics/Indexing.cpp
    semantics/Item.cpp
    semantics/Kernels.cpp
    semantics/Loops.cpp
    semantics/Models.cpp
    semantics/Noise.cpp
    semantics/OrderBuiltins.cpp
    semantics/RandomBuiltins.cpp
    semantics/RearrangingBuiltins.cpp
    semantics/ReductionBuiltins.cpp
    semantics/ShapeBuiltins.cpp
    semantics/Solve.cpp
    semantics/SolveBuilder.cpp
    semantics/SparseBuiltins.cpp
    semantics/SparseMatrices.cpp
    semantics/SparseReductions.cpp
    semantics/SparseStatements.cpp
    semantics/Statements.cpp
    semantics/Types.cpp
    syntax/Lexer.cpp
    syntax/ParseDeclarations.cpp
    syntax/ParseExpressions.cpp
    syntax/ParseModels.cpp
    syntax/ParseStatements.cpp
    syntax/Parser.cpp
  LINK
    IngotDialects)
