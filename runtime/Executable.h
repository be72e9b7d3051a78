//===- Executable.h - Calling a compiled kernel ---------------------------===//

#ifndef INGOT_RUNTIME_EXECUTABLE_H
#define INGOT_RUNTIME_EXECUTABLE_H

#include "runtime/Abi.h"

#include "runtime/Scratch.h"
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::rt {

/// A parameter of a kernel that is specialised to its argument types.
struct Parameter {
  std::string name;
  ingot_access access;
  /// Passed by value. Only an INGOT_IN parameter can be.
  bool isScalar;
  ingot_format format;
  ingot_dtype dtype;
  int32_t rank;
  /// Sparse only.
  ingot_dtype majorDtype;
  ingot_dtype minorDtype;
};

/// The code of one device function.
struct DeviceCode {
  std::string name;
  /// For `cuda`: PTX or a cubin.
  std::string image;
  /// For `cpu` and `sim`.
  DeviceFunction function = nullptr;
  int64_t sharedBytes = 0;
  /// Whether it has a barrier or a shuffle, so that `sim` needs fibers.
  bool synchronizes = false;
  /// Whether any number of blocks does all the work, so that a GPU may launch
  /// fewer than are asked for.
  bool isElastic = false;
  /// Whether its blocks wait for each other, so that no more may be launched
  /// than can be resident at once.
  bool isCooperative = false;
};

/// What the compiler hands to the runtime.
struct CompiledKernel {
  std::string name;
  std::vector<Parameter> parameters;
  HostFunction host = nullptr;

  int32_t deviceFunctionCount = 0;
  /// Called when a device function is about to be launched for the first time,
  /// so that a JIT compiles only the variants that run. Several threads may ask
  /// at once, each for another. May throw `Error`.
  std::function<DeviceCode(int32_t index)> getDeviceCode;
  /// Optional. Given a message that starts with file:line:column, returns the
  /// source line and caret to put after it, or nothing.
  std::function<std::string(std::string_view message)> quote;
  /// Whether any of its device functions is.
  bool isCooperative = false;
};

/// The scratch memory that a call may take just to be faster, on a device that
/// has no limit.
inline constexpr int64_t MostSpareBytes = 64 << 20;

/// What a call would do.
struct CallPlan {
  struct Launch {
    /// Or -1 for a product by cuBLAS, whose sizes here are 0.
    int32_t deviceFunction;
    int64_t gridSize;
    int64_t blockSize;
  };
  std::vector<Launch> launches;
  int64_t workspaceBytes = 0;
  /// Its parts, by `ScratchPool::Use`.
  std::array<int64_t, ScratchPool::UseCount> scratchBytes = {};
  /// The arrays that it would allocate, each with its parameter's index.
  std::vector<std::pair<size_t, ingot_layout>> outputs;
  /// The host function went on to read device data, so the rest is unknown.
  bool isCutShort = false;
};

/// Runs the host function without allocating or launching. The arrays may be on
/// any device, and an `out` argument may also be INGOT_VALUE_NONE. Only a plan
/// for a GPU uses cuBLAS.
CallPlan planCall(const CompiledKernel &kernel,
                  std::span<const ingot_value> arguments, bool isForGpu = false,
                  int64_t spareBytes = MostSpareBytes);

class ResidentKernel;

/// A compiled kernel on a device. Every interface checks its arguments through
/// this class.
class Executable {
public:
  Executable(ingot_device *device, CompiledKernel kernel);
  ~Executable();

  /// Takes one argument per parameter, and checks each against it. Thread-safe.
  void call(std::span<const ingot_value> arguments, void *stream);

  /// See `ingot_kernel_workspace_size`, and the call that goes with it.
  size_t measureWorkspace(std::span<const ingot_value> arguments) const;
  void call(std::span<const ingot_value> arguments, void *stream,
            std::span<char> workspace);

  ResidentKernel &getResident() const { return *resident; }

private:
  std::unique_ptr<ResidentKernel> resident;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_EXECUTABLE_H
