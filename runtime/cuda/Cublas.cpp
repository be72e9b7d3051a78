//===- Cublas.cpp - cuBLAS, loaded when a product first needs it ----------===//
//
// The declarations follow cublas_api.h, and are the same from CUDA 11.1 to 13.
//
//===----------------------------------------------------------------------===//

#include "runtime/cuda/Cublas.h"

#include "runtime/DeviceInfo.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include <dlfcn.h>

namespace ingot::rt::cuda {
namespace {

using Handle = OpaqueHandle *;

enum class Status : int {
  Success = 0,
  NotInitialized = 1,
  AllocFailed = 3,
  InvalidValue = 7,
  ArchMismatch = 8,
  ExecutionFailed = 13,
  NotSupported = 15,
};
enum class Operation : int { None = 0, Transpose = 1 };
enum class DataType : int { F32 = 0, F64 = 1 };
enum class ComputeType : int {
  F32 = 68,
  F32Pedantic = 69,
  F64 = 70,
  F64Pedantic = 71,
  F32FastTf32 = 77
};
enum class Algorithm : int { Default = -1 };

struct Library {
  Status (*create)(Handle *);
  Status (*destroy)(Handle);
  Status (*setStream)(Handle, StreamHandle);
  Status (*setWorkspace)(Handle, void *, size_t);
  Status (*gemm)(Handle, Operation, Operation, int, int, int, const void *,
                 const void *, DataType, int, const void *, DataType, int,
                 const void *, void *, DataType, int, ComputeType, Algorithm);
  Status (*gemmBatched)(Handle, Operation, Operation, int, int, int,
                        const void *, const void *, DataType, int, long long,
                        const void *, DataType, int, long long, const void *,
                        void *, DataType, int, long long, int, ComputeType,
                        Algorithm);
};

/// The outcome of looking for the library.
struct Search {
  std::optional<Library> library;
  std::string whyMissing;
  /// The user named a library, so doing without would be a silent fallback.
  bool isError = false;
};

} // namespace

/// A library that serves is never closed: cuBLAS does not expect to be.
static Search open(const std::string &path, int flags = 0) {
  void *file = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
  if (!file) {
    const char *reason = dlerror();
    return {.whyMissing = reason ? reason : concat(path, " is not loaded")};
  }
  Library library = {};
  const char *missing = nullptr;
  auto resolve = [&]<typename Function>(Function &function, const char *name) {
    function = reinterpret_cast<Function>(dlsym(file, name));
    if (!function && !missing)
      missing = name;
  };
  resolve(library.create, "cublasCreate_v2");
  resolve(library.destroy, "cublasDestroy_v2");
  resolve(library.setStream, "cublasSetStream_v2");
  resolve(library.setWorkspace, "cublasSetWorkspace_v2");
  resolve(library.gemm, "cublasGemmEx");
  resolve(library.gemmBatched, "cublasGemmStridedBatchedEx");
  if (!missing)
    return {library};
  dlclose(file);
  return {.whyMissing = concat(path, " has no ", missing)};
}

/// Newest first. One that is newer than the driver would load, but not start.
static std::vector<std::string> listNames() {
  int newest = 13;
  if (const Driver *driver = Driver::getIfLoaded()) {
    int version = 0;
    driver->check(driver->driverGetVersion(&version),
                  "read the NVIDIA driver's version");
    newest = std::min(newest, version / 1000);
  }
  std::vector<std::string> names;
  for (int major = newest; major >= 11; --major)
    names.push_back(concat("libcublas.so.", major));
  return names;
}

static Search search() {
  if (const char *path = std::getenv("INGOT_CUBLAS")) {
    if (!*path)
      return {.whyMissing = "INGOT_CUBLAS is empty"};
    Search named = open(path);
    if (!named.library)
      return {std::nullopt,
              concat("cannot load the cuBLAS that INGOT_CUBLAS names: ",
                     named.whyMissing),
              true};
    return named;
  }

  // A copy that the process has, such as PyTorch's, saves loading a second.
  std::vector<std::string> names = listNames();
  for (const std::string &name : names) {
    if (Search loaded = open(name, RTLD_NOLOAD); loaded.library)
      return loaded;
  }
  std::vector<std::string> folders = {""};
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char *root = std::getenv(variable); root && *root)
      folders.push_back(concat(root, "/lib64/"));
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  for (const std::string &folder : folders) {
    for (const std::string &name : names) {
      if (Search found = open(folder + name); found.library)
        return found;
    }
  }
  return {.whyMissing =
              "no usable libcublas.so is on the library path or in a CUDA "
              "Toolkit; set INGOT_CUBLAS to its path"};
}

static const Search &getSearch() {
  static const Search outcome = search();
  return outcome;
}

