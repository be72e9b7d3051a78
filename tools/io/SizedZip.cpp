//===- SizedZip.cpp - A zip archive whose members grow side by side -------===//

#include "tools/io/SizedZip.h"

#include <cstdio>
#include <zlib.h>

namespace ingot::io {

constexpr uint16_t Zip64Version = 45;
/// In place of a number that is in a Zip64 field.
constexpr uint32_t Elsewhere = UINT32_MAX;
/// 1 January 1980, as NumPy has it.
constexpr uint16_t FirstDay = 0x21;

/// The bytes of each number, which are little-endian in a file as on the host.
template <typename... Numbers> static std::string pack(Numbers... numbers) {
  return (
      std::string(reinterpret_cast<const char *>(&numbers), sizeof(numbers)) +
      ...);
}

std::string SizedZip::describe(const Member &member, bool isInDirectory) {
  std::string sizes = pack(member.size, member.size) +
                      (isInDirectory ? pack(member.header) : "");
  std::string extra =
      pack(uint16_t{1}, static_cast<uint16_t>(sizes.size())) + sizes;
  // No flags, no compression, and midnight.
  std::string common = pack(Zip64Version, uint16_t{0}, uint16_t{0}, uint16_t{0},
                            FirstDay, member.checksum, Elsewhere, Elsewhere,
                            static_cast<uint16_t>(member.name.size()),
                            static_cast<uint16_t>(extra.size()));
  if (!isInDirectory)
    return "PK\3\4" + common + member.name + extra;
  // No comment, the first disk, and no attributes.
  return "PK\1\2" + pack(Zip64Version) + common +
         pack(uint16_t{0}, uint16_t{0}, uint16_t{0}, uint32_t{0}, Elsewhere) +
         member.name + extra;
}

size_t SizedZip::add(std::string name, std::string_view first, uint64_t more) {
  members.push_back({std::move(name), end, first.size() + more});
  end += describe(members.back(), /*isInDirectory=*/false).size() +
         members.back().size;
  append(members.size() - 1, first);
  return members.size() - 1;
}

void SizedZip::append(size_t number, std::string_view bytes) {
  Member &member = members[number];
  // Given no buffer, zlib would start the checksum anew.
  if (bytes.empty())
    return;
  output.seek(member.header + describe(member, /*isInDirectory=*/false).size() +
                  member.written,
              SEEK_SET);
  output.write(bytes);
  member.written += bytes.size();
  member.checksum =
      crc32_z(member.checksum, reinterpret_cast<const Bytef *>(bytes.data()),
              bytes.size());
}

void SizedZip::finish() {
  std::string directory;
  for (const Member &member : members) {
    if (member.written != member.size)
      output.failBecause("'" + member.name +
                         "' did not get the size that was counted for it");
    output.seek(member.header, SEEK_SET);
    output.write(describe(member, /*isInDirectory=*/false));
    directory += describe(member, /*isInDirectory=*/true);
  }
  uint64_t count = members.size();
  uint64_t size = directory.size();
  std::string record = pack(Zip64Version, Zip64Version, uint32_t{0},
                            uint32_t{0}, count, count, size, end);
  output.seek(end, SEEK_SET);
  output.write(directory + "PK\6\6" + pack(uint64_t{record.size()}) + record +
               "PK\6\7" + pack(uint32_t{0}, end + size, uint32_t{1}) +
               "PK\5\6" +
               pack(uint16_t{0}, uint16_t{0}, uint16_t{UINT16_MAX},
                    uint16_t{UINT16_MAX}, Elsewhere, Elsewhere, uint16_t{0}));
}

} // namespace ingot::io
