//===- Zip.cpp - The members of a zip archive -----------------------------===//

#include "tools/io/Zip.h"

#include "tools/io/Error.h"

#include <zip.h>

namespace ingot::io {
namespace {

class Member final : public Input {
public:
  Member(zip_t *archive, size_t index)
      : file(zip_fopen_index(archive, index, 0)) {
    if (!file)
      fail("cannot unpack it: ", zip_strerror(archive));
  }
  ~Member() override { zip_fclose(file); }

private:
  size_t readSome(char *data, unsigned size) override {
    zip_int64_t count = zip_fread(file, data, size);
    if (count < 0)
      fail("the archive is damaged: ", zip_file_strerror(file));
    return count;
  }

  zip_file_t *file;
};

} // namespace

ZipArchive::ZipArchive(const std::string &path)
    : archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (archive)
    return;
  // libzip calls a cut-off file "not a zip archive". Looking at the file gives
  // a better reason, or the system's own if it cannot be read.
  std::string magic(2, '\0');
  openFile(path)->read(magic.data(), magic.size());
  fail(magic == "PK"
           ? "the file is cut off or damaged: it has no valid zip directory"
           : "not a .npz file: it is not a zip archive");
}

std::vector<std::string> ZipArchive::getNames() const {
  std::vector<std::string> names(zip_get_num_entries(archive.get(), 0));
  for (size_t i = 0; i < names.size(); ++i) {
    const char *name = zip_get_name(archive.get(), i, 0);
    if (!name)
      fail("the archive is damaged: ", zip_strerror(archive.get()));
    names[i] = name;
  }
  return names;
}

std::unique_ptr<Input> ZipArchive::open(size_t index) {
  if (zip_stat_t about; zip_stat_index(archive.get(), index, 0, &about) == 0 &&
                        about.size > getHostMemory())
    fail("it unpacks to ", about.size >> 20, " MiB, more than the ",
         getHostMemory() >> 20, " MiB of memory that there are");
  return std::make_unique<Member>(archive.get(), index);
}

} // namespace ingot::io
