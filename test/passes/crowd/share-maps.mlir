// RUN: ingot-opt %s --ingot-share-maps=shared-bytes=49152 | FileCheck %s

// An array that each thread reads only where it wrote needs no barrier.
// CHECK-LABEL: func @owned
// CHECK:       fuse.map {{.*}}threads = 64
// CHECK:         memref.alloca() : memref<4xf32>
// CHECK-NOT:     gpu.barrier
// CHECK:       return
func.func @owned(%in: memref<?x256xf32>, %out: memref<?x256xf32>, %count: index) {
  %n = arith.constant 256 : index
  fuse.map [%count] attributes {crowd = 0 : i32} {
  ^bb0(%b: index):
    %own = memref.alloc() : memref<256xf32>
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %in[%b, %i] : memref<?x256xf32>
      memref.store %v, %own[%i] : memref<256xf32>
      fuse.yield
    }
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %own[%i] : memref<256xf32>
      memref.store %v, %out[%b, %i] : memref<?x256xf32>
      fuse.yield
    }
    fuse.yield
  }
  return
}

// The first barrier keeps the next point's writes from the last one's reads.
// CHECK-LABEL: func @reversed
// CHECK:       %[[ROOM:.*]] = memref.alloca() : memref<256xf32, #gpu.address_space<workgroup>>
// CHECK:       gpu.barrier
// CHECK-COUNT-4: memref.store %{{.*}}, %[[ROOM]]
// CHECK:       gpu.barrier
// CHECK-COUNT-4: memref.load %[[ROOM]]
// CHECK-NOT:   gpu.barrier
// CHECK:       return
func.func @reversed(%in: memref<?x256xf32>, %out: memref<?x256xf32>, %count: index) {
  %n = arith.constant 256 : index
  %last = arith.constant 255 : index
  fuse.map [%count] attributes {crowd = 0 : i32} {
  ^bb0(%b: index):
    %shared = memref.alloc() : memref<256xf32>
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %in[%b, %i] : memref<?x256xf32>
      memref.store %v, %shared[%i] : memref<256xf32>
      fuse.yield
    }
    fuse.map [%n] {
    ^bb0(%i: index):
      %j = arith.subi %last, %i : index
      %v = memref.load %shared[%j] : memref<256xf32>
      memref.store %v, %out[%b, %i] : memref<?x256xf32>
      fuse.yield
    }
    fuse.yield
  }
  return
}

// Four small teams share a warp. Each has its own copy, from a bank of its own,
// and waits only for itself.
// CHECK-LABEL: func @small
// CHECK:       fuse.map {{.*}}threads = 32
// CHECK:       memref.alloca() : memref<160xf32, #gpu.address_space<workgroup>>
// CHECK:       arith.shli %c255
// CHECK-COUNT-2: nvvm.bar.warp.sync
// CHECK-NOT:   gpu.barrier
// CHECK:       return
func.func @small(%in: memref<?x32xf32>, %out: memref<?x32xf32>, %count: index) {
  %n = arith.constant 32 : index
  %last = arith.constant 31 : index
  fuse.map [%count] attributes {crowd = 0 : i32} {
  ^bb0(%b: index):
    %shared = memref.alloc() : memref<32xf32>
    fuse.map [%n] {
    ^bb0(%i: index):
      %v = memref.load %in[%b, %i] : memref<?x32xf32>
      memref.store %v, %shared[%i] : memref<32xf32>
      fuse.yield
    }
    fuse.map [%n] {
    ^bb0(%i: index):
      %j = arith.subi %last, %i : index
      %v = memref.load %shared[%j] : memref<32xf32>
      memref.store %v, %out[%b, %i] : memref<?x32xf32>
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
