//===- DLPack.h - The layout of DLPack 1 and earlier ----------------------===//
//
// It follows dlpack.h. Debian 12's is too old to have read-only tensors.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_TOOLS_PYTHON_DLPACK_H
#define INGOT_TOOLS_PYTHON_DLPACK_H

#include <cstdint>

namespace ingot::python::dlpack {

enum class DeviceType : int32_t {
  Cpu = 1,
  Cuda = 2,
  CudaHost = 3,
  CudaManaged = 13
};
enum class Code : uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Complex = 5,
  Bool = 6
};

struct DataType {
  bool operator==(const DataType &) const = default;

  Code code;
  uint8_t bits;
  uint16_t lanes;
};

struct Tensor {
  void *data;
  DeviceType deviceType;
  int32_t deviceId;
  int32_t rank;
  DataType type;
  int64_t *shape;
  /// In elements. Null means row-major.
  int64_t *strides;
  uint64_t byteOffset;
};

/// A capsule has the name `Fresh` until a consumer owns its tensor.
struct Managed {
  static constexpr const char *Fresh = "dltensor";

  Tensor tensor;
  void *context;
  void (*deleter)(Managed *);
};

struct Versioned {
  static constexpr const char *Fresh = "dltensor_versioned";

  static constexpr uint64_t ReadOnly = 1;

  uint32_t major = 1, minor = 0;
  void *context;
  void (*deleter)(Versioned *);
  uint64_t flags;
  Tensor tensor;
};

} // namespace ingot::python::dlpack

#endif // INGOT_TOOLS_PYTHON_DLPACK_H
