//===- Output.cpp - Files that appear whole or not at all -----------------===//

#include "tools/io/Output.h"

#include "tools/io/Error.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace fs = std::filesystem;

namespace ingot::io {

[[noreturn]] static void
failToWrite(const std::string &path,
            const std::string &reason = std::strerror(errno)) {
  fail("cannot write ", path, ": ", reason);
}

//===----------------------------------------------------------------------===//
// Signals
//===----------------------------------------------------------------------===//

// A handler that only takes note is safe on whichever thread it runs.
static constexpr std::array Deferred = {SIGHUP,  SIGINT,  SIGPIPE,
                                        SIGQUIT, SIGTERM, SIGXFSZ};
static std::array<struct sigaction, Deferred.size()> previousActions;
static std::atomic<int> pendingSignal;

static void noteSignal(int signal) {
  // A write past the file size limit also fails, which makes a better message.
  if (signal != SIGXFSZ)
    pendingSignal = signal;
}

static void stopIfInterrupted(const std::string &path) {
  if (pendingSignal != 0)
    failToWrite(path, "interrupted");
}

OutputSet::DeferredSignals::DeferredSignals() {
  struct sigaction action = {};
  action.sa_handler = noteSignal;
  for (size_t i = 0; i < Deferred.size(); ++i) {
    sigaction(Deferred[i], nullptr, &previousActions[i]);
    if (previousActions[i].sa_handler != SIG_IGN)
      sigaction(Deferred[i], &action, nullptr);
  }
}

OutputSet::DeferredSignals::~DeferredSignals() {
  for (size_t i = 0; i < Deferred.size(); ++i)
    sigaction(Deferred[i], &previousActions[i], nullptr);
  if (int signal = pendingSignal.exchange(0))
    std::raise(signal);
}

//===----------------------------------------------------------------------===//
// Destinations
//===----------------------------------------------------------------------===//

std::string resolveDestination(const std::string &path) {
  // weakly_canonical alone would stop at a link whose target is yet to be made.
  constexpr int MostLinks = 40;
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  for (int i = 0; i < MostLinks && fs::is_symlink(resolved, error); ++i)
    resolved = resolved.parent_path() / fs::read_symlink(resolved, error);
  resolved = fs::weakly_canonical(resolved, error);
  if (error)
    failToWrite(path, error.message());
  return resolved;
}

void checkDestination(const std::string &path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode))
      failToWrite(path, "it is a folder");
    // Renaming over a read-only file would succeed, against its owner's wish.
    if (access(path.c_str(), W_OK) != 0)
      failToWrite(path);
    if (!S_ISREG(status.st_mode))
      return;
  } else if (errno != ENOENT) {
    failToWrite(path);
  }
  fs::path folder = fs::path(resolveDestination(path)).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) == 0)
    return;
  if (errno == ENOENT)
    failToWrite(path, concat("there is no folder ", folder.string()));
  failToWrite(path);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

Output::Output(const std::string &path) : path(path) {
  checkDestination(path);
  struct stat status = {};
  bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    destination = resolveDestination(path);
    fs::path folder = fs::path(destination).parent_path();
    mode_t mode = exists ? status.st_mode & 0777 : 0666;
    int attempt = 0;
    do {
      temporary = folder / concat(".ingot-", getpid(), "-", attempt++, ".tmp");
      descriptor = open(temporary.c_str(),
                        O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    // The umask applies to new files only. Not every file system has modes.
    if (descriptor >= 0 && exists)
      fchmod(descriptor, mode);
  }
  if (descriptor < 0)
    failToWrite(path);
}

Output::~Output() {
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void Output::write(std::string_view bytes) {
  // Small enough that Ctrl-C feels immediate.
  constexpr size_t MostAtOnce = 8 << 20;
  while (!bytes.empty()) {
    stopIfInterrupted(path);
    ssize_t count =
        ::write(descriptor, bytes.data(), std::min(bytes.size(), MostAtOnce));
    if (count >= 0)
      bytes.remove_prefix(count);
    else if (errno != EINTR)
      failToWrite(path);
  }
}

void Output::requireRoom(uint64_t bytes) const {
  std::error_code error;
  fs::space_info disk = fs::space(temporary, error);
  // Some file systems say that they have no blocks at all.
  if (!error && disk.capacity != 0 && bytes > disk.available)
    failToWrite(path, concat("it needs at least ", bytes >> 20,
                             " MiB, and the disk has ", disk.available >> 20,
                             " MiB free"));
}

int64_t Output::seek(int64_t offset, int whence) {
  off_t position = lseek(descriptor, offset, whence);
  if (position < 0 && errno == ESPIPE)
    failToWrite(path, "this format needs a file, not a pipe");
  if (position < 0)
    failToWrite(path);
  return position;
}

void Output::failBecause(const std::string &reason) const {
  failToWrite(path, reason);
}

void Output::finish() {
  // Otherwise a crash after the rename could lose both the old and the new.
  if (!temporary.empty() && fsync(descriptor) != 0 && errno != EINVAL)
    failToWrite(path);
  if (close(std::exchange(descriptor, -1)) != 0)
    failToWrite(path);
  stopIfInterrupted(path);
}

void Output::rename() {
  if (!temporary.empty() &&
      ::rename(temporary.c_str(), destination.c_str()) != 0)
    failToWrite(path);
  temporary.clear();
}

void OutputSet::commit() {
  for (Output &output : outputs)
    output.finish();
  for (Output &output : outputs)
    output.rename();
  outputs.clear();
}

} // namespace ingot::io
