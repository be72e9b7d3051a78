//===- Folder.h - The cache's entries on disk -----------------------------===//

#ifndef INGOT_CODEGEN_CACHE_FOLDER_H
#define INGOT_CODEGEN_CACHE_FOLDER_H

#include "codegen/cache/Record.h"

namespace ingot::codegen {

/// Threads and processes may share a folder, and anything may delete from it at
/// any time. No failure is an error: the entry is just absent.
class Folder {
public:
  /// The one that the environment names, unless that turns the cache off.
  static std::optional<Folder> find();

  /// Exactly what was written for `key`, or nothing.
  std::optional<std::string> read(const Digest &key) const;
  /// Returns whether it succeeded. May evict other entries.
  bool write(const Digest &key, llvm::StringRef contents) const;

private:
  explicit Folder(std::string path) : path(std::move(path)) {}

  std::string path;
};

/// Writing past `ulimit -f` would kill the process.
bool isWithinFileLimit(size_t bytes);

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_CACHE_FOLDER_H
