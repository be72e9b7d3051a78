//===- Csv.cpp - Comma-separated values -----------------------------------===//

#include "tools/io/Csv.h"

namespace ingot::io {

void writeCsv(Output &output, const HostArray &array) {
  assert(array.shape.size() <= 2);
  size_t columns = array.shape.size() == 2 ? array.shape[1] : 1;
  std::string text;
  array.values.visit([&]<typename T>(std::span<const T> values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if constexpr (std::is_integral_v<T> || std::is_same_v<T, double>)
        appendNumber(text, widen(values[i]));
      else
        appendNumber(text, static_cast<float>(widen(values[i])));
      text += (i + 1) % columns == 0 ? '\n' : ',';
      if (text.size() >= 1 << 20) {
        output.write(text);
        text.clear();
      }
    }
  });
  output.write(text);
}

} // namespace ingot::io
