//===- CudaDevice.cpp - The cuda device -----------------------------------===//

#include "runtime/cuda/CudaDevice.h"

#include "runtime/cuda/Cublas.h"
#include "runtime/cuda/CudaFunction.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Graphs.h"

namespace ingot::rt::cuda {
namespace {

class CudaDevice final : public Device {
public:
  explicit CudaDevice(const Gpu &gpu)
      : Device(DeviceKind::Cuda, concat("cuda:", gpu.ordinal),
               concat(gpu.model, ", sm_", gpu.computeCapability, ", ",
                      gpu.multiprocessors, " multiprocessors, ",
                      formatBytes(gpu.memoryBytes))),
        driver(Driver::get()), gpu(gpu) {}
  ~CudaDevice() override;

  /// Apart from the constructor, so that the destructor undoes a partial start.
  void start(Context given);

  const Gpu &getGpu() const { return gpu; }

  void copyFromHost(void *target, const void *host, int64_t bytes) override;
  void copyToHost(void *host, const void *source, int64_t bytes,
                  Stream stream) override;
  void peek(std::span<uint64_t> host, uint64_t *source) override;
  void copy(void *target, const void *source, int64_t bytes,
            Stream stream) override;
  void *mapHostMemory(void *host, int64_t bytes) override;
  void unmapHostMemory(void *host) noexcept override;
  void checkReachable(const void *address) override;
  void wait() override { waitFor(OwnStream); }
  void waitFor(Stream stream) override;
  void waitForAllStreams() override;
  bool isCapturing(Stream stream) override;
  uintptr_t identify(Stream stream) override;

  std::unique_ptr<LoadedFunction> load(const DeviceCode &code) override {
    return loadFunction(code, gpu, context, ownStream);
  }

  std::unique_ptr<LoadedFlowchart>
  loadFlowchart(const Flowchart &chart, const FunctionFinder &find) override {
    return graphs ? graphs->load(chart, find) : nullptr;
  }
  bool captureFlowchart(const Flowchart &chart, const FunctionFinder &find,
                        Stream stream) override {
    return graphs && graphs->capture(chart, find, stream);
  }

  bool hasLargeParameters() const override { return driverVersion >= 12010; }
  /// True of the data-centre GPUs alone.
  bool hasFastTf32() const override {
    return gpu.computeCapability == 80 || gpu.computeCapability == 90 ||
           gpu.computeCapability / 10 == 10;
  }

  void multiply(const Product &product, void *workspace,
                Stream stream) override {
    ContextScope scope(driver, context);
    cuda::multiply(product, gpu, resolve(stream), workspace,
                   ownCublas ? &*ownCublas : nullptr);
  }

private:
  void *acquireMemory(int64_t bytes, Stream stream) override;
  void releaseMemory(void *data, Stream stream) noexcept override;
  uint64_t measureFreeBytes() override;
  void *tryToAllocate(int64_t bytes, Stream stream);
  void checkWait(Result result) const;

  StreamHandle resolve(Stream stream) const {
    return stream == OwnStream ? ownStream : stream;
  }

