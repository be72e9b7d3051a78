// RUN: ingot-opt %s --ingot-share-maps=shared-bytes=49152 | FileCheck %s

// An array that each thread reads only where it wrote needs no barrier.
// CHECK-LABEL: func @owned
// CHECK:       fuse.map {{.*}}threads = 32
// CHECK:         memref.alloca() : memref<2xf32>
// CHECK-NOT:     gpu.barrier
// CHECK:       return
func.func @owned(%in: memref<?x64xf32>, %out: memref<?x64xf32>, %count: index) {
  %n = arith.constant 64 : index
  fuse.map [%count] attributes {crowd = 0 : i32} {
  ^bb0(%b: index):
    %own = memref.alloc() : memref<64xf32>
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %in[%b, %i] : memref<?x64xf32>
      memref.store %v, %own[%i] : memref<64xf32>
      fuse.yield
    }
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %own[%i] : memref<64xf32>
      memref.store %v, %out[%b, %i] : memref<?x64xf32>
      fuse.yield
    }
    fuse.yield
  }
  return
}

// The first barrier keeps the next point's writes from the last one's reads.
// CHECK-LABEL: func @reversed
// CHECK:       %[[ROOM:.*]] = memref.alloca() : memref<64xf32, #gpu.address_space<workgroup>>
// CHECK:       gpu.barrier
// CHECK-COUNT-2: memref.store %{{.*}}, %[[ROOM]]
// CHECK:       gpu.barrier
// CHECK-COUNT-2: memref.load %[[ROOM]]
// CHECK-NOT:   gpu.barrier
// CHECK:       return
func.func @reversed(%in: memref<?x64xf32>, %out: memref<?x64xf32>, %count: index) {
  %n = arith.constant 64 : index
  %last = arith.constant 63 : index
  fuse.map [%count] attributes {crowd = 0 : i32} {
  ^bb0(%b: index):
    %shared = memref.alloc() : memref<64xf32>
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %in[%b, %i] : memref<?x64xf32>
      memref.store %v, %shared[%i] : memref<64xf32>
      fuse.yield
    }
    fuse.map [%n] {
    ^bb0(%i: index):
      %j = arith.subi %last, %i : index
      %v = memref.load %shared[%j] : memref<64xf32>
      memref.store %v, %out[%b, %i] : memref<?x64xf32>
      fuse.yield
    }
    fuse.yield
  }
  return
}

// CHECK-LABEL: func @varying
// CHECK-SAME:  the size of an array in it varies
// CHECK-NOT:   crowd
func.func @varying(%out: memref<?xf32>, %count: index) {
  fuse.map [%count] attributes {crowd = 1 : i32} {
  ^bb0(%b: index):
    %local = memref.alloc(%b) : memref<?xf32>
    %v = memref.load %local[%b] : memref<?xf32>
    memref.store %v, %out[%b] : memref<?xf32>
    fuse.yield
  }
  return
}
