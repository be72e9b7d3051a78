// On a GPU a variant takes bare pointers and reads its place from registers. On
// the host it is a function of two pointers.

// RUN: ingot-opt %s --ingot-lower-device=device=cuda | FileCheck %s --check-prefixes=CHECK,CUDA
// RUN: ingot-opt %s --ingot-lower-device=device=cpu | FileCheck %s --check-prefixes=CHECK,HOST --implicit-check-not=nvvm
// RUN: ingot-opt %s --ingot-lower-device=device=sim | FileCheck %s --check-prefixes=CHECK,HOST --implicit-check-not=nvvm

// CHECK-LABEL: gpu.module @wide
// CUDA:  llvm.func @fill(%arg0: !llvm.ptr, %arg1: f32) {{.*}}nvvm.kernel, nvvm.maxntid = array<i32: 256, 1, 1>
// CUDA:    nvvm.read.ptx.sreg.ctaid.x
// CUDA:    nvvm.read.ptx.sreg.tid.x
// HOST:  llvm.func @fill(%arg0: !llvm.ptr, %arg1: !llvm.ptr)
// CHECK:   llvm.add %{{.*}} : i64
// CHECK:   llvm.store %{{.*}} : f32, !llvm.ptr
gpu.module @wide attributes {ingot.index_bits = 64 : i32} {
  gpu.func @fill(%x: memref<?xf32>, %v: f32) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %block = gpu.block_id x
    %thread = gpu.thread_id x
    %i = arith.addi %block, %thread : index
    memref.store %v, %x[%i] : memref<?xf32>
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @narrow
// CHECK: llvm.mul %{{.*}} : i32
gpu.module @narrow attributes {ingot.index_bits = 32 : i32} {
  gpu.func @fill(%x: memref<?xf32>, %v: f32, %stride: index) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %thread = gpu.thread_id x
    %i = arith.muli %thread, %stride : index
    memref.store %v, %x[%i] : memref<?xf32>
    gpu.return
  }
}