  const Driver &driver;
  Gpu gpu;
  Context context = nullptr;
  StreamHandle ownStream = nullptr;
  /// Runs no kernel, and is ordered with no other stream.
  StreamHandle peekStream = nullptr;
  Pool pool = nullptr;
  /// Set if the context is the caller's.
  std::optional<CublasSession> ownCublas;
  /// Set if graphs with loops are wanted, and the driver has them.
  std::optional<GraphMaker> graphs;
  /// 12010 for CUDA 12.1.
  int driverVersion = 0;
};

} // namespace

void CudaDevice::start(Context given) {
  driver.check(driver.driverGetVersion(&driverVersion),
               "read the NVIDIA driver's version");
  context = given;
  if (!given)
    driver.check(driver.primaryCtxRetain(&context, gpu.handle),
                 "create a context");
  else
    ownCublas.emplace();
  ContextScope scope(driver, context);
  // Blocking, so that work is ordered with the default stream, where a program
  // that never thinks about streams fills and reads the memory behind a view.
  driver.check(driver.streamCreate(&ownStream, BlockingStream),
               "create a stream");
  driver.check(driver.streamCreate(&peekStream, NonBlockingStream),
               "create a stream");

  // A pool of our own, since the default one's settings are the application's.
  // Without a threshold it would give its memory back at every wait.
  PoolProperties properties = {.locationId = gpu.ordinal};
  driver.check(driver.memPoolCreate(&pool, &properties),
               "create a memory pool");
  uint64_t threshold = std::numeric_limits<uint64_t>::max();
  driver.check(driver.memPoolSetAttribute(pool, PoolAttribute::ReleaseThreshold,
                                          &threshold),
               "configure the memory pool");
  if (areGraphsWanted() && driver.hasGraphLoops())
    graphs.emplace(*this, context, ownStream);
}

CudaDevice::~CudaDevice() {
  if (!context)
    return;
  graphs.reset();
  releaseOwnMemory();
  // Each step is worth taking even if the one before failed, and there is
  // nobody to tell.
  ignoreFailure([&] {
    ContextScope scope(driver, context);
    if (ownCublas)
      ownCublas->close();
    if (ownStream) {
      driver.streamSynchronize(ownStream);
      driver.streamDestroy(ownStream);
    }
    if (peekStream)
      driver.streamDestroy(peekStream);
    if (pool)
      driver.memPoolDestroy(pool);
  });
  if (!ownCublas)
    driver.primaryCtxRelease(gpu.handle);
}

/// Null if the GPU has no room.
void *CudaDevice::tryToAllocate(int64_t bytes, Stream stream) {
  void *data = nullptr;
  Result result =
      driver.memAllocFromPoolAsync(&data, bytes, pool, resolve(stream));
  if (result == Result::OutOfMemory)
    return nullptr;
  driver.check(result, "allocate ", bytes, " bytes on ", getName());
  return data;
}

void *CudaDevice::acquireMemory(int64_t bytes, Stream stream) {
  ContextScope scope(driver, context);
  RelaxedCaptureScope relaxed(driver);
  // Memory from a capturing stream would exist only while the graph runs.
  bool isForGraph = isCapturing(stream);
  if (isForGraph)
    stream = OwnStream;

  bool couldFit = bytes <= gpu.memoryBytes;
  void *data = couldFit ? tryToAllocate(bytes, stream) : nullptr;
  if (!data && couldFit) {
    // Let pending frees finish, and undo the pool's fragmentation.
    wait();
    driver.check(driver.memPoolTrimTo(pool, 0), "trim the memory pool");
    data = tryToAllocate(bytes, stream);
  }
  if (!data) {
    size_t free = 0;
    size_t total = 0;
    driver.check(driver.memPoolTrimTo(pool, 0), "trim the memory pool");
    driver.check(driver.memGetInfo(&free, &total), "measure free memory");
    fail(INGOT_ERROR_OUT_OF_MEMORY, "out of memory on ", getName(),
         ": asked for ", formatBytes(bytes), ", with ", formatBytes(free),
         " free of ", formatBytes(total));
  }
  if (isForGraph)
    wait();
  return data;
}

void CudaDevice::releaseMemory(void *data, Stream stream) noexcept {
  ignoreFailure([&] {
    ContextScope scope(driver, context);
    RelaxedCaptureScope relaxed(driver);
    driver.check(driver.memFreeAsync(data, resolve(stream)), "free memory");
  });
}

uint64_t CudaDevice::measureFreeBytes() {
  ContextScope scope(driver, context);
  // What the pool holds would not count as free.
  wait();
  driver.check(driver.memPoolTrimTo(pool, 0), "trim the memory pool");
  size_t free = 0;
  size_t total = 0;
  driver.check(driver.memGetInfo(&free, &total), "measure free memory");
  return free;
}

void *CudaDevice::mapHostMemory(void *host, int64_t bytes) {
  ContextScope scope(driver, context);
  driver.check(driver.memHostRegister(host, bytes, MapForDevice), "let ",
               getName(), " use ", formatBytes(bytes), " of host memory");
  void *address = nullptr;
  Result result = driver.memHostGetDevicePointer(&address, host, 0);
  if (result != Result::Success)
    unmapHostMemory(host);
  driver.check(result, "find host memory on ", getName());
  return address;
}

void CudaDevice::unmapHostMemory(void *host) noexcept {
  ignoreFailure([&] {
    ContextScope scope(driver, context);
    driver.check(driver.memHostUnregister(host), "release host memory");
  });
}

void CudaDevice::copyFromHost(void *target, const void *host, int64_t bytes) {
  ContextScope scope(driver, context);
  // A call that is being captured may be the first to need the fault record.
  RelaxedCaptureScope relaxed(driver);
  driver.check(driver.memcpyHtoDAsync(target, host, bytes, ownStream),
               "copy to ", getName());
  wait();
}

void CudaDevice::copyToHost(void *host, const void *source, int64_t bytes,
                            Stream stream) {
  ContextScope scope(driver, context);
  // Wait first, so that a kernel's fault is not reported as the copy's.
  checkWait(driver.streamSynchronize(resolve(stream)));
  driver.check(driver.memcpyDtoHAsync(host, source, bytes, resolve(stream)),
               "copy from ", getName());
  checkWait(driver.streamSynchronize(resolve(stream)));
}

void CudaDevice::peek(std::span<uint64_t> host, uint64_t *source) {
  ContextScope scope(driver, context);
  // Any thread may be capturing a graph meanwhile.
  RelaxedCaptureScope relaxed(driver);
  checkWait(driver.memcpyDtoHAsync(host.data(), source, host.size_bytes(),
                                   peekStream));
  checkWait(driver.streamSynchronize(peekStream));
}

void CudaDevice::copy(void *target, const void *source, int64_t bytes,
                      Stream stream) {
  ContextScope scope(driver, context);
  driver.check(driver.memcpyDtoDAsync(target, source, bytes, resolve(stream)),
               "copy within ", getName());
}

void CudaDevice::checkReachable(const void *address) {
  ContextScope scope(driver, context);
  Location location = locate(address);
  if (!location.gpu)
    fail(INGOT_ERROR_DATA,
         "the view is of host memory, but the kernel runs on ", getName(),
         "; upload the array");
  if (!location.isManaged && *location.gpu != gpu.ordinal)
    fail(INGOT_ERROR_DATA, "the view is of memory on cuda:", *location.gpu,
         ", but the kernel runs on ", getName());
}

void CudaDevice::checkWait(Result result) const {
  if (result != Result::Success)
    fail(INGOT_ERROR_DEVICE, "work on ", getName(),
         " failed: ", driver.describe(result));
}

void CudaDevice::waitFor(Stream stream) {
  ContextScope scope(driver, context);
  checkWait(driver.streamSynchronize(resolve(stream)));
}

void CudaDevice::waitForAllStreams() {
  ContextScope scope(driver, context);
  checkWait(driver.ctxSynchronize());
}

bool CudaDevice::isCapturing(Stream stream) {
  // The API never hands out the device's own stream, so nobody can capture it.
  if (stream == OwnStream)
    return false;
  ContextScope scope(driver, context);
  CaptureStatus status = CaptureStatus::None;
  driver.check(driver.streamIsCapturing(stream, &status), "use the stream");
  return status != CaptureStatus::None;
}

uintptr_t CudaDevice::identify(Stream stream) {
  auto handle = reinterpret_cast<uintptr_t>(stream);
  if (handle != PerThreadStream)
    return handle;
  // Odd numbers from 3 up are neither pointers nor the driver's special
  // handles.
  static std::atomic<uintptr_t> nextId = 3;
  thread_local const uintptr_t id = nextId.fetch_add(2);
  return id;
}

Ref<Device> openDevice(int ordinal, Context context) {
  try {
    Gpu gpu = findGpu(ordinal);
    if (gpu.computeCapability < MinComputeCapability)
      fail(INGOT_ERROR_DEVICE, "the ", gpu.model, " is sm_",
           gpu.computeCapability, ", and Ingot needs sm_", MinComputeCapability,
           " or later");
    if (!gpu.hasMemoryPools)
      fail(INGOT_ERROR_DEVICE, "the driver of the ", gpu.model,
           " does not support stream-ordered memory pools");
    auto device = Ref<CudaDevice>::make(gpu);
    device->start(context);
    return device;
  } catch (const Error &error) {
    fail(error.getKind(), "cannot open cuda:", ordinal, ": ", error.what());
  }
}

Ref<Device> openCurrentContext() {
  const Driver &driver = Driver::get();
  Context context = nullptr;
  driver.check(driver.ctxGetCurrent(&context), "read the CUDA context");
  if (!context)
    fail(INGOT_ERROR_DEVICE,
         "cannot open cuda:current: this thread has no CUDA context");
  DeviceHandle handle = 0;
  driver.check(driver.ctxGetDevice(&handle), "find the context's GPU");
  int ordinal = 0;
  while (findGpu(ordinal).handle != handle)
    ++ordinal;
  return openDevice(ordinal, context);
}

const Gpu &getGpu(const Device &device) {
  return static_cast<const CudaDevice &>(device).getGpu();
}

} // namespace ingot::rt::cuda
