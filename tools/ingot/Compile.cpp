//===- Compile.cpp - ingot compile ----------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Target.h"
#include "tools/io/Output.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <unistd.h>

namespace ingot::driver {

static std::string chooseStage(const CompileOptions &options) {
  if (!options.stage.empty())
    return options.stage;
  for (auto [extension, stage] : {std::pair(".mlir", "ir"),
                                  {".ll", "llvm"},
                                  {".cubin", "cubin"},
                                  {".o", "obj"}})
    if (options.output.ends_with(extension))
      return stage;
  return "ptx";
}

/// The user did not name the header, and may have one of that name.
static void refuseForeignHeader(const std::string &path) {
  std::error_code ignored;
  std::string line;
  if (std::filesystem::is_regular_file(path, ignored) &&
      std::getline(std::ifstream(path), line) &&
      !line.starts_with("/* Written by `ingot compile`"))
    failUsage("the object file's header would replace ", path,
              ", which `ingot compile` did not write; give -o another name");
}

static void writeObject(const CompileOptions &options) {
  std::string header =
      std::filesystem::path(options.output).replace_extension(".h");
  if (options.output == "-" || header == options.output)
    failUsage("an object file needs a name such as -o kernel.o; its header is "
              "then kernel.h");
  io::checkDestination(options.output);
  io::checkDestination(header);
  refuseForeignHeader(header);
  auto [code, text] =
      TargetedKernel(options.kernel, options.target, /*takesList=*/true)
          .emitObject(options.name);
  io::OutputSet outputs;
  outputs.add(options.output).write(code);
  outputs.add(header).write(text);
  outputs.commit();
}

void compileKernel(const CompileOptions &options) {
  bool toFile = options.output != "-";
  if (options.output.empty())
    failUsage("-o needs a file name");
  // A stored module may be stored again, which loses nothing.
  std::error_code ignored;
  if (options.output.ends_with(".ing") ||
      (std::filesystem::equivalent(options.output, options.kernel.file,
                                   ignored) &&
       !(options.kernel.file.ends_with(".mlir") &&
         chooseStage(options) == "ir")))
    failUsage("-o ", options.output,
              " names a source; give the compiled code another name");
  if (chooseStage(options) == "obj")
    return writeObject(options);
  if (options.name)
    failUsage("--name is for --emit obj");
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
