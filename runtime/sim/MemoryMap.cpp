//===- MemoryMap.cpp - The memory that a launch may touch -----------------===//

#include "runtime/sim/MemoryMap.h"

#include "runtime/Message.h"

#include <algorithm>

namespace ingot::rt {

void MemoryMap::add(const Region &region) {
  if (region.range.empty())
    return;
  regions.push_back(region);
  readable.push_back(region.range);
  if (region.isWritable)
    writable.push_back(region.range);
}

std::string MemoryMap::explain(const Access &access) const {
  std::string what =
      concat(access.isWrite ? "write" : "read", " of ", access.bytes, " bytes");
  if (regions.empty())
    return concat("out-of-bounds ", what, ": every argument is empty");

  // The nearest region is most likely the one that was meant.
  auto getDistance = [&](const Region &region) -> uintptr_t {
    if (access.address < region.range.begin)
      return region.range.begin - access.address;
    return access.address - std::min(access.address, region.range.end - 1);
  };
  const Region &nearest = *std::ranges::min_element(regions, {}, getDistance);
  what += concat(" at offset ",
                 static_cast<int64_t>(access.address - nearest.range.begin),
                 " in ", nearest.name);

  if (!access.isInside(nearest.range))
    return concat("out-of-bounds ", what, " (", nearest.range.size(),
                  " bytes)");
  if (!access.isAligned())
    return concat(what, " is not aligned to ", access.alignment, " bytes");
  return concat(what, ", which are read-only");
}

} // namespace ingot::rt
