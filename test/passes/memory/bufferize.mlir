// A map writes in place exactly if each point reads only its own element.

// RUN: ingot-opt %s --ingot-bufferize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy --implicit-check-not=fuse.map

!tensor = tensor<?x?xf32>
!memref = memref<?x?xf32, strided<[?, ?]>>

// A += A
// CHECK-LABEL: func @in_place
// CHECK: %[[A:.*]] = host.input
// CHECK: fuse.map
// CHECK:   memref.load %[[A]]
// CHECK:   memref.store %{{.*}}, %[[A]]
func.func @in_place() attributes {host.parameters = [#host.parameter<inout "A" : !tensor>]} {
  %n = host.size 0 axis 0
  %buffer = host.input 0 dense[%n, %n] : !memref
  %a = bufferization.to_tensor %buffer restrict writable : !memref to !tensor
  %sum = fuse.map [%n, %n] outs(%a : !tensor) {
  ^bb0(%i: index, %j: index):
    %left = tensor.extract %a[%i, %j] : !tensor
    %right = tensor.extract %a[%i, %j] : !tensor
    %v = arith.addf %left, %right : f32
    fuse.yield %v : f32
  } -> !tensor
  bufferization.materialize_in_destination %sum in writable %buffer : (!tensor, !memref) -> ()
  return
}

// A += A.T
// CHECK-LABEL: func @transposed
// CHECK: %[[A:.*]] = host.input
// CHECK: %[[TEMPORARY:.*]] = memref.alloc
// CHECK: fuse.map
// CHECK:   memref.load %[[A]]
// CHECK:   memref.store %{{.*}}, %[[TEMPORARY]]
// CHECK: fuse.map {{.*}}apart = "it copies an array that could not be changed in place"
// CHECK:   %[[V:.*]] = memref.load %[[TEMPORARY]]
// CHECK:   memref.store %[[V]], %[[A]]
func.func @transposed() attributes {host.parameters = [#host.parameter<inout "A" : !tensor>]} {
  %n = host.size 0 axis 0
  %buffer = host.input 0 dense[%n, %n] : !memref
  %a = bufferization.to_tensor %buffer restrict writable : !memref to !tensor
  %sum = fuse.map [%n, %n] outs(%a : !tensor) {
  ^bb0(%i: index, %j: index):
    %left = tensor.extract %a[%i, %j] : !tensor
    %right = tensor.extract %a[%j, %i] : !tensor
    %v = arith.addf %left, %right : f32
    fuse.yield %v : f32
  } -> !tensor
  bufferization.materialize_in_destination %sum in writable %buffer : (!tensor, !memref) -> ()
  return
}
