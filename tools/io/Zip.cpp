//===- Zip.cpp - The members of a zip archive -----------------------------===//

#include "tools/io/Zip.h"

#include "tools/io/Error.h"

#include <minizip/unzip.h>

namespace ingot::io {

static void check(int status) {
  if (status == UNZ_CRCERROR)
    fail("the archive is damaged: a checksum does not match");
  if (status < 0)
    fail("the archive is damaged");
}

static unz_file_info64 getMemberInfo(unzFile archive) {
  unz_file_info64 info{};
  check(unzGetCurrentFileInfo64(archive, &info, nullptr, 0, nullptr, 0, nullptr,
                                0));
  return info;
}

namespace {

/// The archive's current member.
class Member final : public Input {
public:
  explicit Member(unzFile archive) : archive(archive) {
    unz_file_info64 info = getMemberInfo(archive);
    if (info.flag & 1)
      fail("encrypted archives are not supported");
    if (info.compression_method != 0 && info.compression_method != Z_DEFLATED)
      fail("zip compression method ", info.compression_method,
           " is not supported; only deflate is");
    remaining = info.uncompressed_size;
    check(unzOpenCurrentFile(archive));
  }
  ~Member() override {
    if (isOpen)
      unzCloseCurrentFile(archive);
  }

private:
  size_t readSome(char *data, unsigned size) override {
    if (!isOpen)
      return 0;
    int count = unzReadCurrentFile(archive, data, size);
    check(count);
    remaining -= count;
    if (remaining == 0) {
      isOpen = false;
      check(unzCloseCurrentFile(archive));
    }
    return count;
  }

  unzFile archive;
  uint64_t remaining;
  bool isOpen = true;
};

} // namespace

ZipArchive::ZipArchive(const std::string &path)
    : archive(unzOpen64(path.c_str()), unzClose) {
  if (!archive) {
    // minizip gives no reason. Opening the file again reports the system's.
    std::string magic(4, '\0');
    openFile(path)->read(magic.data(), magic.size());
    if (magic == "PK\5\6")
      return; // Only the record that ends an archive: it has no members.
    fail(magic.starts_with("PK")
             ? "the file is cut off or damaged: its zip directory is missing"
             : "not a .npz file: it is not a zip archive");
  }
  unz_global_info64 info{};
  check(unzGetGlobalInfo64(archive.get(), &info));
  for (uint64_t i = 0; i < info.number_entry; ++i) {
    check(i == 0 ? unzGoToFirstFile(archive.get())
                 : unzGoToNextFile(archive.get()));
    std::string name(getMemberInfo(archive.get()).size_filename, '\0');
    check(unzGetCurrentFileInfo64(archive.get(), nullptr, name.data(),
                                  name.size(), nullptr, 0, nullptr, 0));
    names.push_back(std::move(name));
  }
}

std::unique_ptr<Input> ZipArchive::open(size_t index) {
  check(unzGoToFirstFile(archive.get()));
  for (size_t i = 0; i < index; ++i)
    check(unzGoToNextFile(archive.get()));
  return std::make_unique<Member>(archive.get());
}

} // namespace ingot::io
