//===- Files.h - Reading and writing arrays by file name ------------------===//
//
// The extension chooses the format, in any letter case. Every error names the
// file.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_TOOLS_IO_FILES_H
#define INGOT_TOOLS_IO_FILES_H

#include "tools/io/HostArray.h"
#include "tools/io/Output.h"

#include <optional>

namespace ingot::io {

/// `extension` is in lower case, with its dot.
bool hasExtension(const std::string &path, std::string_view extension);

/// Whether `name` has an extension that readArray knows.
bool isReadable(const std::string &name);

/// `name` is a path, "path.npz:array" or "path.csv:column". The others say what
/// text cannot: the format for Matrix Market coordinates, and the rank for a
/// single row, column or number.
HostArray readArray(const std::string &name,
                    ingot_format sparseFormat = INGOT_CSR,
                    std::optional<size_t> rank = std::nullopt);

/// The names of the arrays in a .npz archive.
std::vector<std::string> listArchive(const std::string &path);

std::string readText(const std::string &path);

/// Fails unless `path` has an extension that writeArray knows.
void checkWritable(const std::string &path);
/// Also fails unless that format can hold such an array.
void checkWritable(const std::string &path, ingot_format format, size_t rank);

/// A dense array is called `name` inside a .npz archive.
void writeArray(OutputSet &outputs, const std::string &path,
                const HostArray &array, const std::string &name);

} // namespace ingot::io

#endif // INGOT_TOOLS_IO_FILES_H
