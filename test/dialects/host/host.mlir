// The host dialect prints and parses back, in custom and in generic form.

// RUN: ingot-opt %s | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt | FileCheck %s

// CHECK: module attributes {host.version = 1 : i64}
module attributes {host.version = 1} {
  // CHECK-LABEL: func @unbound
  // CHECK-SAME: #host.parameter<inout "w" : tensor<?xf32>>
  // CHECK-SAME: #host.parameter<in "lr" : f64, default = 5.000000e-01 : f64>
  // CHECK-SAME: #host.parameter<out "y" : tensor<?xf32>>
  func.func @unbound(%w: tensor<?xf32>, %lr: f64) -> (tensor<?xf32>, tensor<?xf32>) attributes {host.parameters = [
      #host.parameter<inout "w" : tensor<?xf32>>,
      #host.parameter<in "lr" : f64, default = 0.5 : f64>,
      #host.parameter<out "y" : tensor<?xf32>>]} {
    return %w, %w : tensor<?xf32>, tensor<?xf32>
  }

  // CHECK-LABEL: func @require
  func.func @require(%holds: i1, %n: index, %k: i64) {
    // CHECK: host.require %arg0, "plain"{{$}}
    host.require %holds, "plain"
    // CHECK: host.require %arg0, "{} and {}"(%arg1, %arg2 : index, i64)
    host.require %holds, "{} and {}"(%n, %k : index, i64)
    return
  }

  // CHECK-LABEL: func @bound()
  func.func @bound() attributes {host.parameters = [
      #host.parameter<in "x" : tensor<?xf32>>,
      #host.parameter<in "G" : tensor<?x?xf32, #array.stored<coo, i32, i32>>>,
      #host.parameter<in "a" : f64>,
      #host.parameter<out "y" : tensor<?xf32>>]} {
    // CHECK: %[[N:.*]] = host.size 0 axis 0
    %n = host.size 0 axis 0
    // CHECK: %[[ENTRIES:.*]] = host.size 1{{$}}
    %entries = host.size 1
    // CHECK: host.scalar 2 : f64
    %a = host.scalar 2 : f64
    // CHECK: %[[X:.*]] = host.input 0 dense[%[[N]]] : memref<?xf32, strided<[?]>>
    %x = host.input 0 dense[%n] : memref<?xf32, strided<[?]>>
    // CHECK: host.input 1 major[%[[ENTRIES]]] : memref<?xi32>
    %major = host.input 1 major[%entries] : memref<?xi32>
    // CHECK: host.input 1 minor[%[[ENTRIES]]] : memref<?xi32>
    %minor = host.input 1 minor[%entries] : memref<?xi32>
    // CHECK: host.input 1 values[%[[ENTRIES]]] : memref<?xf32>
    %values = host.input 1 values[%entries] : memref<?xf32>
    // CHECK: host.output 3 [%[[N]]] : memref<?xf32, strided<[?]>>
    %y = host.output 3 [%n] : memref<?xf32, strided<[?]>>
    // CHECK: host.workspace %[[N]] : memref<?xi8>
    %workspace = host.workspace %n : memref<?xi8>
    // CHECK: host.flatten %[[X]] from %[[ENTRIES]] size %[[N]] : memref<?xf32, strided<[?]>> to memref<?xi32>
    %flat = host.flatten %x from %entries size %n : memref<?xf32, strided<[?]>> to memref<?xi32>
    return
  }
}
