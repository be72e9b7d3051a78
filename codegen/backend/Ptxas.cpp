//===- Ptxas.cpp - NVIDIA's assembler, where it is installed --------------===//

#include "codegen/backend/Ptxas.h"

#include "codegen/cache/Folder.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace ingot::codegen;

static Expected<std::string> findPtxas() {
  if (ErrorOr<std::string> found = sys::findProgramByName("ptxas"))
    return *found;
  std::string toolkit =
      sys::Process::GetEnv("CUDA_HOME").value_or("/usr/local/cuda") + "/bin";
  if (ErrorOr<std::string> found = sys::findProgramByName("ptxas", {toolkit}))
    return *found;
  return createStringError("ptxas is not on PATH or in " + toolkit +
                           "; it comes with the CUDA Toolkit");
}

static std::string readFile(const Twine &path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

static std::error_code writeFile(StringRef path, StringRef contents) {
  if (!isWithinFileLimit(contents.size()))
    return std::make_error_code(std::errc::file_too_large);
  std::error_code error;
  raw_fd_ostream file(path, error);
  if (error)
    return error;
  file << contents;
  file.close();
  error = file.error();
  // Left set, it is a fatal one.
  file.clear_error();
  return error;
}

static StringMap<Assembly::Usage> parseReport(StringRef report) {
  StringMap<Assembly::Usage> usage;
  for (StringRef entry :
       drop_begin(split(report, "Compiling entry function '"))) {
    auto read = [&](StringRef pattern, int64_t &number) {
      SmallVector<StringRef> groups;
      if (Regex(pattern).match(entry, &groups))
        groups[1].getAsInteger(10, number);
    };
    Assembly::Usage &kernel = usage[entry.split('\'').first];
    read("Used ([0-9]+) registers", kernel.registers);
    read("([0-9]+) bytes stack frame", kernel.stackBytes);
    read("([0-9]+) bytes spill stores", kernel.spilledBytes);
  }
  return usage;
}

Expected<Assembly> ingot::codegen::assemble(StringRef ptx,
                                            StringRef architecture) {
  Expected<std::string> ptxas = findPtxas();
  if (!ptxas)
    return ptxas.takeError();
  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("ingot-ptxas", folder))
    return createStringError("cannot make a temporary folder for ptxas: " +
                             error.message());
  scope_exit cleanup(
      [&] { std::ignore = sys::fs::remove_directories(folder); });

  std::string input = (folder + "/kernel.ptx").str();
  std::string output = (folder + "/kernel.cubin").str();
  std::string log = (folder + "/log").str();
  if (std::error_code error = writeFile(input, ptx))
    return createStringError("cannot write " + input + ": " + error.message());
  int status = sys::ExecuteAndWait(
      *ptxas, {*ptxas, "-v", "-arch", architecture, input, "-o", output},
      std::nullopt, {StringRef(), log, log});
  std::string report = readFile(log);
  if (status != 0)
    return createStringError(*ptxas + " failed: " + StringRef(report).trim());
  return Assembly{readFile(output), parseReport(report)};
}
