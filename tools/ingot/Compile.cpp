//===- Compile.cpp - ingot compile ----------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Target.h"
#include "tools/io/Output.h"

#include <iostream>
#include <unistd.h>

namespace ingot::driver {

void compileKernel(const CompileOptions &options) {
  bool toFile = options.output != "-";
  if (options.output.empty())
    failUsage("-o needs a file name");
  if (toFile)
    io::checkDestination(options.output);
  else if (options.stage == "cubin" && isatty(STDOUT_FILENO))
    failUsage("a cubin is binary; write it to a file with -o FILE");

  std::string code =
      TargetedKernel(options.kernel, options.target).emit(options.stage);
  if (!toFile) {
    std::cout << code;
    return;
  }
  io::OutputSet outputs;
  outputs.add(options.output).write(code);
  outputs.commit();
}

} // namespace ingot::driver
