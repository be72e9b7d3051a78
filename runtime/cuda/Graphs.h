//===- Graphs.h - Flowcharts as CUDA graphs -------------------------------===//

#ifndef INGOT_RUNTIME_CUDA_GRAPHS_H
#define INGOT_RUNTIME_CUDA_GRAPHS_H

#include "runtime/cuda/ProductGraphs.h"

#include <mutex>

namespace ingot::rt::cuda {

/// By `INGOT_CUDA_GRAPHS`. Throws if that is neither 0 nor 1.
bool areGraphsWanted();

/// Does the work of `Device::loadFlowchart` and `Device::captureFlowchart`,
/// with a driver for CUDA 12.4 or later. Thread-safe.
class GraphMaker {
public:
  GraphMaker(Device &device, Context context, StreamHandle ownStream)
      : device(device), context(context), ownStream(ownStream),
        products(device, context) {}

  std::unique_ptr<LoadedFlowchart> load(const Flowchart &chart,
                                        const FunctionFinder &find);
  bool capture(const Flowchart &chart, const FunctionFinder &find,
               StreamHandle stream);

private:
  /// Null if this GPU cannot run conditional nodes.
  LoadedFunction *getSetter();

  Device &device;
  Context context;
  StreamHandle ownStream;
  ProductGraphs products;
  std::once_flag hasLooked;
  /// The kernel that turns a flag into a node's condition.
  std::unique_ptr<LoadedFunction> setter;
};

} // namespace ingot::rt::cuda

#endif // INGOT_RUNTIME_CUDA_GRAPHS_H
