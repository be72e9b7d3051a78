//===- Commands.h - The subcommands and their options ---------------------===//
//
// A subcommand writes its result to standard output, and throws if it fails.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_TOOLS_INGOT_COMMANDS_H
#define INGOT_TOOLS_INGOT_COMMANDS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot::driver {

/// FILE [KERNEL] [NAME=VALUE...] [--type DECLARATION...]
struct KernelOptions {
  std::string file;
  std::vector<std::string> words;
  std::vector<std::string> types;
  /// For ingot_compile_with_flags.
  uint32_t flags = 0;
};

/// [--arch sm_NN | --device DEVICE]
struct TargetOptions {
  std::optional<std::string> arch;
  std::string device = "auto";
};

struct RunOptions {
  KernelOptions kernel;
  std::vector<std::string> outputs;
  std::optional<std::string> plot;
  /// NAME or ROWS,COLUMNS.
  std::optional<std::string> axes;
  std::string device = "auto";
  std::optional<std::string> memoryLimit;
  bool time = false;
};

struct CompileOptions {
  KernelOptions kernel;
  TargetOptions target;
  /// If empty, the output's extension decides.
  std::string stage;
  std::string output = "-";
  /// What the symbols of an object file start with.
  std::optional<std::string> name;
};

struct ExplainOptions {
  KernelOptions kernel;
  TargetOptions target;
  bool json = false;
};

void runKernel(const RunOptions &options);
void compileKernel(const CompileOptions &options);
void checkProgram(const KernelOptions &options);
void explainKernel(const ExplainOptions &options);
void listDevices();

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_COMMANDS_H
