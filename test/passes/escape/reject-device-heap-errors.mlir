// Each heap allocation that device code can reach is reported once, with the
// shortest chain of calls that leads to it.

// RUN: ingot-opt %s --ingot-reject-device-heap -split-input-file -verify-diagnostics

gpu.module @direct {
  // expected-note @below {{device code starts here; allocate before the launch, or on the stack}}
  gpu.func @kernel(%rarely: i1) kernel {
    scf.if %rarely {
      // expected-error @below {{'memref.alloc' would allocate on the device heap}}
      %0 = memref.alloc() : memref<4xf32>
    }
    gpu.return
  }
}

// -----

gpu.module @lowered {
  llvm.func @malloc(i64) -> !llvm.ptr
  // expected-note @below {{device code starts here}}
  llvm.func @kernel(%n: i64) attributes {nvvm.kernel} {
    // expected-error @below {{'malloc' would allocate on the device heap}}
    %0 = llvm.call @malloc(%n) : (i64) -> !llvm.ptr
    llvm.return
  }
}

// -----

gpu.module @address_taken {
  llvm.func @_Znwm(i64) -> !llvm.ptr
  // expected-note @below {{device code starts here}}
  llvm.func @kernel() attributes {nvvm.kernel} {
    // expected-error @below {{'_Znwm' would allocate on the device heap}}
    %0 = llvm.mlir.addressof @_Znwm : !llvm.ptr
    llvm.return
  }
}

// -----

gpu.module @mutual_recursion {
  func.func @inner() {
    func.call @outer() : () -> ()
    // expected-error @below {{'memref.alloc' would allocate on the device heap}}
    %0 = memref.alloc() : memref<4xf32>
    return
  }
  func.func @outer() {
    // expected-note @below {{'inner' is reached from here}}
    func.call @inner() : () -> ()
    return
  }
  func.func @detour() {
    func.call @outer() : () -> ()
    return
  }
  // expected-note @below {{device code starts here}}
  gpu.func @kernel() kernel {
    func.call @detour() : () -> ()
    // expected-note @below {{'outer' is reached from here}}
    func.call @outer() : () -> ()
    gpu.return
  }
}

// -----

func.func @launch(%n: index, %old: memref<4xf32>) {
  // expected-note @below {{device code starts here}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-error @below {{'memref.realloc' would allocate on the device heap}}
    %0 = memref.realloc %old : memref<4xf32> to memref<8xf32>
    gpu.terminator
  }
  return
}

// -----

func.func @map() {
  // expected-note @below {{device code starts here}}
  fuse.map [] {
    // expected-error @below {{'memref.alloc' would allocate on the device heap}}
    %0 = memref.alloc() : memref<4xf32>
    // expected-error @below {{'bufferization.alloc_tensor' would allocate on the device heap}}
    %1 = bufferization.alloc_tensor() : tensor<4xf32>
    fuse.yield
  }
  return
}
