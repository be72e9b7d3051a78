//===- CommandLine.h - Options, help and the exit status ------------------===//

#ifndef INGOT_TOOLS_INGOT_COMMANDLINE_H
#define INGOT_TOOLS_INGOT_COMMANDLINE_H

namespace ingot::driver {

/// Does what `ingot` does with these arguments, and returns its exit status.
int runCommandLine(int argc, const char *const *argv);

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_COMMANDLINE_H
