// The fuse dialect prints and parses back, in custom and in generic form.

// RUN: ingot-opt %s | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt | FileCheck %s

// CHECK-LABEL: func @dense
func.func @dense(%n: index, %x: tensor<?xf32>, %y: tensor<?xi32>, %k: i32) {
  // CHECK:      fuse.map [%arg0] outs(%arg1 : tensor<?xf32>) updates(%arg2 : tensor<?xi32>) attributes {apart = "why"} {
  // CHECK-NEXT: ^bb0(%[[I:.*]]: index):
  // CHECK-NEXT:   %[[V:.*]] = tensor.extract %arg1[%[[I]]]
  // CHECK-NEXT:   fuse.store %arg3 into 0[%[[I]]] : i32
  // CHECK-NEXT:   fuse.yield %[[V]] : f32
  // CHECK-NEXT: } -> tensor<?xf32>, tensor<?xi32>
  %0:2 = fuse.map [%n] outs(%x : tensor<?xf32>) updates(%y : tensor<?xi32>) attributes {apart = "why"} {
  ^bb0(%i: index):
    %v = tensor.extract %x[%i] : tensor<?xf32>
    fuse.store %k into 0[%i] : i32
    fuse.yield %v : f32
  } -> tensor<?xf32>, tensor<?xi32>
  return
}

// CHECK-LABEL: func @sparse
func.func @sparse(%n: index, %a: f32) {
  // CHECK: %[[LINE:.*]] = fuse.locate %arg0 in %arg0 {
  %line = fuse.locate %n in %n {
  ^bb0(%i: index):
    fuse.yield %i : index
  }
  // CHECK: fuse.reduce_line %[[LINE]] of %arg0 from %arg1 : f32 {
  // CHECK: } terms {
  // CHECK: } combine {
  %total = fuse.reduce_line %line of %n from %a : f32 {
  ^bb0(%i: index):
    fuse.yield %i : index
  } terms {
  ^bb0(%position: index):
    fuse.yield %a : f32
  } combine {
  ^bb0(%left: f32, %right: f32):
    fuse.yield %left : f32
  }
  return
}

// CHECK-LABEL: func @bufferized
func.func @bufferized(%y: memref<f32>, %a: f32) {
  // CHECK:      fuse.map [] {
  // CHECK-NEXT:   memref.store %arg1, %arg0[]
  // CHECK-NEXT:   fuse.yield{{$}}
  // CHECK-NEXT: }{{$}}
  fuse.map [] {
    memref.store %a, %y[] : memref<f32>
    fuse.yield
  }
  return
}

// CHECK-LABEL: func @sorting
func.func @sorting(%n: index, %digit: i32, %key: i64, %a: f32) {
  fuse.map [%n] {
  ^bb0(%i: index):
    // CHECK: fuse.count %arg1 along %arg4
    %count = fuse.count %digit along %i
    fuse.yield
  }
  fuse.map [%n, %n] {
  ^bb0(%row: index, %i: index):
    // CHECK: fuse.sort %arg2, %arg3 by %arg1, %arg1 along %arg5 : i64, f32 start {
    %position, %sorted:2 = fuse.sort %key, %a by %digit, %digit along %i : i64, f32 start {
    ^bb0(%tile: index, %which: index):
      fuse.yield %tile : index
    }
    fuse.yield
  }
  fuse.map [%n] {
  ^bb0(%i: index):
    // CHECK: fuse.argsort %arg2 by 64 along %arg4 : i64
    %source = fuse.argsort %key by 64 along %i : i64
    fuse.yield
  }
  return
}
