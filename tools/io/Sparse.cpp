//===- Sparse.cpp - Canonical sparse arrays from loose entries ------------===//

#include "tools/io/Sparse.h"

#include "tools/io/Error.h"

#include <numeric>
#include <tuple>

namespace ingot::io {
namespace {

/// Triplets seen along the axis that a format sorts first.
class Assembler {
public:
  Assembler(Triplets triplets, ingot_format format)
      : format(format), shape{triplets.rowCount, triplets.columnCount},
        majorExtent(shape[format == INGOT_CSC]),
        major(std::move(triplets.rows)), minor(std::move(triplets.columns)),
        values(std::move(triplets.values)) {
    checkIndices(major, shape[0], "row");
    checkIndices(minor, shape[1], "column");
    if (format == INGOT_CSC)
      major.swap(minor);
  }

  HostArray run() && {
    if (format != INGOT_COO)
      checkOffsetsAreWorthStoring();
    if (!isCanonical())
      visitDType(values.getDType(), [&]<typename T>(T) { merge<T>(sort()); });
    return std::max({shape[0], shape[1], values.size()}) <= INT32_MAX
               ? pack<int32_t>(INGOT_I32)
               : pack<int64_t>(INGOT_I64);
  }

private:
  void checkIndices(const std::vector<int64_t> &indices, int64_t extent,
                    const char *axis) const;
  void checkOffsetsAreWorthStoring() const;
  bool isCanonical() const;
  std::vector<int64_t> sort() const;
  template <typename T> void merge(const std::vector<int64_t> &order);
  template <typename Index> HostArray pack(ingot_dtype indexType);

