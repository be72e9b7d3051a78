//===- Forecast.h - The launches that a call has yet to make --------------===//
//
// A first call would compile each device function as it came to its launch, one
// after another. To compile them at once, it runs the host function again, dry,
// with the values that it has read so far. That gets as far as the next read.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_RUNTIME_FORECAST_H
#define INGOT_RUNTIME_FORECAST_H

#include "runtime/Executable.h"

namespace ingot::rt {

class Forecast {
public:
  /// For each value that the real call reads from the device.
  void noteRead(const void *value, int64_t bytes);

  /// The device functions that the call launches, from its start, as far as
  /// that can be told.
  std::vector<int32_t> listFunctions(const CompiledKernel &kernel,
                                     std::span<const ingot_value> arguments,
                                     const Device &device);

private:
  /// A call that has read more is in a loop, whose functions it has by then.
  static constexpr size_t MostReads = 32;

  std::array<uint64_t, MostReads> reads;
  size_t readCount = 0;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_FORECAST_H
