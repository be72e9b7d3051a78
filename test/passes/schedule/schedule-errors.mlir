// Scheduling refuses a kernel that the earlier passes have not prepared.

// RUN: ingot-opt %s --ingot-schedule -split-input-file -verify-diagnostics

func.func @host_store() attributes {host.parameters = [#host.parameter<in "x" : tensor<f32>>]} {
  %x = host.input 0 dense[] : memref<f32>
  %one = arith.constant 1.0 : f32
  // expected-error @below {{writes device memory from the host}}
  memref.store %one, %x[] : memref<f32>
  return
}

// -----

func.func @tensors(%x: tensor<f32>) -> tensor<f32> attributes {host.parameters = [#host.parameter<inout "x" : tensor<f32>>]} {
  // expected-error @below {{must be bufferized before it is scheduled}}
  %0 = fuse.map [] updates(%x : tensor<f32>) {
    fuse.yield
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @nested() attributes {host.parameters = []} {
  // expected-error @below {{must hold no other map}}
  fuse.map [] {
    fuse.map [] {
      fuse.yield
    }
    fuse.yield
  }
  return
}
