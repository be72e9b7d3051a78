// Maps merge across an op between them, unless it needs the first and the second
// needs it.

// RUN: ingot-opt %s --ingot-fuse | FileCheck %s --implicit-check-not=fuse.map

!v = tensor<?xf32>

// CHECK-LABEL: func @across
// CHECK: fuse.map {{.*}} outs(%arg0, %arg2 :
// CHECK: fuse.map {{.*}} outs(%arg1 :
func.func @across(%x: !v, %y: !v, %z: !v, %a: f32) -> (!v, !v, !v) attributes {host.parameters = [
    #host.parameter<inout "x" : !v>, #host.parameter<inout "y" : !v>,
    #host.parameter<inout "z" : !v>, #host.parameter<in "a" : f32>]} {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !v
  %m = tensor.dim %y, %c0 : !v
  %0 = fuse.map [%n] outs(%x : !v) {
  ^bb0(%i: index):
    fuse.yield %a : f32
  } -> !v
  %1 = fuse.map [%m] outs(%y : !v) {
  ^bb0(%i: index):
    fuse.yield %a : f32
  } -> !v
  %2 = fuse.map [%n] outs(%z : !v) {
  ^bb0(%i: index):
    fuse.yield %a : f32
  } -> !v
  return %0, %1, %2 : !v, !v, !v
}

// CHECK-LABEL: func @connected
// CHECK: fuse.map {{.*}} outs(%arg0 :
// CHECK: fuse.map {{.*}} outs(%arg1 :
// CHECK: fuse.map {{.*}} outs(%arg2 :
func.func @connected(%x: !v, %y: !v, %z: !v, %a: f32) -> (!v, !v, !v) attributes {host.parameters = [
    #host.parameter<inout "x" : !v>, #host.parameter<inout "y" : !v>,
    #host.parameter<inout "z" : !v>, #host.parameter<in "a" : f32>]} {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !v
  %m = tensor.dim %y, %c0 : !v
  %0 = fuse.map [%n] outs(%x : !v) {
  ^bb0(%i: index):
    fuse.yield %a : f32
  } -> !v
  %1 = fuse.map [%m] outs(%y : !v) {
  ^bb0(%i: index):
    %v = tensor.extract %0[%c0] : !v
    fuse.yield %v : f32
  } -> !v
  %2 = fuse.map [%n] outs(%z : !v) {
  ^bb0(%i: index):
    %v = tensor.extract %1[%c0] : !v
    fuse.yield %v : f32
  } -> !v
  return %0, %1, %2 : !v, !v, !v
}
