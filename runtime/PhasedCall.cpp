//===- PhasedCall.cpp - A call whose arrays are kept on the host ----------===//

#include "runtime/PhasedCall.h"

#include "runtime/Array.h"
#include "runtime/Message.h"
#include "runtime/ResidentKernel.h"

#include <algorithm>
#include <set>
#include <unistd.h>

namespace ingot::rt {

static const CompiledKernel &getKernel(const Phase &phase) {
  return phase.executable->getResident().getKernel();
}

static ingot_value toValue(Array &array) {
  return {INGOT_VALUE_ARRAY, {.array = &array}};
}

static int64_t getBytes(const Array &array) {
  return getPackedBytes(getPart(array.getLayout(), 0));
}

namespace {

/// The arguments of one phase, on the device.
class Operands {
public:
  Operands(Device &device, const Phase &phase)
      : device(device), phase(phase), parameters(getKernel(phase).parameters),
        values(parameters.size()), arrays(parameters.size()) {}
  Operands(const Operands &) = delete;
  Operands &operator=(const Operands &) = delete;
  ~Operands();

  void set(size_t index, ingot_value value) { values[index] = value; }
  void upload(size_t index, const Array &onHost);
  /// Has the device use a dense array on the host where it is. That takes about
  /// as long as a copy if each element is touched once.
  void map(size_t index, const Array &onHost);
  bool isMapped(size_t index) const { return mapped.contains(index); }
  CallPlan plan() const {
    return planCall(getKernel(phase), values, /*isForGpu=*/false,
                    device.getSpareBytes());
  }
  /// Frees the last call's results, and makes the call.
  void call();
  const Array &get(size_t index) const { return *arrays[index]; }

private:
  void hold(size_t index, Ref<Array> array) {
    arrays[index] = std::move(array);
    values[index] = toValue(*arrays[index]);
  }

  Device &device;
  const Phase &phase;
  const std::vector<Parameter> &parameters;
  std::vector<ingot_value> values;
  std::vector<Ref<Array>> arrays;
  std::set<size_t> mapped;
  /// Host memory that the device can reach, and its address there.
  struct Window {
    char *host;
    int64_t bytes;
    char *address;
  };
  std::vector<Window> windows;
};

class PhasedCall {
public:
  PhasedCall(std::span<const Phase> phases,
             std::span<const PhasedArgument> arguments)
      : phases(phases), arguments(arguments),
        device(phases[0].executable->getResident().getDevice()) {}
  PhasedCall(const PhasedCall &) = delete;
  PhasedCall &operator=(const PhasedCall &) = delete;
  ~PhasedCall();

  void run();

private:
  void take(const PhasedArgument &argument);
  /// Whether `count` such arrays would leave the device too little room.
  bool wouldCrowd(const ingot_layout &layout, size_t count = 1) {
    return layout.format == INGOT_DENSE &&
           getPackedBytes(layout) >
               device.estimateFreeBytes() / 4 / static_cast<int64_t>(count);
  }
  void provideInputs(const Phase &phase, Operands &operands);
  char *allocateResult(const std::string &name, const ingot_layout &layout);
  void gather(const std::string &name, const Array &result);
  void runWhole(const Phase &phase);
  void runByRows(const Phase &phase);
  void dropUnneeded(std::span<const Phase> later);
  void deliver();

