// A kernel reaches its parameters by slot, and takes and returns nothing.

// RUN: ingot-opt %s --ingot-bind-arguments | FileCheck %s

!v = tensor<?xf32>
!csr = tensor<?x?xf32, #array.stored<csr, i64, i32>>

// Only what the kernel may change is writable.
// CHECK-LABEL: func @dense() attributes
// CHECK-DAG: %[[X:.*]] = host.input 0 dense
// CHECK-DAG: bufferization.to_tensor %[[X]] restrict :
// CHECK-DAG: %[[W:.*]] = host.input 2 dense
// CHECK-DAG: bufferization.to_tensor %[[W]] restrict writable :
// CHECK-DAG: %[[Y:.*]] = host.output 1
// CHECK-DAG: %[[A:.*]] = host.scalar 3 : f64
// CHECK-DAG: arith.truncf %[[A]] : f64 to f32
// CHECK:     %[[R:.*]]:2 = fuse.map
// CHECK-DAG: materialize_in_destination %[[R]]#0 in writable %[[Y]]
// CHECK-DAG: materialize_in_destination %[[R]]#1 in writable %[[W]]
// CHECK:     return{{$}}
func.func @dense(%x: !v, %w: !v, %a: f32) -> (!v, !v) attributes {host.parameters = [
    #host.parameter<in "x" : !v>, #host.parameter<out "y" : !v>,
    #host.parameter<inout "w" : !v>, #host.parameter<in "a" : f32>]} {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !v
  %empty = tensor.empty(%n) : !v
  %0:2 = fuse.map [%n] outs(%empty, %w : !v, !v) {
  ^bb0(%i: index):
    %v = tensor.extract %x[%i] : !v
    fuse.yield %v, %a : f32, f32
  } -> !v, !v
  return %0#0, %0#1 : !v, !v
}

// CSR has one more offset than rows.
// CHECK-LABEL: func @sparse() attributes
// CHECK-DAG: %[[ROWS:.*]] = host.size 1 axis 0
// CHECK-DAG: %[[ENTRIES:.*]] = host.size 1{{$}}
// CHECK-DAG: %[[OFFSETS:.*]] = arith.addi %[[ROWS]], %c1
// CHECK-DAG: host.input 1 major[%[[OFFSETS]]] : memref<?xi64>
// CHECK-DAG: host.input 1 minor[%[[ENTRIES]]] : memref<?xi32>
// CHECK-DAG: host.input 1 values[%[[ENTRIES]]] : memref<?xf32>
// CHECK-NOT: array.unpack
func.func @sparse(%w: !v, %g: !csr) -> !v attributes {host.parameters = [
    #host.parameter<inout "w" : !v>, #host.parameter<in "G" : !csr>]} {
  %c4 = arith.constant 4 : index
  %major, %minor, %values = array.unpack %g : !csr to tensor<?xi64>, tensor<?xi32>, !v
  %0 = fuse.map [%c4] updates(%w : !v) {
  ^bb0(%position: index):
    %offset = tensor.extract %major[%position] : tensor<?xi64>
    %column = tensor.extract %minor[%position] : tensor<?xi32>
    %i = arith.index_cast %offset : i64 to index
    %j = arith.index_cast %column : i32 to index
    %v = tensor.extract %values[%i] : !v
    fuse.store %v into 0[%j] : f32
    fuse.yield
  } -> !v
  return %0 : !v
}
