//===- Invocation.cpp - The kernel and values that a command names --------===//

#include "tools/ingot/Invocation.h"

#include "tools/io/Files.h"

#include <iostream>
#include <map>
#include <set>

namespace ingot::driver {

std::optional<Assignment> Assignment::parse(const std::string &word) {
  size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == word.size())
    return std::nullopt;
  return Assignment{word.substr(0, equals), word.substr(equals + 1)};
}

Invocation::Invocation(const KernelOptions &options)
    : file(options.file), types(options.types), flags(options.flags) {
  std::set<std::string> names;
  for (const std::string &word : options.words) {
    if (std::optional<Assignment> value = Assignment::parse(word)) {
      if (!names.insert(value->name).second)
        failUsage("'", value->name, "' is given twice");
      values.push_back(*value);
    } else if (io::hasExtension(word, ".npz")) {
      archives.push_back(word);
    } else if (!kernelName && !hasValues() &&
               word.find_first_of("=./") == std::string::npos) {
      kernelName = word;
    } else {
      failUsage("expected NAME=VALUE, found '", word, "'",
                values.empty() ? "" : "; quote a value that has spaces");
    }
  }
  source = io::readText(file);
}

Program Invocation::compile(ingot_device *device) const {
  return create<Program>(ingot_compile_with_flags, source.data(), source.size(),
                         file.c_str(), device, flags);
}

Kernel Invocation::findKernel(const Program &program) const {
  auto kernel = create<Kernel>(ingot_program_kernel, program.get(),
                               kernelName ? kernelName->c_str() : nullptr);
  for (const std::string &type : types)
    kernel = create<Kernel>(ingot_kernel_declare, kernel.get(), type.c_str());
  for (const Assignment &value : values)
    if (findParameter(kernel, value.name).access == INGOT_OUT)
      failUsage("'", value.name,
                "' is an out parameter, so it takes no value; "
                "`ingot run` saves it with -o ",
                value.name, "=FILE");
  return kernel;
}

std::vector<Assignment> Invocation::getValues(const Kernel &kernel) const {
  std::vector<Assignment> all = values;
  std::map<std::string, std::string> sources;
  for (const std::string &path : archives) {
    std::vector<std::string> names = io::listArchive(path);
    bool isUsed = false;
    for (const ingot_parameter *parameter : getParameters(kernel)) {
      std::string name = parameter->name;
      if (parameter->access == INGOT_OUT || std::erase(names, name) == 0)
        continue;
      isUsed = true;
      if (std::ranges::count(values, name, &Assignment::name) != 0)
        continue;
      if (auto [first, isNew] = sources.emplace(name, path); !isNew)
        failUsage("both ", first->second, " and ", path, " hold '", name,
                  "'; choose with ", name, "=FILE:", name);
      all.push_back({name, io::concat(path, ":", name)});
    }
    if (!isUsed)
      failUsage("no array in ", path,
                " has the name of an input; write NAME=", path);
    if (!names.empty())
      std::cerr << "ingot: note: no input takes " << io::listQuoted(names)
                << " of " << path << '\n';
  }
  return all;
}

std::vector<const ingot_parameter *> getParameters(const Kernel &kernel) {
  std::vector<const ingot_parameter *> parameters(
      ingot_kernel_parameter_count(kernel.get()));
  for (size_t i = 0; i < parameters.size(); ++i)
    parameters[i] = ingot_kernel_parameter(kernel.get(), i);
  return parameters;
}

const ingot_parameter &findParameter(const Kernel &kernel,
                                     const std::string &name) {
  std::vector<const char *> names;
  for (const ingot_parameter *parameter : getParameters(kernel)) {
    if (parameter->name == name)
      return *parameter;
    names.push_back(parameter->name);
  }
  failUsage("the kernel has no parameter '", name, "'; it has ",
            names.empty() ? "none" : io::join(names));
}

} // namespace ingot::driver
