//===- Run.cpp - ingot run ------------------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Panels.h"
#include "tools/ingot/ProgressBar.h"
#include "tools/ingot/Results.h"
#include "tools/ingot/Terminal.h"
#include "tools/ingot/Warnings.h"

#include <charconv>
#include <iomanip>
#include <iostream>

namespace ingot::driver {

/// Reads "8G", "1.5GiB", "512mb" or "4096". Every unit is a power of 1024.
static uint64_t parseMemoryLimit(const std::string &text) {
  double bytes = 0;
  const char *end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, bytes).ptr, end);
  for (char &c : unit)
    c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  bool isKnown = unit.empty() || unit == "B";
  double scale = 1;
  for (const std::string prefix : {"K", "M", "G", "T"}) {
    scale *= 1024;
    if (unit == prefix || unit == prefix + "B" || unit == prefix + "IB") {
      bytes *= scale;
      isKnown = true;
    }
  }
  if (!isKnown || !(bytes >= 1 && bytes < 0x1p63))
    failUsage("--memory-limit takes a size such as 512M or 8G, not '", text,
              "'");
  return static_cast<uint64_t>(bytes);
}

static void announceChoice(const Device &device) {
  std::string_view name = ingot_device_name(device.get());
  std::cerr << "ingot: using " << name << " ("
            << ingot_device_description(device.get()) << ")";
  if (int gpus = 0; name == "cpu")
    if (Error error{ingot_gpu_count(&gpus)})
      std::cerr << "; no GPU: " << ingot_error_message(error.get());
  std::cerr << '\n';
}

static bool hasInout(const Kernel &kernel) {
  return std::ranges::count(getParameters(kernel), INGOT_INOUT,
                            &ingot_parameter::access) != 0;
}

/// Runs `call` until the device has finished, and says how its solves fared.
static void watch(ingot_device *device, const auto &call) {
  ingot_tally before = readTally(device);
  {
    std::optional<ProgressBar> bar;
    if (hasTerminal())
      bar.emplace(device);
    check(call());
    check(ingot_device_wait(device));
  }
  warnOfFailures(std::cerr, before, readTally(device));
}

/// Makes one call if the arrays fit the device, and otherwise runs in panels or
/// in batches. Returns whether the results have yet to be delivered.
static bool compute(ingot_device *device, const Kernel &kernel,
                    Arguments &arguments, const Results &results) {
  std::optional<std::string> overflow = arguments.getOverflow();
  uint64_t launches = ingot_device_counter(device, INGOT_COUNTER_LAUNCHES);
  try {
    if (!overflow) {
      watch(device, [&] {
        return ingot_kernel_call(kernel.get(), arguments.data(),
                                 arguments.size(), nullptr);
      });
      return true;
    }
  } catch (const Failure &failure) {
    bool mayHaveChangedInputs =
        hasInout(kernel) &&
        launches != ingot_device_counter(device, INGOT_COUNTER_LAUNCHES);
    if (!failure.isOutOfMemory() || mayHaveChangedInputs)
      throw;
    if (const std::string *path = results.getOnlyFile();
        path && writeInPanels(kernel, arguments, *path))
      return false;
    overflow = failure.what();
  }
  std::cerr << "ingot: trying batches (" << *overflow << ")\n";
  // What the first attempt did launch must not count in the second's tally.
  check(ingot_device_wait(device));
  arguments.moveToHost();
  watch(device, [&] {
    return ingot_kernel_call_in_batches(kernel.get(), arguments.data(),
                                        arguments.size());
  });
  return true;
}

static std::ostream &reportTime(const char *label,
                                std::chrono::nanoseconds time) {
  std::chrono::duration<double, std::milli> milliseconds = time;
  return std::cerr << std::left << std::setw(8) << label << std::right
                   << std::setw(12) << std::fixed << std::setprecision(3)
                   << milliseconds.count() << " ms";
}

void runKernel(const RunOptions &options) {
  std::optional<uint64_t> memoryLimit;
  if (options.memoryLimit)
    memoryLimit = parseMemoryLimit(*options.memoryLimit);
  KernelOptions kernelOptions = options.kernel;
  if (hasTerminal())
    kernelOptions.flags |= INGOT_REPORT_PROGRESS;
  Invocation invocation(kernelOptions);

  Device device = openDevice(options.device);
  if (memoryLimit)
    ingot_device_set_memory_limit(device.get(), *memoryLimit);
  auto getCompileTime = [&] {
    return std::chrono::nanoseconds(
        ingot_device_counter(device.get(), INGOT_COUNTER_COMPILE_NANOSECONDS));
  };
  auto getLaunches = [&] {
    return ingot_device_counter(device.get(), INGOT_COUNTER_LAUNCHES);
  };

  Stopwatch frontEnd;
  Kernel kernel = frontEnd.time(
      [&] { return invocation.findKernel(invocation.compile(device.get())); });
  Results results(options, kernel);
  if (options.device == "auto")
    announceChoice(device);

  Arguments arguments(device.get());
  arguments.load(kernel, invocation.getValues(kernel));
  arguments.addOutputs(kernel);
  // Expressions launch kernels too, which must not count as this one's.
  check(ingot_device_wait(device.get()));
  std::chrono::nanoseconds compileTimeBefore = getCompileTime();
  uint64_t launchesBefore = getLaunches();

  Stopwatch call;
  bool isPending = call.time(
      [&] { return compute(device.get(), kernel, arguments, results); });
  std::chrono::nanoseconds kernelTime =
      call.getTotal() - (getCompileTime() - compileTimeBefore);
  uint64_t launches = getLaunches() - launchesBefore;

  if (isPending)
    results.deliver(arguments);
  if (options.time) {
    reportTime("compile", frontEnd.getTotal() + getCompileTime()) << '\n';
    reportTime("transfer", arguments.getTransferTime()) << '\n';
    reportTime("kernel", kernelTime)
        << " in " << launches << (launches == 1 ? " launch" : " launches")
        << " on " << ingot_device_name(device.get()) << '\n';
  }
}

} // namespace ingot::driver
