//===- NpzWriter.cpp - Writing NumPy's and SciPy's .npz archives ----------===//

#include "tools/io/Npz.h"

#include "tools/io/Convert.h"
#include "tools/io/Npy.h"
#include "tools/io/Zip.h"

#include <array>

namespace ingot::io {
namespace {

/// Refers to the elements that it is given, unless they must be converted.
class Archive {
public:
  void add(const std::string &name, std::string_view descr, const Shape &shape,
           std::string_view bytes) {
    members.push_back(
        {name + ".npy",
         {headers.emplace_back(makeNpyHeader(descr, shape)), bytes}});
  }

  void add(const std::string &name, const Shape &shape,
           const Elements &elements) {
    add(name, getNpyDescr(elements.getDType()), shape,
        {elements.data(), elements.getBytes()});
  }

  void addAsFloat(const std::string &name, const Shape &shape,
                  const Elements &elements) {
    add(name, shape,
        converted.emplace_back(convertElements(elements, INGOT_F32)));
  }

  void write(Output &output) const { writeZip(output, members); }

private:
  std::list<std::string> headers;
  std::list<Elements> converted;
  std::vector<ZipMember> members;
};

} // namespace

static void addSciPyMatrix(Archive &archive, const HostArray &array) {
  static constexpr std::array Formats = {"csr", "csc", "coo"};
  bool isCoo = array.format == INGOT_COO;
  archive.add(isCoo ? "row" : "indptr", {array.major.size()}, array.major);
  archive.add(isCoo ? "col" : "indices", {array.minor.size()}, array.minor);
  archive.add("format", "|S3", {}, Formats.at(array.format - INGOT_CSR));
  archive.add("shape", "<i8", {2},
              {reinterpret_cast<const char *>(array.shape.data()),
               2 * sizeof(int64_t)});
  // scipy.sparse has no 16-bit floats.
  if (getSize(array.values.getDType()) == 2)
    archive.addAsFloat("data", {array.values.size()}, array.values);
  else
    archive.add("data", {array.values.size()}, array.values);
  // Without this, SciPy makes one of its older matrices, whose * is a product.
  archive.add("_is_array", "|b1", {}, "\1");
}

void writeNpz(Output &output, const NamedArrays &arrays) {
  Archive archive;
  for (const auto &[name, array] : arrays)
    if (array->values.getDType() == INGOT_BF16)
      archive.addAsFloat(name, array->shape, array->values);
    else
      archive.add(name, array->shape, array->values);
  archive.write(output);
}

void writeNpz(Output &output, const HostArray &array, const std::string &name) {
  if (!array.isSparse())
    return writeNpz(output, {{name, &array}});
  Archive archive;
  addSciPyMatrix(archive, array);
  archive.write(output);
}

} // namespace ingot::io
