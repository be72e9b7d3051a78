# What `cmake --install` and CPack put where. All paths in it are relative, so the
# tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(targets IngotRuntimeShared)
if(INGOT_BUILD_COMPILER)
  list(APPEND targets Ingot ingot-driver)
  file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(ingot-driver PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}")
endif()

if(SKBUILD)
  # A wheel holds no links, and nothing to compile against.
  install(TARGETS Ingot ingot-driver ingot-python
    RUNTIME DESTINATION ingot/bin LIBRARY DESTINATION ingot NAMELINK_SKIP)
  set_target_properties(ingot-driver PROPERTIES INSTALL_RPATH "$ORIGIN/..")
  set_target_properties(ingot-python PROPERTIES INSTALL_RPATH "$ORIGIN")
  return()
endif()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Ingot")
install(TARGETS ${targets} EXPORT IngotTargets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT IngotTargets NAMESPACE Ingot:: DESTINATION "${package}")
install(DIRECTORY runtime/include/ingot TYPE INCLUDE)
write_basic_package_version_file(IngotConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/IngotConfig.cmake cmake/IngotKernels.cmake
  "${PROJECT_BINARY_DIR}/IngotConfigVersion.cmake" DESTINATION "${package}")
install(DIRECTORY docs editors examples DESTINATION "${CMAKE_INSTALL_DATADIR}/ingot"
  PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE NOTICE DESTINATION "${CMAKE_INSTALL_DATADIR}/ingot")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ingot)
set(CPACK_PACKAGE_CONTACT "The Ingot project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "Compiles array expressions, sparse matrices and ODE models into GPU kernels")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
