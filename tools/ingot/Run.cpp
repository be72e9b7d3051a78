//===- Run.cpp - ingot run ------------------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Print.h"
#include "tools/ingot/Values.h"
#include "tools/io/Files.h"

#include <charconv>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>

namespace ingot::driver {

/// The file that -o gives each result, by parameter name.
using Destinations = std::map<std::string, std::string>;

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

/// Finds what it can before the run, so that a typo does not waste one.
static Destinations parseDestinations(const std::vector<std::string> &words,
                                      const Kernel &kernel) {
  Destinations destinations;
  std::set<std::string> files;
  for (const std::string &word : words) {
    std::optional<Assignment> output = Assignment::parse(word);
    if (!output)
      failUsage("-o takes NAME=FILE, not '", word, "'");
    const auto &[name, path] = *output;
    const ingot_parameter &parameter = findParameter(kernel, name);
    if (parameter.access == INGOT_IN)
      failUsage("-o names '", name, "', which is neither out nor inout");
    if (!destinations.emplace(name, path).second)
      failUsage("-o names '", name, "' twice");
    try {
      if (parameter.has_type)
        io::checkWritable(path, parameter.format, parameter.rank);
      else
        io::checkWritable(path);
    } catch (const io::Error &error) {
      failUsage(error.what());
    }
    io::checkDestination(path);
    if (!files.insert(io::resolveDestination(path)).second)
      failUsage("-o names the file ", path, " twice");
  }
  return destinations;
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

static void deliverResults(const Kernel &kernel, Arguments &arguments,
                           const Destinations &destinations) {
  // Files come first: a reader that closes our output early must not lose them.
  std::ostringstream printed;
  {
    io::OutputSet outputs;
    for (const ingot_parameter *parameter : getParameters(kernel)) {
      if (parameter->access == INGOT_IN)
        continue;
      const ingot_array *result = arguments.getResult(*parameter);
      const ingot_layout &layout = *ingot_array_layout(result);
      auto destination = destinations.find(parameter->name);
      if (destination == destinations.end()) {
        printResult(printed, parameter->name, layout,
                    arguments.download(result));
        continue;
      }
      io::checkWritable(destination->second, layout.format, layout.rank);
      io::writeArray(outputs, destination->second, arguments.download(result));
    }
    outputs.commit();
  }
  std::cout << printed.str();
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
  Invocation invocation(options.kernel);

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
  Destinations destinations = parseDestinations(options.outputs, kernel);
  if (options.device == "auto")
    announceChoice(device);

  Arguments arguments(device.get());
  arguments.load(kernel, invocation.getValues());
  arguments.addOutputs(kernel);
  // Expressions launch kernels too, which must not count as this one's.
  check(ingot_device_wait(device.get()));
  std::chrono::nanoseconds compileTimeBefore = getCompileTime();
  uint64_t launchesBefore = getLaunches();

  Stopwatch call;
  call.time([&] {
    check(ingot_kernel_call(kernel.get(), arguments.data(), arguments.size(),
                            nullptr));
    check(ingot_device_wait(device.get()));
  });
  std::chrono::nanoseconds kernelTime =
      call.getTotal() - (getCompileTime() - compileTimeBefore);
  uint64_t launches = getLaunches() - launchesBefore;

  deliverResults(kernel, arguments, destinations);
  if (options.time) {
    reportTime("compile", frontEnd.getTotal() + getCompileTime()) << '\n';
    reportTime("transfer", arguments.getTransferTime()) << '\n';
    reportTime("kernel", kernelTime)
        << " in " << launches << (launches == 1 ? " launch\n" : " launches\n");
  }
}

} // namespace ingot::driver
