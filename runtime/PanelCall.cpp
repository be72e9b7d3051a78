//===- PanelCall.cpp - A sparse result, some rows at a time ---------------===//

#include "runtime/PanelCall.h"

#include "runtime/Array.h"
#include "runtime/Message.h"
#include "runtime/ResidentKernel.h"

#include <algorithm>
#include <numeric>

namespace ingot::rt {

/// Enough to keep a GPU busy, and little enough for the receiver to copy to the
/// host.
constexpr int64_t MostPanelBytes = int64_t{512} << 20;

/// Makes the call, waits for it, and returns its one result.
static Ref<Array> compute(Executable &executable,
                          std::vector<ingot_value> arguments) {
  const std::vector<Parameter> &parameters =
      executable.getResident().getKernel().parameters;
  auto result = Ref<Array>::make();
  arguments[std::ranges::find(parameters, INGOT_OUT, &Parameter::access) -
            parameters.begin()] = {INGOT_VALUE_ARRAY, {.array = &*result}};
  executable.call(arguments, OwnStream);
  Device &device = executable.getResident().getDevice();
  device.wait();
  device.getFaults().raise(OwnStream);
  return result;
}

static std::vector<int64_t> findOffsets(const Array &counts) {
  std::vector<int64_t> offsets(counts.getLayout().shape[0] + 1);
  counts.download(offsets.data() + 1, (offsets.size() - 1) * sizeof(int64_t));
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

void callInPanels(Executable &counter, Executable &maker,
                  std::span<const ingot_value> given,
                  const PanelReceiver &receive) {
  std::vector<ingot_value> arguments(given.begin(), given.end());
  std::vector<int64_t> offsets = findOffsets(*compute(counter, arguments));
  int64_t rows = std::ssize(offsets) - 1;
  const Parameter &result =
      *std::ranges::find(maker.getResident().getKernel().parameters, INGOT_OUT,
                         &Parameter::access);
  auto entryBytes = static_cast<int64_t>(ingot_dtype_size(result.dtype) +
                                         ingot_dtype_size(result.minorDtype));
  // Only a call can tell whether its workspace fits too, so this is halved
  // until one does.
  int64_t mostEntries =
      std::min(maker.getResident().getDevice().estimateFreeBytes() / 2,
               MostPanelBytes) /
      entryBytes;

  for (int64_t first = 0;;) {
    int64_t end =
        std::ranges::upper_bound(offsets, offsets[first] + mostEntries) -
        offsets.begin() - 1;
    end = std::max(end, std::min(first + 1, rows));
    arguments.resize(given.size());
    for (int64_t row : {first, end})
      arguments.push_back({INGOT_VALUE_INT, {.integer = row}});
    Ref<Array> panel;
    try {
      panel = Array::viewRows(compute(maker, arguments), first, end - first);
    } catch (const Error &error) {
      if (error.getKind() != INGOT_ERROR_OUT_OF_MEMORY)
        throw;
      if (end - first <= 1 || offsets[end] == offsets[first]) {
        std::string_view cause = error.what();
        fail(error.getKind(), "even one row of '", result.name,
             "' is too large: ", cause.substr(0, cause.find(PanelAdvice)));
      }
      mostEntries = (offsets[end] - offsets[first]) / 2;
      continue;
    }
    // A file's header has been written from the counts.
    if (panel->getLayout().entries != offsets[end] - offsets[first])
      fail(INGOT_ERROR_USAGE, "the number of entries in '", result.name,
           "' changed between counting and computing them; do not change the "
           "arguments during a call in panels");
    if (!receive({&*panel, first, rows, offsets.back()}) || end == rows)
      return;
    first = end;
  }
}

} // namespace ingot::rt
