//===- Explain.cpp - ingot explain ----------------------------------------===//

#include "tools/ingot/Commands.h"
#include "tools/ingot/Target.h"

#include <iostream>

namespace ingot::driver {

void explainKernel(const ExplainOptions &options) {
  std::string report =
      TargetedKernel(options.kernel, options.target).explain(options.json);
  std::cout << report << (report.ends_with('\n') ? "" : "\n");
}

} // namespace ingot::driver
