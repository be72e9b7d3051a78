# ingot_add_kernels(<target> <file> KERNELS <names>... ARCHITECTURES <sm_NN|cpu>...
#                   [TYPES <declarations>...] [OPTIONS <words>...] [PREFIX <text>]
#                   [DEPENDS <files>...])
#
# Compiles kernels of <file> ahead of time, into <target>, which can then include
# <text><name>.h for each. It must link Ingot::runtime or Ingot::jit.
function(ingot_add_kernels target file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "PREFIX"
    "KERNELS;ARCHITECTURES;TYPES;OPTIONS;DEPENDS")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ingot_add_kernels: unexpected ${ARG_UNPARSED_ARGUMENTS}")
  elseif(NOT ARG_KERNELS OR NOT ARG_ARCHITECTURES)
    message(FATAL_ERROR "ingot_add_kernels needs KERNELS and ARCHITECTURES")
  elseif(NOT TARGET Ingot::ingot)
    message(FATAL_ERROR "ingot_add_kernels needs the compiler, which this Ingot lacks")
  endif()
  cmake_path(ABSOLUTE_PATH file)
  list(JOIN ARG_ARCHITECTURES "," architectures)
  list(TRANSFORM ARG_TYPES PREPEND "--type=")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-kernels")
  file(MAKE_DIRECTORY "${folder}")
  foreach(kernel IN LISTS ARG_KERNELS)
    set(name "${ARG_PREFIX}${kernel}")
    add_custom_command(OUTPUT "${folder}/${name}.o" "${folder}/${name}.h"
      COMMAND Ingot::ingot compile "${file}" ${kernel} ${ARG_TYPES} ${ARG_OPTIONS}
        --arch ${architectures} --name ${name} -o "${folder}/${name}.o"
      DEPENDS "${file}" ${ARG_DEPENDS} Ingot::ingot
      COMMENT "Compiling the kernel ${name}" VERBATIM)
    target_sources(${target} PRIVATE "${folder}/${name}.o" "${folder}/${name}.h")
  endforeach()
  # Generated code is not for a project's linters to judge.
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()
