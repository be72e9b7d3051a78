//===- Executable.cpp - Calling a compiled kernel -------------------------===//
//
// A warm call with supplied outputs takes no lock and touches no heap between
// here and the driver.
//
//===----------------------------------------------------------------------===//

#include "runtime/Executable.h"

#include "runtime/Call.h"
#include "runtime/Overlap.h"

#include <mutex>

namespace ingot::rt {
namespace {

/// A kernel's device functions, each loaded when it is first launched.
class FunctionTable {
public:
  FunctionTable(Device &device, const CompiledKernel &kernel)
      : device(device), kernel(kernel), entries(kernel.deviceFunctionCount) {}

  LoadedFunction &get(int32_t index) {
    Entry &entry = entries[index];
    if (!entry.isLoaded) {
      std::scoped_lock lock(mutex);
      if (!entry.isLoaded) {
        auto start = std::chrono::steady_clock::now();
        entry.function = device.load(kernel.getDeviceCode(index));
        entry.isLoaded = true;
        addCompileTime(&device, std::chrono::steady_clock::now() - start);
      }
    }
    return *entry.function;
  }

private:
  struct Entry {
    std::atomic<bool> isLoaded = false;
    std::unique_ptr<LoadedFunction> function;
  };

  Device &device;
  const CompiledKernel &kernel;
  std::vector<Entry> entries;
  std::mutex mutex;
};

class DeviceCall final : public Call {
public:
  DeviceCall(const CompiledKernel &kernel,
             std::span<const ingot_value> arguments, Device &device,
             FunctionTable &functions, Stream stream)
      : Call(kernel, arguments), device(device), functions(functions),
        stream(stream) {}

  ~DeviceCall() override {
    for (Array *array : claimed)
      array->abandon();
  }

  void run() {
    prepareArrays();
    checkDestinations();
    snapshotInputs();
    runHostFunction();
    for (Array *array : claimed)
      array->publish();
    claimed.clear();
  }

private:
  void prepareArrays();
  void checkDestinations();
  void snapshotInputs();
  bool isDestination(size_t index);
  bool overlaps(size_t index, int part, size_t destination);
  template <typename Visit> void forEachClobberedPart(Visit visit);
  std::vector<Region> listRegions();

  void *allocateOutput(size_t index, const ingot_layout &layout) override;
  void *allocateScratch(ScratchPool::Use use, int64_t bytes) override;
  void enqueue(int32_t index, int64_t gridSize, int64_t blockSize,
               std::span<const uint64_t> words) override;

  Device &device;
  FunctionTable &functions;
  Stream stream;
  /// The empty handles that this call fills if it succeeds.
  std::vector<Array *> claimed;
  ScratchPool::Lease snapshots;
  ScratchPool::Lease workspace;
  ScratchPool::Lease partials;
};

} // namespace

void DeviceCall::prepareArrays() {
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (Array *array = operands[index].array) {
      blame(index, [&] { array->prepareFor(device, stream); });
    } else if (operands[index].isUnbound) {
      if (arguments[index].kind == INGOT_VALUE_NONE)
        refuse(index, INGOT_ERROR_USAGE,
               " is missing; pass an array or an empty handle");
      claimed.reserve(arguments.size());
      Array &empty = Array::from(arguments[index].as.array);
      if (!empty.claim())
        refuse(index, INGOT_ERROR_DATA,
               " is an empty handle that another argument or call is filling");
      claimed.push_back(&empty);
    }
  }
}

/// Whether the kernel writes to storage that the caller passed as `index`. Of a
/// sparse array, it writes only the values.
bool DeviceCall::isDestination(size_t index) {
  return operands[index].array && kernel.parameters[index].access != INGOT_IN;
}

bool DeviceCall::overlaps(size_t index, int part, size_t destination) {
  const Array &array = *operands[index].array;
  const Array &written = *operands[destination].array;
  return array.getRange(part).intersects(written.getRange(0)) &&
         mayOverlap(getPart(array.getLayout(), part),
                    getPart(written.getLayout(), 0));
}

void DeviceCall::checkDestinations() {
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (!isDestination(index))
      continue;
    const ingot_layout &layout = slots[index].array;
    if (layout.is_read_only)
      refuse(index, INGOT_ERROR_DATA, " is written, but is a read-only view");
    if (operands[index].array->overlapsItself())
      refuse(index, INGOT_ERROR_DATA,
             " is written, but its elements overlap: shape ",
             formatList(getShape(layout)), " has strides ",
             formatList({layout.strides, getShape(layout).size()}));
    for (size_t other = 0; other < index; ++other) {
      if (isDestination(other) && overlaps(index, 0, other))
        refuse(index, INGOT_ERROR_DATA, " overlaps '",
               kernel.parameters[other].name, "', and both are written");
    }
  }
}

