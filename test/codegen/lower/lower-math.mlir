// Math that no instruction computes becomes a call to the device's library.

// RUN: ingot-opt %s --ingot-lower-math=device=cuda | FileCheck %s --check-prefixes=CHECK,CUDA
// RUN: ingot-opt %s --ingot-lower-math=device=sim | FileCheck %s --check-prefixes=CHECK,HOST,SIM
// RUN: ingot-opt %s --ingot-lower-math='device=cpu vector-bits=128' | FileCheck %s --check-prefixes=CHECK,HOST,SSE
// RUN: ingot-opt %s --ingot-lower-math='device=cpu vector-bits=256' | FileCheck %s --check-prefixes=CHECK,HOST,AVX

// CHECK-LABEL: func.func @scalars
// CUDA:  llvm.call @__nv_expf(%arg0)
// CUDA:  llvm.call @__nv_pow(%arg1, %arg1)
// HOST:  llvm.call @expf(%arg0)
// HOST:  llvm.call @pow(%arg1, %arg1)
// CHECK: math.sqrt %arg0
func.func @scalars(%x: f32, %y: f64) -> (f32, f64, f32) {
  %0 = math.exp %x : f32
  %1 = math.powf %y, %y : f64
  %2 = math.sqrt %x : f32
  return %0, %1, %2 : f32, f64, f32
}

// CHECK-LABEL: func.func @vectors
// CUDA-COUNT-8: llvm.call @__nv_sinf
// SIM-COUNT-8:  llvm.call @sinf
// SSE-COUNT-2:  llvm.call @_ZGVbN4v_sinf
// AVX:          llvm.call @_ZGVdN8v_sinf
// CHECK-NOT:    llvm.call
func.func @vectors(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.sin %x : vector<8xf32>
  return %0 : vector<8xf32>
}

// CHECK-LABEL: func.func @approximate
// CUDA:  "llvm.nvvm.lg2.approx.ftz.f"(%arg0)
// CUDA:  "llvm.nvvm.rcp.approx.ftz.f"(%arg1)
// HOST:  llvm.call @log2f(%arg0)
// HOST:  arith.divf %arg0, %arg1 fastmath<afn>
// CHECK: arith.divf %arg1, %arg0 : f32
func.func @approximate(%x: f32, %y: f32) -> (f32, f32, f32) {
  %0 = math.log2 %x fastmath<afn> : f32
  %1 = arith.divf %x, %y fastmath<afn> : f32
  %2 = arith.divf %y, %x : f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: gpu.module @nested
// CHECK: math.exp
gpu.module @nested {
  func.func @left_alone(%x: f32) -> f32 {
    %0 = math.exp %x : f32
    return %0 : f32
  }
}
