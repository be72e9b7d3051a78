//===- Report.cpp - What `explain` says, and its two forms ----------------===//

#include "codegen/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::codegen;
namespace json = llvm::json;

static json::Value toJson(const VariantReport &variant) {
  json::Object object{{"name", variant.name},
                      {"symbol", variant.symbol},
                      {"when", variant.guard},
                      {"lanes", variant.lanes}};
  if (variant.usage) {
    object["registers"] = variant.usage->registers;
    object["stack_bytes"] = variant.usage->stackBytes;
    object["spilled_bytes"] = variant.usage->spilledBytes;
  }
  if (variant.chosen)
    object["chosen"] = json::Object{{"blocks", variant.chosen->gridSize},
                                    {"threads", variant.chosen->blockSize}};
  return object;
}

std::string codegen::printJson(const Report &report) {
  json::Array details;
  for (const LaunchReport &launch : report.launches) {
    json::Object object{
        {"over", launch.space},
        {"lines", json::Array(launch.lines)},
        {"reads", launch.reads},
        {"writes", launch.writes},
        {"bytes_per_point", launch.bytesPerPoint},
        {"reductions", launch.reductions},
        {"variants", json::Array(llvm::map_range(launch.variants, toJson))}};
    if (json::Array arrays = launch.arrays.toJson(); !arrays.empty()) {
      object["local_arrays"] = std::move(arrays);
      object["stack_bytes"] = launch.arrays.getStackBytes();
    }
    if (!launch.apart.empty())
      object["not_fused_because"] = launch.apart;
    details.push_back(std::move(object));
  }
  json::Object top{{"kernel", report.kernel},
                   {"target", report.target},
                   {"launches", report.launchCount},
                   {"workspace_bytes", report.workspaceBytes},
                   {"details", std::move(details)}};
  if (!report.waitLines.empty())
    top["waits_at_lines"] = json::Array(report.waitLines);
  if (!report.rewrites.empty())
    top["rewrites"] = report.rewrites;
  if (!report.schedules.empty())
    top["schedules"] = report.schedules;
  if (report.isCutShort || report.hasDeviceLoop)
    top["more_launches_may_follow"] = true;
  if (!report.products.empty()) {
    top["large_products"] = report.products;
    top["cublas_calls"] = report.libraryCalls;
  }
  return llvm::formatv("{0:2}\n", json::Value(std::move(top)));
}

static std::string count(int64_t number, StringRef one, StringRef many) {
  return llvm::formatv("{0} {1}", number, number == 1 ? one : many);
}

static void printVariant(raw_ostream &out, const VariantReport &variant) {
  out << llvm::formatv("  {0} {1}: {2}; {3} at a time",
                       variant.chosen ? '*' : '-', variant.name, variant.guard,
                       count(variant.lanes, "point", "points"));
  if (variant.usage)
    out << llvm::formatv("; {0} registers, {1} bytes of stack, {2} spilled",
                         variant.usage->registers, variant.usage->stackBytes,
                         variant.usage->spilledBytes);
  if (variant.chosen)
    out << "\n    these arguments run it, in "
        << count(variant.chosen->gridSize, "block", "blocks") << " of "
        << count(variant.chosen->blockSize, "thread", "threads");
  out << '\n';
}

std::string codegen::printProse(const Report &report) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << report.kernel << " on " << report.target << ": "
      << count(report.launchCount, "launch", "launches") << ", ";
  if (!report.workspaceBytes)
    out << "workspace that depends on the arguments' sizes\n";
  else if (*report.workspaceBytes == 0)
    out << "no workspace\n";
  else
    out << *report.workspaceBytes << " bytes of workspace\n";

  if (report.isCutShort)
    out << "that counts only the launches that the arguments alone decide\n";
  else if (report.hasHostLoop)
    out << "some launches are in a loop on the host\n";
  if (report.hasDeviceLoop)
    out << "some launches are in a loop that the device steers\n";
  for (StringRef rewrite : report.rewrites)
    out << "it computes " << rewrite << '\n';
  for (StringRef schedule : report.schedules)
    out << "it solves with " << schedule << '\n';
  for (unsigned line : report.waitLines)
    out << "the call waits for a value from the device at line " << line
        << (report.loopWaitLines.contains(line) ? " on each pass of a loop"
                                                : "")
        << ", so a graph cannot capture it\n";
  if (!report.products.empty())
    out << "large products go to " << report.products;
  if (report.libraryCalls != 0)
    out << "; these arguments call it "
        << count(report.libraryCalls, "time", "times");
  if (!report.products.empty())
    out << '\n';

  auto list = [](ArrayRef<std::string> names) {
    return names.empty() ? "nothing" : llvm::join(names, ", ");
  };
  for (auto [index, launch] : llvm::enumerate(report.launches)) {
    out << "\nlaunch " << index + 1 << ", over " << launch.space
        << "\n  computes " << (launch.lines.size() == 1 ? "line " : "lines ");
    llvm::interleaveComma(launch.lines, out);
    out << "\n  reads " << list(launch.reads) << "; writes "
        << list(launch.writes) << "; moves " << launch.bytesPerPoint
        << " bytes a point";
    if (launch.reductions != 0)
      out << ", besides the terms of "
          << count(launch.reductions, "reduction", "reductions");
    out << '\n';
    if (!launch.apart.empty())
      out << "  not fused with "
          << (index == 0 ? "the next launch" : "the launch before") << ": "
          << launch.apart << '\n';
    if (launch.isSkipped)
      out << "  these arguments skip it\n";
    launch.arrays.print(out);
    for (const VariantReport &variant : launch.variants)
      printVariant(out, variant);
  }
  return text;
}
