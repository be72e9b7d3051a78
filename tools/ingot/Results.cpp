//===- Results.cpp - Writing, drawing and printing what a run computed ----===//

#include "tools/ingot/Results.h"

#include "tools/ingot/Print.h"
#include "tools/io/Files.h"

#include "tools/io/Npz.h"
#include <iostream>
#include <utility>

namespace ingot::driver {

Results::Results(const RunOptions &options, const Kernel &kernel)
    : kernel(kernel) {
  for (const std::string &word : options.outputs)
    addOutput(word);
  if (archivePath && std::cmp_equal(destinations.size(),
                                    std::ranges::count_if(
                                        getParameters(kernel),
                                        [](const ingot_parameter *parameter) {
                                          return parameter->access != INGOT_IN;
                                        })))
    failUsage("no result is left for ", *archivePath);
  if (options.plot)
    addPlot(*options.plot);
  if (options.axes)
    addAxes(*options.axes);
}

void Results::claimFile(const char *option, const std::string &path) {
  io::checkDestination(path);
  if (!files.insert(io::resolveDestination(path)).second)
    failUsage(option, " names the file ", path, " twice");
}

void Results::addOutput(const std::string &word) {
  std::optional<Assignment> output = Assignment::parse(word);
  if (!output && io::hasExtension(word, ".npz"))
    return addArchive(word);
  if (!output)
    failUsage("-o takes NAME=FILE, or FILE.npz for all results, not '", word,
              "'");
  const auto &[name, path] = *output;
  const ingot_parameter &parameter = findParameter(kernel, name);
  if (parameter.access == INGOT_IN)
    failUsage("-o names '", name, "', which is neither out nor inout");
  if (!destinations.emplace(name, path).second)
    failUsage("-o names '", name, "' twice");
  try {
    if (parameter.has_type)
      io::checkWritable(path, parameter.format, parameter.rank);
    else
      io::checkWritable(path);
  } catch (const io::Error &error) {
    failUsage(error.what());
  }
  claimFile("-o", path);
}

void Results::addArchive(const std::string &path) {
  if (archivePath)
    failUsage("-o names both ", *archivePath, " and ", path,
              " for all results");
  claimFile("-o", path);
  archivePath = path;
}

void Results::addPlot(const std::string &path) {
  if (!io::hasExtension(path, ".svg"))
    failUsage("--plot takes a file whose name ends in .svg, not '", path, "'");
  claimFile("--plot, with -o,", path);
  plotPath = path;
}

void Results::addAxes(const std::string &list) {
  size_t comma = list.find(',');
  axes = {list.substr(0, comma)};
  if (comma != std::string::npos)
    axes.push_back(list.substr(comma + 1));
  for (const std::string &name : axes) {
    if (name.empty() || name.find(',') != std::string::npos)
      failUsage("--axes takes X or ROWS,COLUMNS, not '", list, "'");
    findParameter(kernel, name);
  }
}

plot::Figure Results::draw(std::span<const plot::Variable> results,
                           Arguments &arguments) const {
  std::list<io::HostArray> vectors;
  std::vector<plot::Variable> inputs;
  for (const ingot_parameter *parameter : getParameters(kernel)) {
    const ingot_array *array = arguments.findArray(*parameter);
    if (parameter->access != INGOT_IN || !array)
      continue;
    const ingot_layout &layout = *ingot_array_layout(array);
    if (layout.format == INGOT_DENSE &&
        plot::isVector(std::span(layout.shape, layout.rank)))
      inputs.push_back(
          {parameter->name, &vectors.emplace_back(arguments.read(array))});
  }
  return plot::draw(results, inputs, axes);
}

const std::string *Results::getOnlyFile() const {
  return destinations.size() == 1 && !plotPath && !archivePath
             ? &destinations.begin()->second
             : nullptr;
}

void Results::deliver(Arguments &arguments) const {
  // All that is slow comes before the files, which hold back Ctrl-C.
  std::list<io::HostArray> arrays;
  std::vector<plot::Variable> results;
  std::map<std::string, const io::HostArray *> toWrite;
  io::NamedArrays toArchive;
  std::ostringstream printed;
  for (const ingot_parameter *parameter : getParameters(kernel)) {
    if (parameter->access == INGOT_IN)
      continue;
    const ingot_array *result = arguments.getResult(*parameter);
    const ingot_layout &layout = *ingot_array_layout(result);
    auto file = destinations.find(parameter->name);
    if (file != destinations.end()) {
      io::checkWritable(file->second, layout.format, layout.rank);
      arrays.push_back(arguments.readWhole(result));
      toWrite.emplace(parameter->name, &arrays.back());
    } else if (archivePath) {
      if (layout.format != INGOT_DENSE)
        io::fail("cannot write ", *archivePath, ": '", parameter->name,
                 "' is sparse, and needs a file of its own: -o ",
                 parameter->name, "=FILE");
      toArchive.emplace_back(parameter->name,
                             &arrays.emplace_back(arguments.read(result)));
    } else {
      arrays.push_back(arguments.read(result));
      printResult(printed, parameter->name, layout, arrays.back());
    }
    // A plot shows a sparse result's values alone.
    if (plotPath && arrays.back().isSparse())
      arrays.push_back(arguments.read(result));
    results.push_back({parameter->name, &arrays.back()});
  }
  plot::Figure figure;
  if (plotPath)
    figure = draw(results, arguments);

  // Files come first: a reader that closes our output early must not lose them.
  {
    io::OutputSet outputs;
    for (const auto &[name, array] : toWrite)
      io::writeArray(outputs, destinations.at(name), *array, name);
    if (archivePath)
      io::writeNpz(outputs.add(*archivePath), toArchive);
    if (plotPath)
      outputs.add(*plotPath).write(figure.svg);
    outputs.commit();
  }
  for (const std::string &note : figure.notes)
    std::cerr << "ingot: note: " << note << '\n';
  std::cout << printed.str();
}

} // namespace ingot::driver
