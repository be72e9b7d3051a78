// The array dialect prints and parses back.

// RUN: ingot-opt %s | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt | FileCheck %s

// CHECK-LABEL: func @apply
func.func @apply(%a: f32, %x: tensor<?xf32>) {
  // CHECK: array.apply sqrt(%arg1) : (tensor<?xf32>) -> tensor<?xf32>
  %0 = array.apply sqrt(%x) : (tensor<?xf32>) -> tensor<?xf32>
  // CHECK: %[[MASK:.*]] = array.apply less_equal(%arg0, %arg1) : (f32, tensor<?xf32>) -> tensor<?xi1>
  %1 = array.apply less_equal(%a, %x) : (f32, tensor<?xf32>) -> tensor<?xi1>
  // CHECK: array.apply where(%[[MASK]], %arg1, %arg0) : (tensor<?xi1>, tensor<?xf32>, f32) -> tensor<?xf32>
  %2 = array.apply where(%1, %x, %a) : (tensor<?xi1>, tensor<?xf32>, f32) -> tensor<?xf32>
  // CHECK: array.convert %arg1 : tensor<?xf32> to tensor<?xbf16>
  %3 = array.convert %x : tensor<?xf32> to tensor<?xbf16>
  return
}

// CHECK-LABEL: func @windows
func.func @windows(%x: tensor<?x?xf32>, %i: index, %n: index) {
  // CHECK: %[[V:.*]] = array.view %arg0 axes [-1, 0] offsets [%arg1, 1] steps [0, %arg2] sizes [%arg2, 1] : tensor<?x?xf32> to tensor<?x1xf32>
  %0 = array.view %x axes [-1, 0] offsets [%i, 1] steps [0, %n] sizes [%n, 1] : tensor<?x?xf32> to tensor<?x1xf32>
  // CHECK: array.update %[[V]] into %arg0 axes [0, 1] offsets [%arg1, 2] steps [-1, 1] : tensor<?x1xf32> into tensor<?x?xf32>
  %1 = array.update %0 into %x axes [0, 1] offsets [%i, 2] steps [-1, 1] : tensor<?x1xf32> into tensor<?x?xf32>
  return
}

// CHECK-LABEL: func @generate
func.func @generate(%n: index, %a: f32) {
  // CHECK:      array.generate [%arg0] -> tensor<?xi64>, tensor<?xf32> {
  // CHECK-NEXT: ^bb0(%[[I:.*]]: index):
  // CHECK-NEXT:   %[[V:.*]] = arith.index_cast %[[I]]
  // CHECK-NEXT:   array.yield %[[V]], %arg1 : i64, f32
  %0:2 = array.generate [%n] -> tensor<?xi64>, tensor<?xf32> {
  ^bb0(%i: index):
    %v = arith.index_cast %i : index to i64
    array.yield %v, %a : i64, f32
  }
  // CHECK: array.generate [] -> tensor<f32> {
  %1 = array.generate [] -> tensor<f32> {
    array.yield %a : f32
  }
  return
}

!csr = tensor<?x?xf32, #array.stored<csr, i64, i32>>
!sparse = tensor<?x?xf32, #array.sparse>

// CHECK-LABEL: func @sparse
// CHECK-SAME: #array.stored<csr, i64, i32>
// CHECK-SAME: #array.stored<csc, i32, i32>
// CHECK-SAME: #array.stored<coo, i64, i64>
func.func @sparse(%a: !csr, %b: tensor<2x3xf64, #array.stored<csc, i32, i32>>,
                  %c: tensor<?x?xi1, #array.stored<coo, i64, i64>>, %n: index) {
  // CHECK: array.apply negative(%arg0) : {{.*}} -> tensor<?x?xf32, #array.sparse>
  %0 = array.apply negative(%a) : (!csr) -> !sparse
  // CHECK: array.view %arg0 axes [1, 0] {{.*}} to tensor<?x?xf32, #array.sparse>
  %1 = array.view %a axes [1, 0] offsets [0, 0] steps [1, 1] sizes [%n, %n] : !csr to !sparse
  // CHECK: array.convert %arg0 : {{.*}} to tensor<?x?xf32>
  %2 = array.convert %a : !csr to tensor<?x?xf32>
  // CHECK: array.unpack %arg0 : {{.*}} to tensor<?xi64>, tensor<?xi32>, tensor<?xf32>
  %3:3 = array.unpack %a : !csr to tensor<?xi64>, tensor<?xi32>, tensor<?xf32>
  return
}

// CHECK-LABEL: func @reduce
// CHECK: array.reduce argmin %{{.*}} axes [0, 2] : tensor<?x3x?xf32> to tensor<3xi64>
// CHECK: array.extent %{{.*}}
func.func @reduce(%x: tensor<?x3x?xf32>, %n: index) {
  %0 = array.reduce argmin %x axes [0, 2] : tensor<?x3x?xf32> to tensor<3xi64>
  %1 = array.extent %n
  return
}
