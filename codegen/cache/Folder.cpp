//===- Folder.cpp - The cache's entries on disk ---------------------------===//
//
// The entry for the key ab12... is the file ab/ab12..., which holds a hash of
// the key and the contents, then the contents. Each of the 256 shards has its
// own share of the space, so a write lists only a few files to bound the whole.
//
// Entries are machine code that will be run. So files are reached through the
// descriptors of folders whose owners have been checked, and never by a path
// that could since have come to mean another.
//
//===----------------------------------------------------------------------===//

#include "codegen/cache/Folder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/RandomNumberGenerator.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace ingot::codegen;

constexpr int64_t ShardBytes = (int64_t{1} << 30) / 256;
constexpr size_t NameSize = 2 * sizeof(Digest);

namespace {
/// An open file or folder, or none if opening failed.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor &&other) noexcept
      : number(std::exchange(other.number, -1)) {}
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }

  explicit operator bool() const { return number >= 0; }
  int get() const { return number; }

private:
  int number;
};
} // namespace

/// Opens `name` if it is the user's, and nobody else can write to it.
static Descriptor openPrivate(int folder, const std::string &name, int flags) {
  // Without O_NONBLOCK, opening a pipe would wait for its other end.
  Descriptor file(
      openat(folder, name.c_str(), flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return Descriptor();
  return file;
}

static Descriptor openShard(const std::string &path, const std::string &entry,
                            bool mayCreate) {
  // If one of these fails for a reason that matters, so does opening.
  if (mayCreate) {
    mkdir(sys::path::parent_path(path).str().c_str(), S_IRWXU);
    mkdir(path.c_str(), S_IRWXU);
  }
  Descriptor root = openPrivate(AT_FDCWD, path, O_DIRECTORY);
  if (!root)
    return root;
  std::string shard = entry.substr(0, 2);
  if (mayCreate)
    mkdirat(root.get(), shard.c_str(), S_IRWXU);
  return openPrivate(root.get(), shard, O_DIRECTORY | O_NOFOLLOW);
}

static std::string getChecksum(const Digest &key, StringRef contents) {
  return toStringRef(Record().add(key, contents).hash()).str();
}

/// An entry, or the temporary file of a writer that may have been killed.
static bool isOurs(StringRef name) {
  StringRef key = name.split('.').first;
  return key.size() == NameSize && all_of(key, isHexDigit) &&
         (name == key || name.ends_with(".part"));
}

/// Deletes the files that were used longest ago, until `bytes` more would fit.
static void makeRoom(const Descriptor &shard, int64_t bytes) {
  dirent **listing = nullptr;
  int count = scandirat(shard.get(), ".", &listing, nullptr, nullptr);
  struct File {
    std::string name;
    int64_t bytes;
    time_t used;
  };
  std::vector<File> files;
  for (dirent *item : ArrayRef(listing, std::max(count, 0))) {
    struct stat status = {};
    if (isOurs(item->d_name) &&
        fstatat(shard.get(), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      files.push_back({item->d_name,
                       std::max(status.st_size, status.st_blocks * S_BLKSIZE),
                       status.st_mtime});
    std::free(item);
  }
  std::free(static_cast<void *>(listing));

  sort(files, [](const File &a, const File &b) { return a.used > b.used; });
  for (const File &file : files) {
    bytes += file.bytes;
    if (bytes > ShardBytes)
      unlinkat(shard.get(), file.name.c_str(), 0);
  }
}

bool ingot::codegen::isWithinFileLimit(size_t bytes) {
  rlimit limit = {};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

std::optional<Folder> Folder::find() {
  // The XDG specification says to ignore a relative path.
  auto getAbsolute = [](const char *variable) {
    const char *value = secure_getenv(variable);
    return value && sys::path::is_absolute(value) ? value : nullptr;
  };
  if (const char *named = secure_getenv("INGOT_CACHE_DIR")) {
    SmallString<128> path(named);
    if (path.empty() || sys::fs::make_absolute(path))
      return std::nullopt;
    return Folder(std::string(path));
  }
  if (const char *caches = getAbsolute("XDG_CACHE_HOME"))
    return Folder(caches + std::string("/ingot"));
  if (const char *home = getAbsolute("HOME"))
    return Folder(home + std::string("/.cache/ingot"));
  return std::nullopt;
}

std::optional<std::string> Folder::read(const Digest &key) const {
  std::string name = toHex(key, /*LowerCase=*/true);
  Descriptor shard = openShard(path, name, /*mayCreate=*/false);
  if (!shard)
    return std::nullopt;
  Descriptor file = openPrivate(shard.get(), name, O_NOFOLLOW);
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size > ShardBytes)
    return std::nullopt;
  // Not mapped, since a mapped file that is cut short raises a signal.
  std::string bytes(status.st_size, '\0');
  if (::read(file.get(), bytes.data(), bytes.size()) != status.st_size)
    return std::nullopt;
  StringRef contents = StringRef(bytes).substr(sizeof(Digest));
  if (!bytes.starts_with(getChecksum(key, contents)))
    return std::nullopt;
  // Marks it as used. Many file systems keep no time of access.
  futimens(file.get(), nullptr);
  return contents.str();
}

bool Folder::write(const Digest &key, StringRef contents) const {
  std::string name = toHex(key, /*LowerCase=*/true);
  std::string bytes = getChecksum(key, contents) + contents.str();
  // Processes in different containers may have the same id.
  uint64_t unique = 0;
  if (bytes.size() > ShardBytes || !isWithinFileLimit(bytes.size()) ||
      getRandomBytes(&unique, sizeof(unique)))
    return false;
  Descriptor shard = openShard(path, name, /*mayCreate=*/true);
  if (!shard)
    return false;
  makeRoom(shard, std::ssize(bytes));

  // There is no fsync: the checksum catches what a power cut leaves.
  std::string part = name + "." + utohexstr(unique) + ".part";
  Descriptor file(openat(shard.get(), part.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
  if (!file)
    return false;
  if (::write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
      renameat(shard.get(), part.c_str(), shard.get(), name.c_str()) == 0)
    return true;
  unlinkat(shard.get(), part.c_str(), 0);
  return false;
}
