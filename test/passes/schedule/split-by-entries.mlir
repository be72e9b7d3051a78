// The ops on lines stay if a map's own point drives them, and otherwise become loops.

// RUN: ingot-opt %s --ingot-split-by-entries | FileCheck %s

// CHECK-LABEL: func @locate
// CHECK:      ^bb0(%[[POSITION:.*]]: index):
// CHECK:        fuse.locate %[[POSITION]]
// CHECK-NOT:    fuse.locate
// CHECK:        scf.while
// CHECK-NOT:    fuse.locate
func.func @locate(%n: index, %offsets: memref<?xindex>, %y: memref<?xindex>) {
  fuse.map [%n] {
  ^bb0(%position: index):
    %line = fuse.locate %position in %n {
    ^bb0(%i: index):
      %offset = memref.load %offsets[%i] : memref<?xindex>
      fuse.yield %offset : index
    }
    %again = fuse.locate %line in %n {
    ^bb0(%i: index):
      %offset = memref.load %offsets[%i] : memref<?xindex>
      fuse.yield %offset : index
    }
    memref.store %again, %y[%position] : memref<?xindex>
    fuse.yield
  }
  return
}

// The second sum cannot share the pass that gives its terms.
// CHECK-LABEL: func @reduce
// CHECK:     %[[FIRST:.*]] = fuse.reduce_line
// CHECK-NOT: fuse.reduce_line
// CHECK:     scf.for
// CHECK:       arith.mulf %{{.*}}, %[[FIRST]]
func.func @reduce(%n: index, %one: f32, %offsets: memref<?xindex>, %y: memref<?xf32>) {
  fuse.map [%n] {
  ^bb0(%line: index):
    %first = fuse.reduce_line %line of %n from %one : f32 {
    ^bb0(%i: index):
      %offset = memref.load %offsets[%i] : memref<?xindex>
      fuse.yield %offset : index
    } terms {
    ^bb0(%position: index):
      fuse.yield %one : f32
    } combine {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      fuse.yield %sum : f32
    }
    %second = fuse.reduce_line %line of %n from %one : f32 {
    ^bb0(%i: index):
      %offset = memref.load %offsets[%i] : memref<?xindex>
      fuse.yield %offset : index
    } terms {
    ^bb0(%position: index):
      fuse.yield %first : f32
    } combine {
    ^bb0(%a: f32, %b: f32):
      %product = arith.mulf %a, %b : f32
      fuse.yield %product : f32
    }
    memref.store %second, %y[%line] : memref<?xf32>
    fuse.yield
  }
  return
}
