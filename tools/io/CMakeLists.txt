# Static archives come first, so that `ingot` runs where these are not installed.
find_library(INGOT_ZLIB NAMES libz.a z REQUIRED)
find_library(INGOT_MINIZIP NAMES libminizip.a minizip REQUIRED)
find_path(INGOT_MINIZIP_INCLUDE minizip/unzip.h REQUIRED)
find_path(INGOT_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
mark_as_advanced(INGOT_ZLIB INGOT_MINIZIP INGOT_MINIZIP_INCLUDE
  INGOT_FAST_FLOAT_INCLUDE)

add_library(IngotIO STATIC
  Convert.cpp
  Csv.cpp
  Element.cpp
  Files.cpp
  HostArray.cpp
  Input.cpp
  MatrixMarket.cpp
  Npy.cpp
  Npz.cpp
  Output.cpp
  Sparse.cpp
  Zip.cpp)
target_include_directories(IngotIO SYSTEM
  PUBLIC "${INGOT_MINIZIP_INCLUDE}"
  PRIVATE "${INGOT_FAST_FLOAT_INCLUDE}")
target_link_libraries(IngotIO PUBLIC "${INGOT_MINIZIP}" "${INGOT_ZLIB}")
