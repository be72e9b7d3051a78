// The gate accepts the stack on the device and the heap on the host, and changes
// nothing.

// RUN: ingot-opt %s -o %t
// RUN: ingot-opt %s --ingot-reject-device-heap | diff %t -

func.func private @host_only() -> memref<4xf32> {
  %0 = memref.alloc() : memref<4xf32>
  return %0 : memref<4xf32>
}

func.func private @recursive() {
  %0 = memref.alloca() : memref<4xf32>
  func.call @recursive() : () -> ()
  return
}

func.func @host(%v: f32, %i: index) {
  %buffer = func.call @host_only() : () -> memref<4xf32>
  fuse.map [] {
    %stack = memref.alloca() : memref<4xf32>
    memref.store %v, %buffer[%i] : memref<4xf32>
    func.call @recursive() : () -> ()
    fuse.yield
  }
  return
}

gpu.module @device {
  llvm.func @malloc(i64) -> !llvm.ptr
  llvm.func @unreachable(%n: i64) {
    %0 = llvm.call @malloc(%n) : (i64) -> !llvm.ptr
    llvm.return
  }
  llvm.func @kernel(%n: i64) attributes {nvvm.kernel} {
    %0 = llvm.alloca %n x f32 : (i64) -> !llvm.ptr
    llvm.return
  }
}
