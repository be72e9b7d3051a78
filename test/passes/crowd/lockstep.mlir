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