  std::span<const Phase> phases;
  std::span<const PhasedArgument> arguments;
  Device &device;
  Ref<Device> host = Device::open("cpu");
  /// The arguments that are not `out`.
  std::map<std::string, ingot_value> inputs;
  /// Claimed handles, which phases fill on the host. The caller's are among
  /// them.
  std::map<std::string, Ref<Array>> results;
};

} // namespace

Operands::~Operands() {
  if (!mapped.empty())
    ignoreFailure([&] { device.wait(); });
  for (const Window &window : windows)
    device.unmapHostMemory(window.host);
}

void Operands::upload(size_t index, const Array &onHost) {
  hold(index, Array::upload(device, onHost.getLayout()));
}

void Operands::map(size_t index, const Array &onHost) {
  ingot_layout layout = onHost.getLayout();
  auto *first = static_cast<char *>(layout.data);
  int64_t bytes = getBytes(onHost);
  // Inputs may share memory, which a driver maps only once.
  auto window = std::ranges::find_if(windows, [&](const Window &known) {
    return known.host < first + bytes && first < known.host + known.bytes;
  });
  if (window == windows.end())
    window = windows.insert(
        window, {first, bytes,
                 static_cast<char *>(device.mapHostMemory(first, bytes))});
  else if (first < window->host || first + bytes > window->host + window->bytes)
    return upload(index, onHost);
  layout.data = window->address + (first - window->host);
  mapped.insert(index);
  hold(index, Array::viewOn(device, layout));
}

void Operands::call() {
  for (size_t index = 0; index < parameters.size(); ++index)
    if (parameters[index].access == INGOT_OUT && !isMapped(index))
      hold(index, Ref<Array>::make());
  phase.executable->call(values, OwnStream);
  device.wait();
  device.getFaults().raise(OwnStream);
}

PhasedCall::~PhasedCall() {
  for (auto &[name, array] : results)
    array->abandon();
}

void PhasedCall::take(const PhasedArgument &argument) {
  const auto &[parameter, value, resultName] = argument;
  auto refuse = [&](const char *reason) {
    fail(INGOT_ERROR_DATA, "argument '", argument.parameter.name, "' of '",
         getKernel(phases[0]).name, "' must be ", reason,
         " in a call in batches");
  };
  if (parameter.access == INGOT_OUT) {
    Array &handle = Array::from(value.as.array);
    if (!handle.claim())
      refuse("an empty handle of its own");
    results[resultName] = Ref(handle);
    return;
  }
  inputs[parameter.name] = value;
  if (parameter.access == INGOT_IN)
    return;
  Array &array = Array::from(value.as.array);
  if (array.getLayout().is_read_only || !isRowMajor(array.getLayout()))
    refuse("writable and row-major");
  if (!array.isOnCpu())
    array.prepareFor(device, OwnStream);
}

void PhasedCall::provideInputs(const Phase &phase, Operands &operands) {
  auto findArray = [&](const std::string &name) -> const Array * {
    if (auto result = results.find(name); result != results.end())
      return &*result->second;
    auto input = inputs.find(name);
    return input != inputs.end() && input->second.kind == INGOT_VALUE_ARRAY
               ? &Array::from(input->second.as.array)
               : nullptr;
  };
  const std::vector<Parameter> &parameters = getKernel(phase).parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const std::string &name = parameters[index].name;
    if (parameters[index].access == INGOT_INOUT) {
      const Array &start = *findArray(phase.firstValues.at(name));
      if (start.isOnCpu()) {
        operands.upload(index, start);
        continue;
      }
      Ref<Array> copy = Array::allocate(*host, start.getLayout());
      start.download(copy->getLayout().data, getBytes(start));
      operands.upload(index, *copy);
    } else if (parameters[index].access == INGOT_IN) {
      const Array *array = findArray(name);
      if (!array || !array->isOnCpu())
        operands.set(index,
                     inputs.contains(name) ? inputs[name] : ingot_value{});
      else if (wouldCrowd(array->getLayout()))
        operands.map(index, *array);
      else
        operands.upload(index, *array);
    }
  }
}

char *PhasedCall::allocateResult(const std::string &name,
                                 const ingot_layout &layout) {
  ingot_layout packed = makeRowMajor(layout.dtype, layout.rank, layout.shape);
  // Linux grants a request that it cannot back, and kills the process later.
  uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  uint64_t needed =
      host->getCounter(INGOT_COUNTER_BYTES_IN_USE) + getPackedBytes(packed);
  if (needed > memory)
    fail(INGOT_ERROR_OUT_OF_MEMORY, "out of memory on the host: with '", name,
         "', the results take ", formatBytes(needed), ", and it has ",
         formatBytes(memory));
  Ref<Array> &result = results[name];
  if (!result) {
    result = Ref<Array>::make();
    result->claim();
  }
  result->allocatePart(*host, packed, 0, OwnStream);
  return static_cast<char *>(result->getLayout().data);
}

void PhasedCall::gather(const std::string &name, const Array &result) {
  result.download(allocateResult(name, result.getLayout()), getBytes(result));
}

/// Runs `body`, and if the device is out of memory, says why batches cannot
/// help.
template <typename Body>
static void explainingLack(const Phase &phase, const std::string &reason,
                           Body body) {
  try {
    body();
  } catch (const Error &error) {
    if (error.getKind() != INGOT_ERROR_OUT_OF_MEMORY)
      throw;
    fail(error.getKind(), "'", getKernel(phase).name,
         "' cannot run in batches, since ", reason, ": ", error.what());
  }
}

