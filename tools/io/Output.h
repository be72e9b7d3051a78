//===- Output.h - Files that appear whole or not at all -------------------===//

#ifndef INGOT_TOOLS_IO_OUTPUT_H
#define INGOT_TOOLS_IO_OUTPUT_H

#include <cstdint>
#include <list>
#include <string>
#include <string_view>

namespace ingot::io {

/// A file being written under a temporary name, beside its destination. A
/// device or a pipe cannot be replaced, so it is written directly.
class Output {
public:
  explicit Output(const std::string &path);
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;
  ~Output();

  void write(std::string_view bytes);
  /// Fails if the file is to be on a disk that has no room for `bytes`.
  void requireRoom(uint64_t bytes) const;
  /// As lseek, so it fails on a pipe.
  int64_t seek(int64_t offset, int whence);
  [[noreturn]] void failBecause(const std::string &reason) const;

private:
  friend class OutputSet;
  void finish();
  void rename();

  std::string path;
  /// `path` with its symbolic links followed, so that they survive.
  std::string destination;
  std::string temporary;
  int descriptor = -1;
};

/// Files that are all written before any takes its name. Without a commit, they
/// are removed and the files that they would replace are untouched.
///
/// While the set exists, a signal such as Ctrl-C makes the next write fail, and
/// takes its usual effect only after the clean-up. So one set may exist at a
/// time.
class OutputSet {
public:
  Output &add(const std::string &path) { return outputs.emplace_back(path); }
  void commit();

private:
  struct DeferredSignals {
    DeferredSignals();
    DeferredSignals(const DeferredSignals &) = delete;
    DeferredSignals &operator=(const DeferredSignals &) = delete;
    ~DeferredSignals();
  };

  DeferredSignals signals; // First, so that it outlives the files.
  std::list<Output> outputs;
};

/// The absolute path that writing to `path` would create or replace.
std::string resolveDestination(const std::string &path);

/// Fails if it is already clear that `path` cannot be written.
void checkDestination(const std::string &path);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_OUTPUT_H
