// Each dense array op becomes a map, and a sparse intermediate becomes none.

// RUN: ingot-opt %s --ingot-convert-to-maps | FileCheck %s --implicit-check-not=fuse.map --implicit-check-not=array.apply --implicit-check-not=array.view

!dense = tensor<4x4xf32>
!csr = tensor<4x4xf32, #array.stored<csr, i32, i32>>
!sparse = tensor<4x4xf32, #array.sparse>

// A view is index arithmetic, and an inout parameter is its own destination.
// CHECK-LABEL: func @dense
// CHECK:      %[[T:.*]] = fuse.map
// CHECK-NEXT: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index):
// CHECK:        tensor.extract %arg0[%[[J]], %[[I]]]
// CHECK:      %[[SUM:.*]] = fuse.map {{.*}} outs(%arg0 :
// CHECK:        tensor.extract %[[T]]
// CHECK:        arith.addf
// CHECK:      return %[[SUM]]
func.func @dense(%a: !dense) -> !dense attributes {host.parameters = [#host.parameter<inout "A" : !dense>]} {
  %t = array.view %a axes [1, 0] offsets [0, 0] steps [1, 1] sizes [4, 4] : !dense to !dense
  %sum = array.apply add(%a, %t) : (!dense, !dense) -> !dense
  return %sum : !dense
}

// CHECK-LABEL: func @over_entries
// CHECK:      %[[G:[a-z0-9]+]], %[[COLUMNS:.*]], %[[VALUES:.*]] = array.unpack %arg1
// CHECK:      fuse.map {{.*}} updates(%arg0 : {{.*}} {about = "the entries of G (csr)"}
// CHECK-NEXT: ^bb0(%[[POSITION:.*]]: index):
// CHECK:        %[[ROW:.*]] = fuse.locate %[[POSITION]]
// CHECK:          tensor.extract %[[G]]
// CHECK:        %[[MINOR:.*]] = tensor.extract %[[COLUMNS]][%[[POSITION]]]
// CHECK:        %[[COLUMN:.*]] = arith.index_cast %[[MINOR]]
// CHECK:        tensor.extract %[[VALUES]][%[[POSITION]]]
// CHECK:        arith.negf
// CHECK:        fuse.store %{{.*}} into 0[%[[ROW]], %[[COLUMN]]]
func.func @over_entries(%u: !dense, %g: !csr) -> !dense attributes {host.parameters = [
    #host.parameter<inout "U" : !dense>, #host.parameter<in "G" : !csr>]} {
  %step = array.apply negative(%g) : (!csr) -> !sparse
  %sum = array.apply add(%u, %step) : (!dense, !sparse) -> !dense
  return %sum : !dense
}

// The cosine of an absent entry is 1, so each element is searched for.
// CHECK-LABEL: func @looked_up
// CHECK: fuse.map [%{{.*}}, %{{.*}}] outs(
// CHECK:   scf.while
// CHECK:   math.cos
func.func @looked_up(%g: !csr) -> !dense attributes {host.parameters = [
    #host.parameter<in "G" : !csr>, #host.parameter<out "y" : !dense>]} {
  %y = array.apply cos(%g) : (!csr) -> !dense
  return %y : !dense
}
