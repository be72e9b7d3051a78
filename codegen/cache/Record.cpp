//===- Record.cpp - Fields as bytes ---------------------------------------===//

#include "codegen/cache/Record.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

#include <bit>
#include <cstring>

using namespace llvm;
using namespace ingot;
using namespace ingot::codegen;

void Record::addField(int64_t number) {
  bytes.append(reinterpret_cast<const char *>(&number), sizeof(number));
}

void Record::addField(StringRef text) {
  addField(static_cast<int64_t>(text.size()));
  bytes += text;
}

void Record::addField(const Digest &digest) { bytes += toStringRef(digest); }

Digest Record::hash() const {
  return BLAKE3::hash(arrayRefFromStringRef(bytes));
}

namespace {
/// Undoes `Record::add`. Fields past the end read as zero or empty.
class Reader {
public:
  explicit Reader(StringRef bytes) : rest(bytes) {}

  template <typename... Fields> void read(Fields &...fields) {
    (readField(fields), ...);
  }
  bool isCutShort() const { return hasFailed; }
  bool hasReadAll() const { return !hasFailed && rest.empty(); }

private:
  StringRef take(size_t size) {
    hasFailed |= size > rest.size();
    StringRef taken = rest.take_front(size);
    rest = rest.substr(size);
    return taken;
  }

  template <typename Number> void readField(Number &number) {
    int64_t wide = 0;
    if (StringRef taken = take(sizeof(wide)); !hasFailed)
      std::memcpy(&wide, taken.data(), taken.size());
    number = static_cast<Number>(wide);
  }

  void readField(std::string &text) {
    size_t size = 0;
    readField(size);
    text = take(size);
  }

  StringRef rest;
  bool hasFailed = false;
};
} // namespace

// The encoders bind every field by name, so that a new field does not compile
// until it is stored.

std::string codegen::encode(const KernelCode &code) {
  const auto &[kernel, parameters, variantCount, launcher, isCooperative] =
      code;
  Record record;
  record.add(kernel, variantCount, launcher, isCooperative,
             std::ssize(parameters));
  for (const auto &[type, defaultValue] : parameters) {
    const auto &[name, access, isScalar, format, dtype, rank, major, minor] =
        type;
    record.add(name, access, isScalar, format, dtype, rank, major, minor,
               defaultValue.kind, std::bit_cast<int64_t>(defaultValue.as));
  }
  return record.getBytes();
}

std::optional<KernelCode> codegen::decodeKernel(StringRef bytes) {
  Reader reader(bytes);
  KernelCode code;
  size_t count = 0;
  reader.read(code.name, code.variantCount, code.launcher, code.isCooperative,
              count);
  while (code.parameters.size() < count && !reader.isCutShort()) {
    auto &[type, defaultValue] = code.parameters.emplace_back();
    int64_t bits = 0;
    reader.read(type.name, type.access, type.isScalar, type.format, type.dtype,
                type.rank, type.majorDtype, type.minorDtype, defaultValue.kind,
                bits);
    defaultValue.as = std::bit_cast<decltype(defaultValue.as)>(bits);
  }
  return reader.hasReadAll() ? std::optional(std::move(code)) : std::nullopt;
}

std::string codegen::encode(const VariantCode &code) {
  const auto &[name, image, sharedBytes, synchronizes, isElastic,
               isCooperative] = code;
  return Record()
      .add(name, image, sharedBytes, synchronizes, isElastic, isCooperative)
      .getBytes();
}

std::optional<VariantCode> codegen::decodeVariant(StringRef bytes) {
  Reader reader(bytes);
  VariantCode code;
  reader.read(code.name, code.image, code.sharedBytes, code.synchronizes,
              code.isElastic, code.isCooperative);
  return reader.hasReadAll() ? std::optional(std::move(code)) : std::nullopt;
}
