//===- Report.h - What `explain` says, and its two forms ------------------===//

#ifndef INGOT_CODEGEN_REPORT_H
#define INGOT_CODEGEN_REPORT_H

#include "codegen/LocalArrays.h"
#include "codegen/backend/Ptxas.h"
#include "runtime/Executable.h"

#include <set>

namespace ingot::codegen {

struct VariantReport {
  std::string symbol, name, guard;
  int64_t lanes = 1;
  std::optional<Assembly::Usage> usage;
  std::optional<rt::CallPlan::Launch> chosen;
};

struct LaunchReport {
  std::string space, apart;
  std::set<unsigned> lines;
  std::vector<std::string> reads, writes;
  size_t reductions = 0;
  /// Counts the accesses that differ from each point to every other.
  int64_t bytesPerPoint = 0;
  LocalArrays arrays;
  std::vector<VariantReport> variants;
  /// Whether the arguments lead past it.
  bool isSkipped = false;
};

struct Report {
  std::string kernel, target;
  std::vector<LaunchReport> launches;
  /// Without arguments, that of the variants which take a single launch.
  int64_t launchCount = 0;
  /// Unknown if it depends on sizes that were not given.
  std::optional<int64_t> workspaceBytes;
  /// What multiplies large matrices, if the kernel may have to.
  std::string products;
  /// Those that avoided a product of sparse matrices.
  std::vector<std::string> rewrites;
  /// What runs each solve, and why.
  std::vector<std::string> schedules;
  int64_t libraryCalls = 0;
  /// Where the host waits for a value from the device.
  std::set<unsigned> waitLines;
  /// Those of them where it does so in a loop.
  std::set<unsigned> loopWaitLines;
  bool hasHostLoop = false, hasDeviceLoop = false;
  /// Whether more may follow the launches that the arguments alone decide.
  bool isCutShort = false;
};

std::string printJson(const Report &report);
std::string printProse(const Report &report);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_REPORT_H
