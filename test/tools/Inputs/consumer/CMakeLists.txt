# A user's project. It finds Ingot, or with INGOT_GIT fetches and builds it.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C CXX)

if(INGOT_GIT)
  include(FetchContent)
  FetchContent_Declare(Ingot GIT_REPOSITORY "${INGOT_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(Ingot)
  set(examples "${ingot_SOURCE_DIR}/examples")
else()
  find_package(Ingot 0.1 REQUIRED)
  cmake_path(APPEND CMAKE_PREFIX_PATH share/ingot/examples OUTPUT_VARIABLE examples)
endif()

add_executable(jit Examples.cpp)
target_compile_definitions(jit PRIVATE EXAMPLES="${examples}")
target_link_libraries(jit PRIVATE Ingot::jit)

add_executable(ahead Examples.cpp)
target_link_libraries(ahead Ingot::runtime)
ingot_add_kernels(ahead "${examples}/adam.ing" KERNELS adam TYPES "w,m,v,g=f64[N]"
  ARCHITECTURES sm_80 cpu)
ingot_add_kernels(ahead "${examples}/descend.ing" KERNELS descend
  TYPES "U=f64[R, C]" "G=csc<f64>[R, C]" ARCHITECTURES sm_80 cpu)
ingot_add_kernels(ahead "${examples}/lorenz.ing" KERNELS sweep TYPES "rho=f64[N]"
  ARCHITECTURES sm_80 cpu PREFIX lorenz_)
