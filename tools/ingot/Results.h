//===- Results.h - Writing, drawing and printing what a run computed ------===//

#ifndef INGOT_TOOLS_INGOT_RESULTS_H
#define INGOT_TOOLS_INGOT_RESULTS_H

#include "tools/ingot/Values.h"
#include "tools/plot/Plot.h"

#include <map>

namespace ingot::driver {

class Results {
public:
  /// Checks -o, --plot and --axes as far as it can before the run, so that a
  /// typo does not waste one. `kernel` must outlive this object.
  Results(const RunOptions &options, const Kernel &kernel);

  /// The file of the kernel's one result, if that is all there is to deliver.
  const std::string *getOnlyFile() const;
  /// Writes every file or none, and prints the results that have no file.
  void deliver(Arguments &arguments) const;

private:
  void addOutput(const std::string &word);
  void addArchive(const std::string &path);
  void addPlot(const std::string &path);
  void addAxes(const std::string &list);
  void claimFile(const char *option, const std::string &path);
  plot::Figure draw(std::span<const plot::Variable> results,
                    Arguments &arguments) const;

  const Kernel &kernel;
  /// The file that -o gives each result, by parameter name.
  std::map<std::string, std::string> destinations;
  /// The .npz that takes the other results.
  std::optional<std::string> archivePath;
  std::optional<std::string> plotPath;
  std::vector<std::string> axes;
  /// With their links followed.
  std::set<std::string> files;
};

} // namespace ingot::driver

#endif // INGOT_TOOLS_INGOT_RESULTS_H
