//===- Repeater.cpp - Many ingot commands in one process ------------------===//
//
// Usage: ingot-repeater DEVICE [EMPTY_VARIABLE...]
//
// A GPU takes far longer to start than most tests take to run, the more so
// under a sanitizer. This holds it open. Each line of input names a folder,
// whose file `words` is a command, with a zero byte after each word. What that
// prints goes to `stdout` and `stderr` there, and its exit status is the line
// of output.
//
//===----------------------------------------------------------------------===//

#include "tools/ingot/CommandLine.h"

#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <ingot/ingot.hpp>
#include <iostream>
#include <unistd.h>

namespace fs = std::filesystem;

static void redirect(int descriptor, const fs::path &path) {
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (file < 0 || dup2(file, descriptor) < 0)
    throw std::runtime_error("cannot write " + path.string());
  close(file);
}

static int runIn(const fs::path &folder) {
  std::vector<std::string> words;
  std::ifstream file(folder / "words");
  for (std::string word; std::getline(file, word, '\0');)
    words.push_back(word);
  std::vector<const char *> argv;
  argv.reserve(words.size());
  for (const std::string &word : words)
    argv.push_back(word.c_str());

  redirect(STDOUT_FILENO, folder / "stdout");
  redirect(STDERR_FILENO, folder / "stderr");
  int status =
      ingot::driver::runCommandLine(static_cast<int>(argv.size()), argv.data());
  std::cout.flush();
  return status;
}

int main(int argc, char **argv) try {
  for (int i = 2; i < argc; ++i)
    setenv(argv[i], "", /*replace=*/1);
  ingot::Device held(argc > 1 ? argv[1] : "auto");
  int replies = dup(STDOUT_FILENO);
  for (std::string folder; std::getline(std::cin, folder);)
    dprintf(replies, "%d\n", runIn(folder));
} catch (const std::exception &error) {
  std::cerr << "ingot-repeater: error: " << error.what() << '\n';
  return 1;
}
