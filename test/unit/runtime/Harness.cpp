//===- Harness.cpp - Kernels written by hand, and checks ------------------===//

#include "test/unit/runtime/Harness.h"

#include "runtime/DeviceInfo.h"

#include <bit>

namespace ingot::test {

void DeviceFixture::open(const std::string &name) {
  if (name == "cuda" && !rt::findComputeCapability())
    GTEST_SKIP() << "there is no GPU";
  opened.emplace(name);
}

rt::Parameter dense(std::string name, ingot_access access, int32_t rank,
                    ingot_dtype dtype) {
  return {std::move(name), access, false, INGOT_DENSE, dtype, rank};
}

rt::Parameter scalar(std::string name, ingot_dtype dtype) {
  return {std::move(name), INGOT_IN, true, INGOT_DENSE, dtype, 0};
}

Floats ramp(size_t size, float factor) {
  Floats values(size);
  for (size_t i = 0; i < size; ++i)
    values[i] = static_cast<float>(i) * factor;
  return values;
}

// One device function, for each device: to[i * toStride] = a * from[i *
// fromStride] for each i < n.

static constexpr const char *ScalePtx = R"(
.version 6.3
.target sm_75
.address_size 64
.visible .entry scale_0(.param .u64 from, .param .u64 fromStride,
    .param .u64 to, .param .u64 toStride, .param .u64 n, .param .f32 a) {
  .reg .pred %done;
  .reg .u32 %block, %size, %thread;
  .reg .s64 %i, %n, %address, %stride;
  .reg .f32 %a, %value;
  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %thread, %block, %size, %thread;
  cvt.s64.u32 %i, %thread;
  ld.param.s64 %n, [n];
  setp.ge.s64 %done, %i, %n;
  @%done ret;
  mul.lo.s64 %i, %i, 4;
  ld.param.s64 %address, [from];
  ld.param.s64 %stride, [fromStride];
  mad.lo.s64 %address, %i, %stride, %address;
  ld.f32 %value, [%address];
  ld.param.f32 %a, [a];
  mul.f32 %value, %value, %a;
  ld.param.s64 %address, [to];
  ld.param.s64 %stride, [toStride];
  mad.lo.s64 %address, %i, %stride, %address;
  st.f32 [%address], %value;
  ret;
})";

template <bool IsSim>
static void scaleThread(const uint64_t *words, const rt::ThreadState *state) {
  int64_t i = state->block * state->blockSize + state->thread;
  if (i >= static_cast<int64_t>(words[4]))
    return;
  auto locate = [&](int word) {
    return reinterpret_cast<float *>(words[word]) +
           i * static_cast<int64_t>(words[word + 1]);
  };
  if (IsSim) {
    rt::ingotSimAccess(locate(0), 4, 4, false);
    rt::ingotSimAccess(locate(2), 4, 4, true);
  }
  *locate(2) =
      std::bit_cast<float>(static_cast<uint32_t>(words[5])) * *locate(0);
}

template <int64_t BlockSize>
static bool launchScale(rt::Call *call, void *from, int64_t fromStride,
                        void *to, int64_t toStride, int64_t n, double a) {
  std::array<uint64_t, 6> words = {
      reinterpret_cast<uint64_t>(from),
      static_cast<uint64_t>(fromStride),
      reinterpret_cast<uint64_t>(to),
      static_cast<uint64_t>(toStride),
      static_cast<uint64_t>(n),
      std::bit_cast<uint32_t>(static_cast<float>(a))};
  return rt::ingotRtLaunch(call, 0, (n + BlockSize - 1) / BlockSize, BlockSize,
                           words.data(), words.size());
}

template <int64_t BlockSize>
static bool scaleHost(rt::Call *call, rt::Slot *slots) {
  const ingot_layout &x = slots[0].array, &y = slots[2].array;
  bool isDense = x.format == INGOT_DENSE;
  int64_t n = isDense ? x.shape[0] : x.entries;
  return rt::ingotRtBindOutput(call, 2, &n) &&
         launchScale<BlockSize>(call, x.data, isDense ? x.strides[0] : 1,
                                y.data, y.strides[0], n, slots[1].real);
}

template <int64_t BlockSize>
static bool scaleTwiceHost(rt::Call *call, rt::Slot *slots) {
  const ingot_layout &x = slots[0].array, &y = slots[2].array;
  int64_t n = x.shape[0];
  double a = slots[1].real;
  if (!rt::ingotRtBindOutput(call, 2, &n))
    return false;
  void *middle = rt::ingotRtWorkspace(call, 4 * n);
  return middle &&
         launchScale<BlockSize>(call, x.data, x.strides[0], middle, 1, n, a) &&
         launchScale<BlockSize>(call, middle, 1, y.data, y.strides[0], n, a);
}

rt::CompiledKernel makeScale(const Device &device) {
  bool isCpu = device.name() == "cpu";
  return {"scale",
          {dense("x", INGOT_IN), scalar("a", INGOT_F32), dense("y", INGOT_OUT)},
          isCpu ? scaleHost<1> : scaleHost<64>,
          1,
          [isCpu](int32_t) {
            return rt::DeviceCode{"scale_0", ScalePtx,
                                  isCpu ? scaleThread<false>
                                        : scaleThread<true>};
          }};
}

rt::CompiledKernel makeScaleTwice(const Device &device) {
  rt::CompiledKernel kernel = makeScale(device);
  kernel.host = device.name() == "cpu" ? scaleTwiceHost<1> : scaleTwiceHost<64>;
  return kernel;
}

rt::CompiledKernel makeScaleValues(const Device &device) {
  rt::CompiledKernel kernel = makeScale(device);
  kernel.parameters[0] = {"x",       INGOT_IN, false,     INGOT_CSR,
                          INGOT_F32, 2,        INGOT_I32, INGOT_I32};
  return kernel;
}

rt::CompiledKernel makeHostOnly(std::vector<rt::Parameter> parameters,
                                rt::HostFunction host) {
  return {"check", std::move(parameters), host};
}

rt::CompiledKernel makeLauncher(const rt::DeviceCode &code) {
  auto host = [](rt::Call *call, rt::Slot *slots) {
    std::array words = {reinterpret_cast<uint64_t>(slots[0].array.data),
                        reinterpret_cast<uint64_t>(slots[1].array.data)};
    return rt::ingotRtLaunch(call, 0, slots[2].integer, slots[3].integer,
                             words.data(), words.size());
  };
  return {"launch",
          {dense("x", INGOT_IN, 1, INGOT_I32),
           dense("y", INGOT_INOUT, 1, INGOT_I32), scalar("grid", INGOT_I64),
           scalar("block", INGOT_I64)},
          host,
          1,
          [code](int32_t) { return code; }};
}

Device openWithSetting(const char *name, const char *variable,
                       const char *value) {
  const char *setting = std::getenv(variable);
  struct Restore {
    const char *variable;
    std::string earlier;
    ~Restore() { setenv(variable, earlier.c_str(), 1); }
  } restore{variable, setting ? setting : ""};
  setenv(variable, value, 1);
  return Device(name);
}

} // namespace ingot::test
