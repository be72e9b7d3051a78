//===- Main.cpp - The ingot command ---------------------------------------===//

#include "tools/ingot/CommandLine.h"
#include "tools/ingot/Terminal.h"

int main(int argc, char **argv) {
  ingot::driver::reportInterruptions();
  return ingot::driver::runCommandLine(argc, argv);
}
