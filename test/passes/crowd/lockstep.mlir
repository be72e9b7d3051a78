// RUN: ingot-opt %s --ingot-lockstep | FileCheck %s

// Each point doubles its row as often as its own count says. The loop moves to the
// host, and the rows of points that have left it keep their values.

// CHECK-LABEL: func @doubling
// CHECK-SAME:  %[[ROWS:[a-z0-9]+]]: memref<?x8xf32>, %{{.*}}: memref<?xi32>, %[[COUNT:.*]]: index
// CHECK:       scf.while
// CHECK:         fuse.reduce [%[[COUNT]]]
// CHECK:         scf.condition
// CHECK:         fuse.map [%[[COUNT]], %c8]
// CHECK-NOT:       scf.if
// CHECK:           %[[KEPT:.*]] = arith.select
// CHECK:           memref.store %[[KEPT]], %[[ROWS]]
func.func @doubling(%rows: memref<?x8xf32>, %times: memref<?xi32>, %count: index) {
  %n = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  fuse.map [%count] attributes {crowd = 2 : i32} {
  ^bb0(%b: index):
    %first = memref.load %times[%b] : memref<?xi32>
    scf.while (%left = %first) : (i32) -> i32 {
      %more = arith.cmpi sgt, %left, %zero : i32
      scf.condition(%more) %left : i32
    } do {
    ^bb0(%left: i32):
      fuse.map [%n] {
      ^bb0(%i: index):
        %v = memref.load %rows[%b, %i] : memref<?x8xf32>
        %twice = arith.addf %v, %v : f32
        memref.store %twice, %rows[%b, %i] : memref<?x8xf32>
        fuse.yield
      }
      %next = arith.subi %left, %one : i32
      scf.yield %next : i32
    }
    fuse.yield
  }
  return
}

// A point that has left the loop does not set the result of a branch in it, but the
// next launch reads every point's. So it is cleared before the branch.

// CHECK-LABEL: func @masked_result
// CHECK:       } do {
// CHECK:         %[[CELL:.*]] = memref.alloc(%{{.*}}) : memref<?xf64>
// CHECK:         scf.if
// CHECK:         } else {
// CHECK:           memref.store %{{.*}}, %[[CELL]]
// CHECK:         fuse.map [%{{.*}}, %c8]
// CHECK:         fuse.map [%{{.*}}, %c8]
// CHECK:           memref.load %[[CELL]]
func.func @masked_result(%rows: memref<?x8xf64>, %times: memref<?xi32>, %count: index) {
  %n = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %half = arith.constant 0.5 : f64
  %two = arith.constant 2.0 : f64
  fuse.map [%count] attributes {crowd = 2 : i32} {
  ^bb0(%b: index):
    %first = memref.load %times[%b] : memref<?xi32>
    scf.while (%left = %first) : (i32) -> i32 {
      %more = arith.cmpi sgt, %left, %zero : i32
      scf.condition(%more) %left : i32
    } do {
    ^bb0(%left: i32):
      %is_last = arith.cmpi eq, %left, %one : i32
      %factor = scf.if %is_last -> f64 {
        fuse.map [%n] {
        ^bb0(%i: index):
          memref.store %two, %rows[%b, %i] : memref<?x8xf64>
          fuse.yield
        }
        scf.yield %half : f64
      } else {
        scf.yield %two : f64
      }
      fuse.map [%n] {
      ^bb0(%i: index):
        %v = memref.load %rows[%b, %i] : memref<?x8xf64>
        %scaled = arith.mulf %v, %factor : f64
        memref.store %scaled, %rows[%b, %i] : memref<?x8xf64>
        fuse.yield
      }
      %next = arith.subi %left, %one : i32
      scf.yield %next : i32
    }
    fuse.yield
  }
  return
}
