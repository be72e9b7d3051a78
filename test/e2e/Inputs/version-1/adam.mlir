module attributes {host.version = 1 : i64} {
  func.func @adam(%arg0: tensor<?xf32>, %arg1: tensor<?xf32>, %arg2: tensor<?xf32>, %arg3: tensor<?xf32>, %arg4: i32, %arg5: f64, %arg6: f64, %arg7: f64, %arg8: f64) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) attributes {host.parameters = [#host.parameter<inout "w" : tensor<?xf32>>, #host.parameter<inout "m" : tensor<?xf32>>, #host.parameter<inout "v" : tensor<?xf32>>, #host.parameter<in "g" : tensor<?xf32>>, #host.parameter<in "step" : i32>, #host.parameter<in "lr" : f64, default = 1.000000e-03 : f64>, #host.parameter<in "b1" : f64, default = 9.000000e-01 : f64>, #host.parameter<in "b2" : f64, default = 0.99899999999999999 : f64>, #host.parameter<in "eps" : f64, default = 1.000000e-08 : f64>]} {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?xf32>
    %dim_0 = tensor.dim %arg1, %c0 : tensor<?xf32>
    %dim_1 = tensor.dim %arg2, %c0 : tensor<?xf32>
    %dim_2 = tensor.dim %arg3, %c0 : tensor<?xf32>
    %0 = arith.extsi %arg4 : i32 to i64
    %1 = arith.cmpi eq, %dim_0, %dim : index
    host.require %1, "axis 0 of 'm' has size {}, but N is {}"(%dim_0, %dim : index, index)
    %2 = arith.cmpi eq, %dim_1, %dim : index
    host.require %2, "axis 0 of 'v' has size {}, but N is {}"(%dim_1, %dim : index, index)
    %3 = arith.cmpi eq, %dim_2, %dim : index
    host.require %3, "axis 0 of 'g' has size {}, but N is {}"(%dim_2, %dim : index, index)
    %4 = arith.truncf %arg6 : f64 to f32
    %5 = array.apply multiply(%4, %arg1) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %cst = arith.constant 1.000000e+00 : f64
    %6 = arith.subf %cst, %arg6 fastmath<contract> : f64
    %7 = arith.truncf %6 : f64 to f32
    %8 = array.apply multiply(%7, %arg3) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %9 = array.apply add(%5, %8) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %10 = arith.truncf %arg7 : f64 to f32
    %11 = array.apply multiply(%10, %arg2) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %12 = arith.subf %cst, %arg7 fastmath<contract> : f64
    %cst_3 = arith.constant 2.000000e+00 : f32
    %13 = array.apply power(%arg3, %cst_3) : (tensor<?xf32>, f32) -> tensor<?xf32>
    %14 = arith.truncf %12 : f64 to f32
    %15 = array.apply multiply(%14, %13) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %16 = array.apply add(%11, %15) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %17 = arith.sitofp %0 : i64 to f64
    %18 = math.powf %arg6, %17 : f64
    %19 = arith.subf %cst, %18 fastmath<contract> : f64
    %20 = arith.truncf %19 : f64 to f32
    %21 = array.apply divide(%9, %20) : (tensor<?xf32>, f32) -> tensor<?xf32>
    %22 = arith.truncf %arg5 : f64 to f32
    %23 = array.apply multiply(%22, %21) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %24 = math.powf %arg7, %17 : f64
    %25 = arith.subf %cst, %24 fastmath<contract> : f64
    %26 = arith.truncf %25 : f64 to f32
    %27 = array.apply divide(%16, %26) : (tensor<?xf32>, f32) -> tensor<?xf32>
    %28 = array.apply sqrt(%27) : (tensor<?xf32>) -> tensor<?xf32>
    %29 = arith.truncf %arg8 : f64 to f32
    %30 = array.apply add(%28, %29) : (tensor<?xf32>, f32) -> tensor<?xf32>
    %31 = array.apply divide(%23, %30) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %32 = array.apply subtract(%arg0, %31) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    return %32, %9, %16 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }
}
