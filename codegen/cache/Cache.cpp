//===- Cache.cpp - Compiled code, on disk or else in memory ---------------===//

#include "codegen/cache/Cache.h"

#include "codegen/cache/BuildId.h"

#include <deque>
#include <map>
#include <mutex>

using namespace ingot::codegen;

namespace {
/// Forgets its oldest entries first.
class Memory {
public:
  static Memory &get() {
    static Memory memory;
    return memory;
  }

  std::optional<std::string> find(const Digest &key) {
    std::scoped_lock lock(mutex);
    auto found = entries.find(key);
    return found == entries.end() ? std::nullopt : std::optional(found->second);
  }

  void store(const Digest &key, std::string contents) {
    std::scoped_lock lock(mutex);
    auto [entry, isNew] = entries.try_emplace(key);
    if (isNew)
      order.push_back(key);
    bytes += contents.size() - entry->second.size();
    entry->second = std::move(contents);
    for (; bytes > MostBytes; order.pop_front())
      bytes -= entries.extract(order.front()).mapped().size();
  }

private:
  static constexpr size_t MostBytes = size_t{64} << 20;

  std::mutex mutex;
  std::map<Digest, std::string> entries;
  std::deque<Digest> order;
  size_t bytes = 0;
};
} // namespace

// Without a build id, keys could not tell this compiler's code from another's.
Cache::Cache() : folder(getBuildId().empty() ? std::nullopt : Folder::find()) {}

std::optional<std::string> Cache::find(const Digest &key) const {
  if (std::optional<std::string> contents = Memory::get().find(key))
    return contents;
  return folder ? folder->read(key) : std::nullopt;
}

void Cache::store(const Digest &key, std::string contents) const {
  if (!folder || !folder->write(key, contents))
    Memory::get().store(key, std::move(contents));
}
