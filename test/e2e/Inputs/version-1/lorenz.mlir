module attributes {host.version = 1 : i64} {
  func.func @sweep(%arg0: tensor<?xf64>) -> (tensor<?xf64>, tensor<?xi32>) attributes {host.parameters = [#host.parameter<in "rho" : tensor<?xf64>>, #host.parameter<out "z" : tensor<?xf64>>, #host.parameter<out "status" : tensor<?xi32>>]} {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?xf64>
    %cst = arith.constant 9.9999999999999995E-7 : f64
    %c1000000_i32 = arith.constant 1000000 : i32
    %0:9 = array.generate [%dim] -> tensor<?xi32>, tensor<?xi32>, tensor<?xf64>, tensor<?xf64>, tensor<?xf64>, tensor<?xf64>, tensor<?xf64>, tensor<?xf64>, tensor<?xf64> {
    ^bb0(%arg1: index):
      %cst_0 = arith.constant 0.000000e+00 : f64
      %cst_1 = arith.constant 1.000000e+00 : f64
      %extracted = tensor.extract %arg0[%arg1] : tensor<?xf64>
      %cst_2 = arith.constant 1.000000e+01 : f64
      %cst_3 = arith.constant 2.6666666666666665 : f64
      %time, %status, %steps, %finalStates:3 = ode.solve tsit5 from %cst_0 : f64 to %cst_1 : f64 tolerances(%cst, %cst) max_steps %c1000000_i32 states(%cst_1, %cst_0, %cst_0 : f64, f64, f64) -> f64 {
      ^bb0(%arg2: f64, %arg3: f64, %arg4: f64, %arg5: f64):
        %1 = arith.subf %arg4, %arg3 fastmath<contract> : f64
        %2 = arith.mulf %1, %cst_2 fastmath<contract> : f64
        %3 = arith.subf %extracted, %arg5 fastmath<contract> : f64
        %4 = arith.mulf %arg3, %3 fastmath<contract> : f64
        %5 = arith.subf %4, %arg4 fastmath<contract> : f64
        %6 = arith.mulf %arg3, %arg4 fastmath<contract> : f64
        %7 = arith.mulf %arg5, %cst_3 fastmath<contract> : f64
        %8 = arith.subf %6, %7 fastmath<contract> : f64
        ode.yield %2, %5, %8 : f64, f64, f64
      }
      array.yield %status, %steps, %time, %cst_2, %extracted, %cst_3, %finalStates#0, %finalStates#1, %finalStates#2 : i32, i32, f64, f64, f64, f64, f64, f64, f64
    }
    return %0#8, %0#0 : tensor<?xf64>, tensor<?xi32>
  }
}