void PhasedCall::runWhole(const Phase &phase) {
  const std::vector<Parameter> &parameters = getKernel(phase).parameters;
  std::string reason = "the temporaries of " + phase.whyWhole + " must fit";
  Operands operands(device, phase);
  explainingLack(phase, "the inputs of " + phase.whyWhole + " must fit",
                 [&] { provideInputs(phase, operands); });
  std::vector<std::pair<size_t, ingot_layout>> outputs =
      operands.plan().outputs;
  for (const auto &[index, layout] : outputs) {
    if (!wouldCrowd(layout, outputs.size()))
      continue;
    allocateResult(parameters[index].name, layout);
    operands.map(index, *results[parameters[index].name]);
  }
  explainingLack(phase, reason, [&] { operands.call(); });
  for (size_t index = 0; index < parameters.size(); ++index)
    if (parameters[index].access == INGOT_OUT && !operands.isMapped(index))
      gather(parameters[index].name, operands.get(index));
}

void PhasedCall::runByRows(const Phase &phase) {
  const std::vector<Parameter> &parameters = getKernel(phase).parameters;
  size_t firstOut =
      std::ranges::find(parameters, INGOT_OUT, &Parameter::access) -
      parameters.begin();
  size_t lastOut = parameters.size() - 1;
  Operands operands(device, phase);
  auto compute = [&](int64_t first, int64_t count) {
    operands.set(firstOut - 2, {INGOT_VALUE_INT, {.integer = first}});
    operands.set(firstOut - 1, {INGOT_VALUE_INT, {.integer = count}});
    operands.call();
  };
  // A batch of no rows tells the shapes.
  explainingLack(phase, "what all of its rows share must fit the device", [&] {
    provideInputs(phase, operands);
    compute(0, 0);
  });
  int64_t rows = 0;
  operands.get(lastOut).download(&rows, sizeof(rows));
  std::vector<char *> targets(parameters.size());
  int64_t rowBytes = 0;
  for (size_t index = firstOut; index < lastOut; ++index) {
    ingot_layout layout = operands.get(index).getLayout();
    layout.shape[0] = rows;
    targets[index] = allocateResult(parameters[index].name, layout);
    layout.shape[0] = 1;
    rowBytes += getPackedBytes(layout);
  }

  // Only a call can tell whether its workspace fits too, so this is halved
  // until one does.
  int64_t most = std::max<int64_t>(
      device.estimateFreeBytes() / 2 / std::max<int64_t>(rowBytes, 1), 1);
  for (int64_t first = 0; first < rows;) {
    int64_t count = std::min(most, rows - first);
    uint64_t launches = device.getCounter(INGOT_COUNTER_LAUNCHES);
    try {
      explainingLack(phase, "even one row along the first axis is too large",
                     [&] { compute(first, count); });
    } catch (const Error &error) {
      // A launch may have added to what the batches continue.
      if (error.getKind() != INGOT_ERROR_OUT_OF_MEMORY || count == 1 ||
          (!phase.firstValues.empty() &&
           launches != device.getCounter(INGOT_COUNTER_LAUNCHES)))
        throw;
      most = count / 2;
      continue;
    }
    for (size_t index = firstOut; index < lastOut; ++index) {
      const Array &batch = operands.get(index);
      batch.download(targets[index], getBytes(batch));
      targets[index] += getBytes(batch);
    }
    first += count;
  }
  for (size_t index = 0; index < firstOut; ++index)
    if (parameters[index].access == INGOT_INOUT)
      gather(parameters[index].name, operands.get(index));
}

void PhasedCall::dropUnneeded(std::span<const Phase> later) {
  std::erase_if(results, [&](const auto &result) {
    auto takesIt = [&](const Phase &phase) {
      return std::ranges::count(getKernel(phase).parameters, result.first,
                                &Parameter::name) != 0;
    };
    return std::ranges::none_of(later, takesIt) &&
           std::ranges::count(arguments, result.first,
                              &PhasedArgument::resultName) == 0;
  });
}

void PhasedCall::deliver() {
  for (const auto &[parameter, value, resultName] : arguments) {
    // There is no result if the kernel never changes the array.
    if (parameter.access != INGOT_INOUT || !results.contains(resultName))
      continue;
    const Array &array = Array::from(value.as.array);
    if (int64_t bytes = getBytes(array))
      (array.isOnCpu() ? *host : device)
          .copyFromHost(array.getLayout().data,
                        results[resultName]->getLayout().data, bytes);
  }
  for (auto &[name, array] : std::exchange(results, {}))
    array->publish();
}

void PhasedCall::run() {
  for (const PhasedArgument &argument : arguments)
    take(argument);
  for (size_t index = 0; index < phases.size(); ++index) {
    if (phases[index].isByRows)
      runByRows(phases[index]);
    else
      runWhole(phases[index]);
    dropUnneeded(phases.subspan(index + 1));
  }
  deliver();
}

void callPhases(std::span<const Phase> phases,
                std::span<const PhasedArgument> arguments) {
  PhasedCall(phases, arguments).run();
}

} // namespace ingot::rt
