module attributes {host.version = 1 : i64} {
  func.func @sparse_ops(%arg0: tensor<?x?xf64, #array.stored<csr, i32, i32>>, %arg1: tensor<?x?xf64>, %arg2: tensor<?x?xf64, #array.stored<csc, i32, i32>>) -> (tensor<?x?xf64>, tensor<?x?xf64, #array.stored<csc, i32, i32>>, tensor<?x?xf64, #array.stored<csr, i64, i64>>, tensor<?x2xi64>) attributes {host.parameters = [#host.parameter<in "A" : tensor<?x?xf64, #array.stored<csr, i32, i32>>>, #host.parameter<inout "U" : tensor<?x?xf64>>, #host.parameter<inout "F" : tensor<?x?xf64, #array.stored<csc, i32, i32>>>, #host.parameter<out "C" : tensor<?x?xf64, #array.stored<csr, i64, i64>>>, #host.parameter<out "best" : tensor<?x2xi64>>]} {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf64, #array.stored<csr, i32, i32>>
    %c1 = arith.constant 1 : index
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?xf64, #array.stored<csr, i32, i32>>
    %dim_1 = tensor.dim %arg1, %c0 : tensor<?x?xf64>
    %dim_2 = tensor.dim %arg1, %c1 : tensor<?x?xf64>
    %dim_3 = tensor.dim %arg2, %c0 : tensor<?x?xf64, #array.stored<csc, i32, i32>>
    %dim_4 = tensor.dim %arg2, %c1 : tensor<?x?xf64, #array.stored<csc, i32, i32>>
    %0 = array.extent %dim
    %1 = arith.cmpi eq, %dim_0, %dim : index
    host.require %1, "axis 1 of 'A' has size {}, but N is {}"(%dim_0, %dim : index, index)
    %2 = arith.cmpi eq, %dim_1, %dim : index
    host.require %2, "axis 0 of 'U' has size {}, but N is {}"(%dim_1, %dim : index, index)
    %3 = arith.cmpi eq, %dim_2, %dim : index
    host.require %3, "axis 1 of 'U' has size {}, but N is {}"(%dim_2, %dim : index, index)
    %4 = arith.cmpi eq, %dim_3, %dim : index
    host.require %4, "axis 0 of 'F' has size {}, but N is {}"(%dim_3, %dim : index, index)
    %5 = arith.cmpi eq, %dim_4, %dim : index
    host.require %5, "axis 1 of 'F' has size {}, but N is {}"(%dim_4, %dim : index, index)
    %6 = array.store %arg0 : tensor<?x?xf64, #array.stored<csr, i32, i32>> to tensor<?x?xf64, #array.stored<coo, i32, i32>>
    %major, %minor, %values = array.unpack %6 : tensor<?x?xf64, #array.stored<coo, i32, i32>> to tensor<?xi32>, tensor<?xi32>, tensor<?xf64>
    %dim_5 = tensor.dim %values, %c0 : tensor<?xf64>
    %7 = array.convert %major : tensor<?xi32> to tensor<?xi64>
    %8 = array.convert %minor : tensor<?xi32> to tensor<?xi64>
    %9 = array.generate [%dim] -> tensor<?xi64> {
    ^bb0(%arg3: index):
      %34 = arith.index_cast %arg3 : index to i64
      array.yield %34 : i64
    }
    %c-1 = arith.constant -1 : index
    %10 = arith.addi %dim, %c-1 : index
    %11 = arith.cmpi sgt, %dim, %c0 : index
    %12 = arith.subi %dim, %c1 : index
    %13 = arith.select %11, %dim, %c0 : index
    %14 = array.view %9 axes [0] offsets [%10] steps [-1] sizes [%13] : tensor<?xi64> to tensor<?xi64>
    %15 = arith.index_cast %12 : index to i64
    %16 = array.apply minimum(%14, %15) : (tensor<?xi64>, i64) -> tensor<?xi64>
    %17 = array.take_rows %arg0[%16] : (tensor<?x?xf64, #array.stored<csr, i32, i32>>, tensor<?xi64>) -> tensor<?x?xf64, #array.stored<csr, i64, i32>>
    %c0_i64 = arith.constant 0 : i64
    %18 = arith.cmpi sge, %0, %c0_i64 : i64
    host.require %18, "a size cannot be {}"(%0 : i64)
    host.require %18, "a size cannot be {}"(%0 : i64)
    %19 = arith.cmpi eq, %dim_5, %c0 : index
    %20 = arith.ori %19, %11 : i1
    host.require %20, "a matrix of {} x {} has no room for a triplet"(%dim, %dim : index, index)
    array.generate [%dim_5] {
    ^bb0(%arg3: index):
      %extracted = tensor.extract %8[%arg3] : tensor<?xi64>
      %extracted_7 = tensor.extract %7[%arg3] : tensor<?xi64>
      %34 = arith.cmpi sge, %extracted, %c0_i64 : i64
      %35 = arith.index_cast %dim : index to i64
      %36 = arith.cmpi slt, %extracted, %35 : i64
      %37 = arith.andi %34, %36 : i1
      %38 = arith.cmpi sge, %extracted_7, %c0_i64 : i64
      %39 = arith.andi %37, %38 : i1
      %40 = arith.cmpi slt, %extracted_7, %35 : i64
      %41 = arith.andi %39, %40 : i1
      host.require %41, "triplet {}, at row {} and column {}, is outside the {} x {} matrix"(%arg3, %extracted, %extracted_7, %dim, %dim : index, i64, i64, index, index)
      array.yield
    }
    %21:2 = array.generate [%dim_5] -> tensor<?xi64>, tensor<?xi64> {
    ^bb0(%arg3: index):
      %extracted = tensor.extract %8[%arg3] : tensor<?xi64>
      %34 = arith.maxsi %extracted, %c0_i64 : i64
      %35 = arith.index_cast %dim : index to i64
      %c1_i64 = arith.constant 1 : i64
      %36 = arith.subi %35, %c1_i64 : i64
      %37 = arith.minsi %34, %36 : i64
      %extracted_7 = tensor.extract %7[%arg3] : tensor<?xi64>
      %38 = arith.maxsi %extracted_7, %c0_i64 : i64
      %39 = arith.minsi %38, %36 : i64
      array.yield %37, %39 : i64, i64
    }
    %22 = array.collect [%dim, %dim] %21#0, %21#1, %values : tensor<?xi64>, tensor<?xi64>, tensor<?xf64> to tensor<?x?xf64, #array.stored<coo, i64, i64>>
    %23 = arith.cmpi eq, %13, %dim : index
    host.require %23, "shapes [{}, {}] and [{}, {}] do not broadcast (a sparse matrix does not stretch)"(%13, %dim, %dim, %dim : index, index, index, index)
    %24 = array.apply add(%17, %22) : (tensor<?x?xf64, #array.stored<csr, i64, i32>>, tensor<?x?xf64, #array.stored<coo, i64, i64>>) -> tensor<?x?xf64, #array.sparse>
    %c2 = arith.constant 2 : index
    %25 = array.topk %24, %c2 : tensor<?x?xf64, #array.sparse> to tensor<?x?xf64, #array.stored<csr, i64, i64>>
    %26 = array.argtopk %arg0, %c2 : tensor<?x?xf64, #array.stored<csr, i32, i32>> to tensor<?x2xi64>
    %cst = arith.constant 2.000000e+00 : f64
    %27 = array.apply multiply(%cst, %arg1) : (f64, tensor<?x?xf64>) -> tensor<?x?xf64>
    %28 = array.apply add(%27, %arg0) : (tensor<?x?xf64>, tensor<?x?xf64, #array.stored<csr, i32, i32>>) -> tensor<?x?xf64>
    %29 = array.overlay %28 on %arg0 into %arg1 {provisional} : (tensor<?x?xf64, #array.stored<csr, i32, i32>>, tensor<?x?xf64>, tensor<?x?xf64>) -> tensor<?x?xf64>
    %30 = array.overlay %29 on %arg0 into %arg1 : (tensor<?x?xf64, #array.stored<csr, i32, i32>>, tensor<?x?xf64>, tensor<?x?xf64>) -> tensor<?x?xf64>
    %cst_6 = arith.constant 1.000000e+00 : f64
    %31 = array.apply add(%arg2, %cst_6) : (tensor<?x?xf64, #array.stored<csc, i32, i32>>, f64) -> tensor<?x?xf64>
    %32 = array.sample %31 at %arg2 : (tensor<?x?xf64>, tensor<?x?xf64, #array.stored<csc, i32, i32>>) -> tensor<?xf64>
    %33 = array.refill %arg2 with %32 : (tensor<?x?xf64, #array.stored<csc, i32, i32>>, tensor<?xf64>) -> tensor<?x?xf64, #array.stored<csc, i32, i32>>
    return %30, %33, %25, %26 : tensor<?x?xf64>, tensor<?x?xf64, #array.stored<csc, i32, i32>>, tensor<?x?xf64, #array.stored<csr, i64, i64>>, tensor<?x2xi64>
  }
}