  ingot_format format;
  Shape shape;
  int64_t majorExtent;
  std::vector<int64_t> major, minor;
  Elements values;
};

} // namespace

void Assembler::checkIndices(const std::vector<int64_t> &indices,
                             int64_t extent, const char *axis) const {
  if (std::ssize(indices) != values.size())
    fail("there are ", values.size(), " values but ", indices.size(), " ", axis,
         " indices");
  for (size_t i = 0; i < indices.size(); ++i)
    if (indices[i] < 0 || indices[i] >= extent)
      fail("entry ", i, " is in ", axis, " ", indices[i],
           ", outside the shape [", join(shape), "]");
}

/// Offsets are the one allocation that a shape alone could make huge.
void Assembler::checkOffsetsAreWorthStoring() const {
  constexpr int64_t AlwaysAllowed = int64_t{1} << 28;
  constexpr int64_t OffsetsPerEntry = 16;
  if (majorExtent > std::max(AlwaysAllowed, OffsetsPerEntry * values.size()))
    fail(majorExtent,
         format == INGOT_CSR ? " rows are too many for CSR"
                             : " columns are too many for CSC",
         " with only ", values.size(),
         " entries; give the parameter a coo type");
}

bool Assembler::isCanonical() const {
  for (size_t i = 1; i < major.size(); ++i)
    if (std::tie(major[i - 1], minor[i - 1]) >= std::tie(major[i], minor[i]))
      return false;
  return true;
}

/// The positions of the entries in sorted order, with ties in their given one.
std::vector<int64_t> Assembler::sort() const {
  // A counting sort by the major index, whose low bits are dropped if need be
  // so that there are no more buckets than entries.
  int shift = 0;
  while ((majorExtent >> shift) > values.size())
    ++shift;
  std::vector<int64_t> ends((majorExtent >> shift) + 2);
  for (int64_t index : major)
    ++ends[(index >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int64_t> order(major.size());
  for (size_t i = 0; i < major.size(); ++i)
    order[ends[major[i] >> shift]++] = i;

  // Gathering the keys first costs one cache miss per entry, not per
  // comparison.
  std::vector<std::tuple<int64_t, int64_t, int64_t>> keys;
  int64_t begin = 0;
  for (int64_t end : ends) {
    keys.clear();
    for (int64_t i = begin; i < end; ++i)
      keys.emplace_back(major[order[i]], minor[order[i]], order[i]);
    std::sort(keys.begin(), keys.end());
    for (const auto &key : keys)
      order[begin++] = std::get<2>(key);
  }
  return order;
}

/// Adds as NumPy does, but returns false where an integer would wrap.
template <typename T> static bool accumulate(T &sum, T term) {
  if constexpr (std::is_same_v<T, bool>)
    sum = sum || term;
  else if constexpr (std::is_integral_v<T>)
    return !__builtin_add_overflow(sum, term, &sum);
  else
    sum = static_cast<T>(widen(sum) + widen(term));
  return true;
}

template <typename T> void Assembler::merge(const std::vector<int64_t> &order) {
  std::vector<int64_t> newMajor(order.size()), newMinor(order.size());
  Elements newValues(values.getDType(), values.size());
  std::span<T> from = values.as<T>(), to = newValues.as<T>();
  size_t count = 0;
  for (int64_t i : order) {
    if (count == 0 || newMajor[count - 1] != major[i] ||
        newMinor[count - 1] != minor[i]) {
      newMajor[count] = major[i];
      newMinor[count] = minor[i];
      to[count++] = from[i];
    } else if (!accumulate(to[count - 1], from[i])) {
      fail("entry ", i, " is a duplicate, and adding it overflows ",
           getName(values.getDType()));
    }
  }
  newMajor.resize(count);
  newMinor.resize(count);
  newValues.resize(count);
  major = std::move(newMajor);
  minor = std::move(newMinor);
  values = std::move(newValues);
}

template <typename Index> HostArray Assembler::pack(ingot_dtype indexType) {
  int64_t entries = values.size();
  HostArray array{
      format, shape, std::move(values),
      Elements(indexType, format == INGOT_COO ? entries : majorExtent + 1),
      Elements(indexType, entries)};
  std::ranges::copy(minor, array.minor.as<Index>().begin());
  std::span<Index> packed = array.major.as<Index>();
  if (format == INGOT_COO) {
    std::ranges::copy(major, packed.begin());
  } else {
    for (int64_t index : major)
      ++packed[index + 1];
    std::partial_sum(packed.begin(), packed.end(), packed.begin());
  }
  return array;
}

HostArray assemble(Triplets triplets, ingot_format format) {
  return Assembler(std::move(triplets), format).run();
}

Triplets disassemble(HostArray array) {
  bool byColumn = array.format == INGOT_CSC;
  std::vector<int64_t> major = toIndices(array.major);
  std::vector<int64_t> minor = toIndices(array.minor);
  if (array.format != INGOT_COO)
    major = expandOffsets(major, array.shape[byColumn], array.values.size());
  if (byColumn)
    major.swap(minor);
  return {array.shape[0], array.shape[1], std::move(major), std::move(minor),
          std::move(array.values)};
}

std::vector<int64_t> expandOffsets(std::span<const int64_t> offsets,
                                   int64_t extent, int64_t entries) {
  if (std::ssize(offsets) - 1 != extent)
    fail("there are ", offsets.size(), " offsets, but the shape needs ",
         static_cast<uint64_t>(extent) + 1);
  if (offsets[0] != 0)
    fail("the first offset is ", offsets[0], ", not 0");
  std::vector<int64_t> indices;
  indices.reserve(entries);
  for (int64_t i = 1; i <= extent; ++i) {
    if (offsets[i] < offsets[i - 1])
      fail("offset ", i, " is ", offsets[i], ", less than the one before it");
    if (offsets[i] > entries)
      fail("offset ", i, " is ", offsets[i], ", but there are only ", entries,
           " entries");
    indices.resize(offsets[i], i - 1);
  }
  return indices;
}

std::vector<int64_t> toIndices(const Elements &elements) {
  return elements.visit(
      [&]<typename T>(std::span<const T> indices) -> std::vector<int64_t> {
        if constexpr (std::is_integral_v<T>)
          return {indices.begin(), indices.end()};
        else
          fail("expected integers, not ", getName(elements.getDType()));
      });
}

} // namespace ingot::io
