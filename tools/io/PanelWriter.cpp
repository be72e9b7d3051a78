//===- PanelWriter.cpp - Writing a sparse matrix some rows at a time ------===//

#include "tools/io/PanelWriter.h"

#include "tools/io/Convert.h"
#include "tools/io/Files.h"
#include "tools/io/MatrixMarket.h"
#include "tools/io/Npy.h"
#include "tools/io/SizedZip.h"

namespace ingot::io {

template <typename Range>
static std::string_view asBytes(const Range &numbers) {
  return {reinterpret_cast<const char *>(numbers.data()),
          std::span(numbers).size_bytes()};
}

namespace {

class NpzPanels final : public PanelWriter {
public:
  NpzPanels(Output &output, const HostArray &panel, int64_t rows,
            int64_t entries)
      : zip(output),
        // scipy.sparse has no 16-bit floats.
        dtype(getSize(panel.values.getDType()) == 2 ? INGOT_F32
                                                    : panel.values.getDType()) {
    ingot_dtype index = panel.minor.getDType();
    output.requireRoom(rows * sizeof(int64_t) +
                       entries * (getSize(index) + getSize(dtype)));
    auto addVector = [&](const char *name, ingot_dtype type, int64_t count) {
      return zip.add(name, makeNpyHeader(getNpyDescr(type), {count}),
                     count * getSize(type));
    };
    zip.add("format.npy", makeNpyHeader("|S3", {}) + "csr");
    zip.add("_is_array.npy", makeNpyHeader("|b1", {}) + "\1");
    zip.append(addVector("shape.npy", INGOT_I64, 2),
               asBytes(Shape{rows, panel.shape[1]}));
    offsets = addVector("indptr.npy", INGOT_I64, rows + 1);
    columns = addVector("indices.npy", index, entries);
    values = addVector("data.npy", dtype, entries);
    zip.append(offsets, asBytes(Shape{0}));
  }

  void write(const HostArray &panel) override {
    Shape ends;
    for (int64_t end : panel.major.as<int64_t>().subspan(1))
      ends.push_back(written + end);
    written += panel.values.size();
    zip.append(offsets, asBytes(ends));
    append(columns, panel.minor);
    if (panel.values.getDType() == dtype)
      append(values, panel.values);
    else
      append(values, convertElements(panel.values, dtype));
  }

  void finish() override { zip.finish(); }

private:
  void append(size_t member, const Elements &elements) {
    zip.append(member, {elements.data(), elements.getBytes()});
  }

  SizedZip zip;
  ingot_dtype dtype;
  size_t offsets, columns, values;
  int64_t written = 0;
};

class MatrixMarketPanels final : public PanelWriter {
public:
  MatrixMarketPanels(Output &output, bool compress, const HostArray &panel,
                     int64_t rows, int64_t entries)
      : text(output, compress) {
    // No entry is shorter than "1 1 1" and its line's end.
    output.requireRoom(compress ? 0 : 6 * entries);
    writeCoordinateHeader(text, panel, rows, entries);
  }

  void write(const HostArray &panel) override {
    writeCoordinates(text, panel, firstRow);
    firstRow += panel.shape[0];
  }

  void finish() override { text.finish(); }

private:
  TextOutput text;
  int64_t firstRow = 0;
};

} // namespace

std::unique_ptr<PanelWriter> makePanelWriter(OutputSet &outputs,
                                             const std::string &path,
                                             const HostArray &panel,
                                             int64_t rows, int64_t entries) {
  checkWritable(path, INGOT_CSR, 2);
  Output &output = outputs.add(path);
  if (hasExtension(path, ".npz"))
    return std::make_unique<NpzPanels>(output, panel, rows, entries);
  return std::make_unique<MatrixMarketPanels>(output, hasExtension(path, ".gz"),
                                              panel, rows, entries);
}

} // namespace ingot::io
