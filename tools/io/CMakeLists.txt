find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(INGOT_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
# Debian's CMake package for libzip also demands that its tools be installed.
find_library(INGOT_LIBZIP zip REQUIRED)
find_path(INGOT_LIBZIP_INCLUDE zipconf.h REQUIRED)
mark_as_advanced(INGOT_FAST_FLOAT_INCLUDE INGOT_LIBZIP INGOT_LIBZIP_INCLUDE)

add_library(IngotIO STATIC
  Blocks.cpp
  Convert.cpp
  Csv.cpp
  CsvCell.cpp
  CsvRows.cpp
  CsvTable.cpp
  CsvWriter.cpp
  Element.cpp
  Error.cpp
  Files.cpp
  HostArray.cpp
  Input.cpp
  MatrixMarket.cpp
  MatrixMarketWriter.cpp
  Npy.cpp
  Npz.cpp
  NpzWriter.cpp
  Output.cpp
  PanelWriter.cpp
  SizedZip.cpp
  Sparse.cpp
  TextOutput.cpp
  Utf8.cpp
  Zip.cpp
  ZipWriter.cpp)
target_include_directories(IngotIO SYSTEM
  PUBLIC "${INGOT_LIBZIP_INCLUDE}"
  PRIVATE "${INGOT_FAST_FLOAT_INCLUDE}")
target_link_libraries(IngotIO PUBLIC "${INGOT_LIBZIP}" Threads::Threads ZLIB::ZLIB)