/// Visits each part of an argument that the kernel only reads, and that shares
/// memory with a destination.
template <typename Visit> void DeviceCall::forEachClobberedPart(Visit visit) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (!operands[index].array)
      continue;
    int partCount = getPartCount(slots[index].array);
    for (int part = isDestination(index) ? 1 : 0; part < partCount; ++part) {
      for (size_t other = 0; other < arguments.size(); ++other) {
        if (isDestination(other) && overlaps(index, part, other)) {
          visit(index, part, operands[index].array->getRange(part));
          break;
        }
      }
    }
  }
}

/// Generated code assumes that no input changes under it. A snapshot copies the
/// input's whole range and keeps its strides and alignment, so it is one copy
/// on any device, and the same variant runs as would without it.
void DeviceCall::snapshotInputs() {
  auto getLead = [](ByteRange range) {
    return static_cast<int64_t>(range.begin % AllocationAlignment);
  };
  auto getRoom = [&](ByteRange range) {
    return alignUp(getLead(range) + range.size(), AllocationAlignment);
  };

  int64_t bytes = 0;
  forEachClobberedPart([&](size_t, int, ByteRange range) {
    bytes = std::min(bytes + getRoom(range), MaxBytes);
  });
  if (bytes == 0)
    return;

  snapshots =
      device.getScratch().borrow(ScratchPool::Use::Snapshots, bytes, stream);
  auto *next = static_cast<char *>(snapshots.data);
  forEachClobberedPart([&](size_t index, int part, ByteRange range) {
    char *copy = next + getLead(range);
    device.copy(copy, toPointer(range.begin), range.size(), stream);
    void *&address = getPartAddress(slots[index].array, part);
    address = copy + (reinterpret_cast<uintptr_t>(address) - range.begin);
    next += getRoom(range);
  });
}

void *DeviceCall::allocateOutput(size_t index, const ingot_layout &layout) {
  Array &array = Array::from(arguments[index].as.array);
  array.allocateStorage(device, layout, stream);
  return array.getLayout().data;
}

void *DeviceCall::allocateScratch(ScratchPool::Use use, int64_t bytes) {
  ScratchPool::Lease &lease =
      use == ScratchPool::Use::Workspace ? workspace : partials;
  // Giving back first lets the same block serve again.
  lease = {};
  lease = device.getScratch().borrow(use, bytes, stream);
  return lease.data;
}

std::vector<Region> DeviceCall::listRegions() {
  std::vector<Region> regions;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Parameter &parameter = kernel.parameters[index];
    if (parameter.isScalar || operands[index].isUnbound)
      continue;
    const ingot_layout &layout = slots[index].array;
    for (int part = 0; part < getPartCount(layout); ++part)
      regions.push_back({ByteRange::of(getPart(layout, part)),
                         part == 0 && parameter.access != INGOT_IN,
                         concat("the ", getPartName(layout, part), " of '",
                                parameter.name, "'")});
  }
  for (const ScratchPool::Lease *lease : {&workspace, &partials})
    regions.push_back(
        {ByteRange::of(lease->data, lease->bytes), true, "the workspace"});
  return regions;
}

void DeviceCall::enqueue(int32_t index, int64_t gridSize, int64_t blockSize,
                         std::span<const uint64_t> words) {
  std::vector<Region> regions;
  if (device.getKind() == DeviceKind::Sim)
    regions = listRegions();
  functions.get(index).launch({gridSize, blockSize, words, stream, regions});
  device.count(INGOT_COUNTER_LAUNCHES);
}

struct Executable::Impl {
  Impl(Device &device, CompiledKernel compiled)
      : device(device), kernel(std::move(compiled)), functions(device, kernel) {
  }

  Ref<Device> device;
  CompiledKernel kernel;
  FunctionTable functions;
};

Executable::Executable(ingot_device *device, CompiledKernel kernel) {
  requireNonNull(device, "device");
  impl = std::make_unique<Impl>(Device::from(device), std::move(kernel));
}

Executable::~Executable() = default;

void Executable::call(std::span<const ingot_value> arguments, void *stream) {
  Device &device = *impl->device;
  if (stream != OwnStream && device.getKind() != DeviceKind::Cuda)
    fail(INGOT_ERROR_USAGE, "a stream was given, but '", impl->kernel.name,
         "' runs on ", device.getName(), ", which has none");
  DeviceCall(impl->kernel, arguments, device, impl->functions, stream).run();
}

} // namespace ingot::rt
