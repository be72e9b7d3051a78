//===- Options.td - Options that several passes take ----------------------===//

#ifndef INGOT_PASSES_OPTIONS_TD
#define INGOT_PASSES_OPTIONS_TD

include "mlir/Pass/PassBase.td"

def DeviceOption : Option<"device", "device", "::ingot::DeviceKind",
    "::ingot::DeviceKind::Cuda", "The device that will run the code", [{
      ::llvm::cl::values(
          clEnumValN(::ingot::DeviceKind::Cuda, "cuda", "An NVIDIA GPU"),
          clEnumValN(::ingot::DeviceKind::Cpu, "cpu", "The host's cores"),
          clEnumValN(::ingot::DeviceKind::Sim, "sim", "A simulated GPU"))
    }]>;

def VectorBitsOption : Option<"vectorBits", "vector-bits", "unsigned", "128",
    "The width of the host's vector registers">;

def SharedBytesOption : Option<"sharedBytes", "shared-bytes", "int64_t", "65536",
    "The most shared memory that a block can have">;

#endif // INGOT_PASSES_OPTIONS_TD
