//===- Fixture.h - What the tests of the file formats share ---------------===//

#ifndef INGOT_TEST_UNIT_IO_FIXTURE_H
#define INGOT_TEST_UNIT_IO_FIXTURE_H

#include "tools/io/Error.h"
#include "tools/io/Files.h"

#include <filesystem>
#include <fstream>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace ingot::io {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Runs each test in an empty folder of its own.
class FileTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    std::filesystem::current_path(folder);
  }

  void TearDown() override {
    std::filesystem::current_path(start);
    std::filesystem::remove_all(folder);
  }

private:
  std::filesystem::path start = std::filesystem::current_path();
  std::string folder =
      std::filesystem::temp_directory_path() / "ingot-io-XXXXXX";
};

/// Returns `path`.
inline std::string writeFile(const std::string &path,
                             const std::string &bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

template <typename T> std::string bytesOf(const std::vector<T> &values) {
  const auto *begin = reinterpret_cast<const char *>(values.data());
  return {begin, begin + values.size() * sizeof(T)};
}

template <typename T>
Elements makeElements(ingot_dtype dtype, const std::vector<T> &values) {
  Elements elements(dtype, values.size());
  std::ranges::copy(values, elements.as<T>().begin());
  return elements;
}

inline std::vector<double> numbers(const Elements &elements) {
  return elements.visit([](auto values) {
    std::vector<double> result;
    result.reserve(values.size());
    for (auto value : values)
      result.push_back(static_cast<double>(widen(value)));
    return result;
  });
}

inline std::string typeOf(const HostArray &array) {
  return describeType(array.getLayout());
}

/// The message with which `action` fails.
std::string errorOf(const auto &action) {
  try {
    action();
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

inline std::string readError(const std::string &name) {
  return errorOf([&] { readArray(name); });
}

} // namespace ingot::io

#endif // INGOT_TEST_UNIT_IO_FIXTURE_H
