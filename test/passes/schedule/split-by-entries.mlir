// A map over a matrix becomes one over its positions. A compressed index is
// found by search, and the others are read.

// RUN: ingot-opt %s --ingot-split-by-entries | FileCheck %s --implicit-check-not=scf.while

// CHECK-LABEL: func @csr
// CHECK:      %[[ENTRIES:.*]] = memref.dim %arg3
// CHECK:      fuse.map [%[[ENTRIES]]] {
// CHECK-NEXT: ^bb0(%[[POSITION:.*]]: index):
// CHECK:        %[[MINOR:.*]] = memref.load %arg3[%[[POSITION]]]
// CHECK:        %[[COLUMN:.*]] = arith.index_cast %[[MINOR]]
// CHECK:        %[[ROW:.*]]:2 = scf.while ({{.*}} = %arg0)
// CHECK:          memref.load %arg2
// CHECK:        memref.store %[[POSITION]], %arg4[%[[ROW]]#0, %[[COLUMN]]]
func.func @csr(%rows: index, %columns: index, %major: memref<?xi32>, %minor: memref<?xi32>, %u: memref<?x?xindex>) {
  fuse.map [%rows, %columns] over csr(%major, %minor : memref<?xi32>, memref<?xi32>) {
  ^bb0(%row: index, %column: index, %position: index):
    memref.store %position, %u[%row, %column] : memref<?x?xindex>
    fuse.yield
  }
  return
}

// CHECK-LABEL: func @csc
// CHECK:      %[[ENTRIES:.*]] = memref.dim %arg3
// CHECK:      fuse.map [%[[ENTRIES]]] {
// CHECK-NEXT: ^bb0(%[[POSITION:.*]]: index):
// CHECK:        %[[MINOR:.*]] = memref.load %arg3[%[[POSITION]]]
// CHECK:        %[[ROW:.*]] = arith.index_cast %[[MINOR]]
// CHECK:        %[[COLUMN:.*]]:2 = scf.while ({{.*}} = %arg1)
// CHECK:          memref.load %arg2
// CHECK:        memref.store %[[POSITION]], %arg4[%[[ROW]], %[[COLUMN]]#0]
func.func @csc(%rows: index, %columns: index, %major: memref<?xi32>, %minor: memref<?xi32>, %u: memref<?x?xindex>) {
  fuse.map [%rows, %columns] over csc(%major, %minor : memref<?xi32>, memref<?xi32>) {
  ^bb0(%row: index, %column: index, %position: index):
    memref.store %position, %u[%row, %column] : memref<?x?xindex>
    fuse.yield
  }
  return
}

// CHECK-LABEL: func @coo
// CHECK:      %[[ENTRIES:.*]] = memref.dim %arg3
// CHECK:      fuse.map [%[[ENTRIES]]] {
// CHECK-NEXT: ^bb0(%[[POSITION:.*]]: index):
// CHECK-DAG:    %[[MAJOR:.*]] = memref.load %arg2[%[[POSITION]]]
// CHECK-DAG:    %[[MINOR:.*]] = memref.load %arg3[%[[POSITION]]]
// CHECK-DAG:    %[[ROW:.*]] = arith.index_cast %[[MAJOR]]
// CHECK-DAG:    %[[COLUMN:.*]] = arith.index_cast %[[MINOR]]
// CHECK:        memref.store %[[POSITION]], %arg4[%[[ROW]], %[[COLUMN]]]
func.func @coo(%rows: index, %columns: index, %major: memref<?xi32>, %minor: memref<?xi32>, %u: memref<?x?xindex>) {
  fuse.map [%rows, %columns] over coo(%major, %minor : memref<?xi32>, memref<?xi32>) {
  ^bb0(%row: index, %column: index, %position: index):
    memref.store %position, %u[%row, %column] : memref<?x?xindex>
    fuse.yield
  }
  return
}
