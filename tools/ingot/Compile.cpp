//===- Compile.cpp - ingot compile ----------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Target.h"
#include "tools/io/Output.h"

#include <iostream>
#include <unistd.h>

namespace ingot::driver {

static std::string chooseStage(const CompileOptions &options) {
  if (!options.stage.empty())
    return options.stage;
  for (auto [extension, stage] :
       {std::pair(".mlir", "ir"), {".ll", "llvm"}, {".cubin", "cubin"}})
    if (options.output.ends_with(extension))
      return stage;
  return "ptx";
}

void compileKernel(const CompileOptions &options) {
  bool toFile = options.output != "-";
  if (options.output.empty())
    failUsage("-o needs a file name");
  if (toFile)
    io::checkDestination(options.output);
  else if (options.stage == "cubin" && isatty(STDOUT_FILENO))
    failUsage("a cubin is binary; write it to a file with -o FILE");

  std::string code =
      TargetedKernel(options.kernel, options.target).emit(chooseStage(options));
  if (!toFile) {
    std::cout << code;
    return;
  }
  io::OutputSet outputs;
  outputs.add(options.output).write(code);
  outputs.commit();
}

} // namespace ingot::driver
