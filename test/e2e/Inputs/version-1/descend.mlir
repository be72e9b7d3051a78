module attributes {host.version = 1 : i64} {
  func.func @descend(%arg0: tensor<?x?xf64>, %arg1: tensor<?x?xf64, #array.stored<csc, i32, i32>>, %arg2: f64) -> tensor<?x?xf64> attributes {host.parameters = [#host.parameter<inout "U" : tensor<?x?xf64>>, #host.parameter<in "G" : tensor<?x?xf64, #array.stored<csc, i32, i32>>>, #host.parameter<in "lr" : f64, default = 1.000000e-01 : f64>]} {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf64>
    %c1 = arith.constant 1 : index
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?xf64>
    %dim_1 = tensor.dim %arg1, %c0 : tensor<?x?xf64, #array.stored<csc, i32, i32>>
    %dim_2 = tensor.dim %arg1, %c1 : tensor<?x?xf64, #array.stored<csc, i32, i32>>
    %0 = arith.cmpi eq, %dim_1, %dim : index
    host.require %0, "axis 0 of 'G' has size {}, but R is {}"(%dim_1, %dim : index, index)
    %1 = arith.cmpi eq, %dim_2, %dim_0 : index
    host.require %1, "axis 1 of 'G' has size {}, but C is {}"(%dim_2, %dim_0 : index, index)
    %2 = array.apply multiply(%arg2, %arg1) : (f64, tensor<?x?xf64, #array.stored<csc, i32, i32>>) -> tensor<?x?xf64, #array.sparse>
    %3 = array.apply subtract(%arg0, %2) : (tensor<?x?xf64>, tensor<?x?xf64, #array.sparse>) -> tensor<?x?xf64>
    return %3 : tensor<?x?xf64>
  }
}