static std::string describe(Status status) {
  switch (status) {
  case Status::NotInitialized:
    return "it could not start";
  case Status::AllocFailed:
    return "out of memory";
  case Status::InvalidValue:
    return "an argument is invalid";
  case Status::ArchMismatch:
    return "it does not support this GPU";
  case Status::ExecutionFailed:
    return "its kernel did not launch";
  case Status::NotSupported:
    return "it does not support the operation";
  default:
    return concat("status ", static_cast<int>(status));
  }
}

static void check(Status status, const char *action) {
  if (status != Status::Success)
    fail(status == Status::AllocFailed ? INGOT_ERROR_OUT_OF_MEMORY
                                       : INGOT_ERROR_DEVICE,
         "cuBLAS failed to ", action, ": ", describe(status));
}

/// The plain types have full precision unless the environment tells cuBLAS
/// otherwise. The pedantic ones always do, but give up fast kernels that lose
/// nothing, such as those for f64 tensor cores.
static ComputeType getComputeType(bool isDouble) {
  auto isOn = [](const char *variable) {
    const char *value = std::getenv(variable);
    return value && std::string_view(value) != "0";
  };
  static const ComputeType forFloat =
      isOn("NVIDIA_TF32_OVERRIDE") || isOn("CUBLAS_EMULATE_SINGLE_PRECISION")
          ? ComputeType::F32Pedantic
          : ComputeType::F32;
  static const ComputeType forDouble = isOn("CUBLAS_EMULATE_DOUBLE_PRECISION")
                                           ? ComputeType::F64Pedantic
                                           : ComputeType::F64;
  return isDouble ? forDouble : forFloat;
}

static Status enqueue(const Library &library, Handle handle, const Gemm &gemm) {
  static constexpr std::array<float, 2> Floats = {1, 0};
  static constexpr std::array<double, 2> Doubles = {1, 0};
  auto getFactor = [&](int index) -> const void * {
    if (gemm.isDouble)
      return &Doubles[index];
    return &Floats[index];
  };
  auto getOperation = [](const Gemm::Matrix &matrix) {
    return matrix.isTransposed ? Operation::Transpose : Operation::None;
  };
  DataType type = gemm.isDouble ? DataType::F64 : DataType::F32;
  ComputeType compute =
      gemm.isTf32 ? ComputeType::F32FastTf32 : getComputeType(gemm.isDouble);
  const Gemm::Matrix &a = gemm.a, &b = gemm.b, &c = gemm.c;
  if (gemm.batches == 1)
    return library.gemm(handle, getOperation(a), getOperation(b), gemm.m,
                        gemm.n, gemm.k, getFactor(0), a.data, type, a.leading,
                        b.data, type, b.leading, getFactor(1), c.data, type,
                        c.leading, compute, Algorithm::Default);
  return library.gemmBatched(
      handle, getOperation(a), getOperation(b), gemm.m, gemm.n, gemm.k,
      getFactor(0), a.data, type, a.leading, a.batchStride, b.data, type,
      b.leading, b.batchStride, getFactor(1), c.data, type, c.leading,
      c.batchStride, gemm.batches, compute, Algorithm::Default);
}

bool canMultiply(const Product &product) {
  if (!toGemm(product))
    return false;
  const Search &outcome = getSearch();
  if (outcome.isError)
    fail(INGOT_ERROR_DEVICE, outcome.whyMissing);
  return outcome.library.has_value();
}

void CublasSession::close() noexcept {
  if (handle)
    getSearch().library->destroy(std::exchange(handle, nullptr));
}

void multiply(const Product &product, const Gpu &gpu, StreamHandle stream,
              void *workspace, CublasSession *session) {
  const Library &library = *getSearch().library;
  const Driver &driver = Driver::get();
  // cuBLAS allocates as it starts, and loads each kernel on first use.
  RelaxedCaptureScope relaxed(driver);

  // A primary context's handle, and with it the context, lasts as long as the
  // process: a device that closes at exit would destroy it after cuBLAS had
  // shut down.
  static std::mutex mutex;
  static std::map<int, Handle> handles;
  std::scoped_lock lock(mutex);
  Handle &handle = session ? session->handle : handles[gpu.ordinal];
  if (!handle) {
    Handle created = nullptr;
    check(library.create(&created), "start");
    Context context = nullptr;
    if (!session)
      driver.check(driver.primaryCtxRetain(&context, gpu.handle),
                   "keep the context for cuBLAS");
    handle = created;
  }

  // In this order, since setting the stream resets the workspace. One of our
  // own is also what keeps the bits the same when several streams are busy.
  check(library.setStream(handle, stream), "use the stream");
  check(library.setWorkspace(handle, workspace, CublasWorkspaceBytes),
        "take its workspace");
  check(enqueue(library, handle, *toGemm(product)), "multiply");
}

} // namespace ingot::rt::cuda

std::optional<std::string> ingot::rt::findWhyNoCublas() {
  const cuda::Search &outcome = cuda::getSearch();
  if (outcome.library)
    return std::nullopt;
  return outcome.whyMissing;
}
