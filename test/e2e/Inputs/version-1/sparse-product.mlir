module attributes {host.version = 1 : i64} {
  func.func @sparse_product(%arg0: tensor<?x?xf64, #array.stored<csr, i32, i32>>) -> (tensor<?x?xf64, #array.stored<csr, i64, i32>>, tensor<f64>) attributes {host.parameters = [#host.parameter<in "A" : tensor<?x?xf64, #array.stored<csr, i32, i32>>>, #host.parameter<out "paths" : tensor<?x?xf64, #array.stored<csr, i64, i32>>>, #host.parameter<out "total" : tensor<f64>>]} {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf64, #array.stored<csr, i32, i32>>
    %c1 = arith.constant 1 : index
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?xf64, #array.stored<csr, i32, i32>>
    %0 = arith.cmpi eq, %dim_0, %dim : index
    host.require %0, "axis 1 of 'A' has size {}, but N is {}"(%dim_0, %dim : index, index)
    %1 = array.product min add %arg0, %arg0 : tensor<?x?xf64, #array.stored<csr, i32, i32>>, tensor<?x?xf64, #array.stored<csr, i32, i32>> to tensor<?x?xf64, #array.stored<csr, i64, i32>>
    %2 = array.view %arg0 axes [1, 0] offsets [0, 0] steps [1, 1] sizes [%dim, %dim] : tensor<?x?xf64, #array.stored<csr, i32, i32>> to tensor<?x?xf64, #array.sparse>
    %3 = array.product sum multiply %arg0, %2 : tensor<?x?xf64, #array.stored<csr, i32, i32>>, tensor<?x?xf64, #array.sparse> to tensor<?x?xf64, #array.stored<csr, i64, i32>>
    %4 = array.reduce_entries sum %3 : (tensor<?x?xf64, #array.stored<csr, i64, i32>>) -> tensor<f64>
    return %1, %4 : tensor<?x?xf64, #array.stored<csr, i64, i32>>, tensor<f64>
  }
}
