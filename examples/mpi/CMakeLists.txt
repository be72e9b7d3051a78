# It builds by itself against an installed Ingot, and as a part of Ingot's build.
cmake_minimum_required(VERSION 3.25)
project(IngotMpiExample LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Ingot REQUIRED)
endif()
find_package(MPI REQUIRED COMPONENTS C)

add_executable(ingot-mpi-ensemble Ensemble.cpp)
target_compile_definitions(ingot-mpi-ensemble PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(ingot-mpi-ensemble PRIVATE Ingot::runtime MPI::MPI_C)
ingot_add_kernels(ingot-mpi-ensemble share.ing KERNELS share ARCHITECTURES sm_75 sm_90 cpu
  DEPENDS ../lorenz.ing)
