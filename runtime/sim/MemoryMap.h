//===- MemoryMap.h - The memory that a launch may touch -------------------===//

#ifndef INGOT_RUNTIME_SIM_MEMORYMAP_H
#define INGOT_RUNTIME_SIM_MEMORYMAP_H

#include "runtime/Device.h"

#include <vector>

namespace ingot::rt {

struct Access {
  uintptr_t address;
  int64_t bytes;
  int64_t alignment;
  bool isWrite;

  bool isAligned() const {
    return alignment <= 1 || (address & (alignment - 1)) == 0;
  }
  bool isInside(ByteRange range) const {
    return address >= range.begin && address < range.end &&
           static_cast<uintptr_t>(bytes) <= range.end - address;
  }
};

/// A strided array counts as its whole range, gaps included.
class MemoryMap {
public:
  void add(const Region &region);

  bool allows(const Access &access) const {
    for (ByteRange range : access.isWrite ? writable : readable) {
      if (access.isInside(range))
        return access.isAligned();
    }
    return false;
  }

  /// Says what is wrong with an access that is not allowed.
  std::string explain(const Access &access) const;

private:
  std::vector<Region> regions;
  /// The same ranges, packed for the scan that precedes every access.
  std::vector<ByteRange> readable;
  std::vector<ByteRange> writable;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_SIM_MEMORYMAP_H
