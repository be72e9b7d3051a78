# Without libFuzzer these are only objects, which gives clang-tidy their flags.
function(ingot_add_fuzzer name source library)
  if(INGOT_SANITIZE MATCHES fuzzer)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

ingot_add_fuzzer(ingot-fuzz-files FuzzFiles.cpp IngotIO)
ingot_add_fuzzer(ingot-fuzz-source FuzzSource.cpp IngotFrontend)
