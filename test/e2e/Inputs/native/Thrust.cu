// Ingot beside the CUDA runtime API and Thrust, and in the caller's context.

#include <ingot/ingot.hpp>

#include <cuda.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <iostream>

static const char *const Source = "kernel scale(inout x, a) { x *= a }";

static void sharePrimaryContext() {
  ingot::Device gpu("cuda");
  ingot::Kernel scale = ingot::compile(Source, gpu)["scale"];
  thrust::device_vector<double> x(1000);
  ingot::Array view =
      ingot::view(thrust::raw_pointer_cast(x.data()), {x.size()});
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  auto ordered = thrust::cuda::par_nosync.on(stream);
  thrust::sequence(ordered, x.begin(), x.end());
  scale.on(stream)(view, 2);
  std::cout << thrust::reduce(ordered, x.begin(), x.end()) << '\n';
  gpu.wait(stream);
  cudaStreamDestroy(stream);
}

static void useOwnContext() {
  CUcontext context = nullptr;
  cuCtxCreate_v4(&context, nullptr, 0, 0);
  {
    ingot::Device gpu("cuda:current");
    CUdeviceptr memory = 0;
    double value = 3;
    cuMemAlloc(&memory, sizeof value);
    cuMemcpyHtoD(memory, &value, sizeof value);
    ingot::compile(Source, gpu)["scale"](
        ingot::view(reinterpret_cast<double *>(memory), {1}), 7);
    cuMemcpyDtoH(&value, memory, sizeof value);
    std::cout << value << '\n';
  }
  cuCtxDestroy(context);
}

int main() {
  sharePrimaryContext();
  useOwnContext();
}
