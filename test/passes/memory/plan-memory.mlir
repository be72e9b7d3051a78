// Temporaries share one workspace, and a slot is reused once its tenant is dead.

// RUN: ingot-opt %s --ingot-plan-memory --canonicalize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=host.workspace

!v = memref<100xf32>

// Three temporaries of 400 bytes fit two slots, each rounded up to 512.
// CHECK-LABEL: func @chain
// CHECK:     %[[WORKSPACE:.*]] = host.workspace %c1024
// CHECK-DAG: %[[A:.*]] = memref.view %[[WORKSPACE]][%c0]
// CHECK-DAG: %[[B:.*]] = memref.view %[[WORKSPACE]][%c512]
// CHECK-DAG: %[[C:.*]] = memref.view %[[WORKSPACE]][%c0]
// CHECK:     memref.store %{{.*}}, %[[A]][
// CHECK:     memref.store %{{.*}}, %[[B]][
// CHECK:     memref.store %{{.*}}, %[[C]][
func.func @chain() attributes {host.parameters = [#host.parameter<inout "x" : tensor<100xf32>>]} {
  %n = arith.constant 100 : index
  %x = host.input 0 dense[%n] : !v
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  %c = memref.alloc() : !v
  fuse.map [%n] {
  ^bb0(%i: index):
    %v = memref.load %x[%i] : !v
    memref.store %v, %a[%i] : !v
    fuse.yield
  }
  fuse.map [%n] {
  ^bb0(%i: index):
    %v = memref.load %a[%i] : !v
    memref.store %v, %b[%i] : !v
    fuse.yield
  }
  fuse.map [%n] {
  ^bb0(%i: index):
    %v = memref.load %b[%i] : !v
    memref.store %v, %c[%i] : !v
    fuse.yield
  }
  fuse.map [%n] {
  ^bb0(%i: index):
    %v = memref.load %c[%i] : !v
    memref.store %v, %x[%i] : !v
    fuse.yield
  }
  return
}

// 2^80 elements must not wrap around to a size that could be granted.
// CHECK-LABEL: func @overflow
// CHECK: host.workspace %c-1
func.func @overflow() attributes {host.parameters = []} {
  %n = arith.constant 0x10000000000 : index
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc(%n, %n) : memref<?x?xf32>
  fuse.map [%n, %n] {
  ^bb0(%i: index, %j: index):
    memref.store %zero, %a[%i, %j] : memref<?x?xf32>
    fuse.yield
  }
  return
}

// CHECK-LABEL: func @no_temporaries
func.func @no_temporaries() attributes {host.parameters = [#host.parameter<inout "x" : tensor<100xf32>>]} {
  %n = arith.constant 100 : index
  %x = host.input 0 dense[%n] : !v
  fuse.map [%n] {
  ^bb0(%i: index):
    %v = memref.load %x[%i] : !v
    memref.store %v, %x[%i] : !v
    fuse.yield
  }
  return
}
