# Defines Ingot::runtime, Ingot::jit, Ingot::ingot and ingot_add_kernels().
include("${CMAKE_CURRENT_LIST_DIR}/IngotTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/IngotKernels.cmake")
