// The one stepper serves array states too: its stages become array ops in the
// time loop, and the error norm a reduction.

// RUN: ingot-opt %s --ingot-expand-solve | ingot-opt | FileCheck %s

// CHECK-LABEL: func @decay
// CHECK-NOT:   ode.solve
// CHECK:       scf.while {{.*}}tensor<?x?xf32>
// CHECK:         array.apply negative
// CHECK:         array.reduce sum %{{.*}} axes [0, 1]
// CHECK:         scf.if {{.*}}tensor<?x?xf32>
// CHECK:         scf.yield
func.func @decay(%u: tensor<?x?xf32>, %x: f32, %t0: f64, %t1: f64, %tol: f64,
                 %limit: i32) -> tensor<?x?xf32> {
  %t, %status, %steps, %end:2 = ode.solve tsit5 from %t0 : f64 to %t1 : f64
      tolerances(%tol, %tol) max_steps %limit
      states(%u, %x : tensor<?x?xf32>, f32) -> f32 {
  ^bb0(%now: f32, %field: tensor<?x?xf32>, %scalar: f32):
    %rate = array.apply negative(%field) : (tensor<?x?xf32>) -> tensor<?x?xf32>
    ode.yield %rate, %now : tensor<?x?xf32>, f32
  }
  return %end#0 : tensor<?x?xf32>
}
