// RUN: ingot-opt --ingot-import --allow-unregistered-dialect --split-input-file --verify-diagnostics %s

// expected-error @+1 {{cannot be compiled with the type 'tensor<*xf32>': a tensor needs a rank}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// expected-error @+1 {{'memref<4xf32>': use tensors, not memrefs}}
func.func @memref(%x: memref<4xf32>) {
  return
}

// expected-error @+1 {{the only encodings are those of CSR, CSC and COO matrices}}
func.func @sparse(%x: tensor<4xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>) {
  return
}

// expected-error @+1 {{'tensor<4xcomplex<f32>>': the scalar types are i1, i8,}}
func.func @complex(%x: tensor<4xcomplex<f32>>) {
  return
}

// expected-error @+1 {{cannot take or return 'tensor<4xi16>'}}
func.func @short(%x: tensor<4xi16>) {
  return
}

func.func @wide(%x: i64) {
  // expected-error @+1 {{'arith.extsi' op cannot be compiled with the type 'i128'}}
  %y = arith.extsi %x : i64 to i128
  return
}

// expected-error @+1 {{has several blocks; use 'scf' for control flow}}
func.func @blocks() {
  cf.br ^next
^next:
  return
}

func.func @unknown(%x: f32) {
  // expected-error @+1 {{'other.op' op is not supported}}
  %y = "other.op"(%x) : (f32) -> f32
  return
}

func.func private @declared()
func.func @external() {
  // expected-error @+1 {{calls 'declared', which has no body}}
  call @declared() : () -> ()
  return
}

func.func private @back() {
  // expected-error @+1 {{calls 'forth' recursively, so it cannot be inlined}}
  call @forth() : () -> ()
  return
}
func.func @forth() {
  call @back() : () -> ()
  return
}

func.func @elided() {
  // expected-error @+1 {{must be dense, with its elements in the file}}
  %x = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return
}

func.func @nested(%x: f32) {
  %y = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{cannot make a tensor in the body of 'tensor.generate'}}
    %inner = tensor.splat %x : tensor<4xf32>
    tensor.yield %x : f32
  } : tensor<4xf32>
  return
}

// -----

// expected-error @+1 {{'memref.global' op is not supported beside the functions of a module}}
memref.global @state : memref<4xf32>

// -----

func.func @mismatch(%x: tensor<4xf32>) -> tensor<5xf32> {
  %any = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  // expected-error @+1 {{axis 0 has size 4, but its type says 5}}
  %y = tensor.cast %any : tensor<?xf32> to tensor<5xf32>
  return %y : tensor<5xf32>
}

// -----

func.func @meeting(%x: tensor<4x4xf32>, %start: tensor<7xf32>) -> tensor<7xf32> {
  // expected-error @+1 {{indexes result 0 so that iterations may meet}}
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4x4xf32>) outs(%start : tensor<7xf32>) {
  ^bb0(%term: f32, %state: f32):
    %next = arith.maximumf %term, %state : f32
    linalg.yield %next : f32
  } -> tensor<7xf32>
  return %y : tensor<7xf32>
}

// -----

func.func @partial(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<4xf32> {
  // expected-error @+1 {{computes one result from the partial values of another}}
  %y, %total = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      outs(%x, %start : tensor<4xf32>, tensor<f32>) {
  ^bb0(%term: f32, %state: f32):
    %next = arith.addf %term, %state : f32
    linalg.yield %next, %next : f32, f32
  } -> (tensor<4xf32>, tensor<f32>)
  return %y : tensor<4xf32>
}

// -----

func.func @shape_from_data(%flag: i1, %n: tensor<index>, %x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{'scf.if' op gives a tensor whose shape is not known before it runs}}
  %y = scf.if %flag -> tensor<?xf32> {
    %size = tensor.extract %n[] : tensor<index>
    %empty = tensor.empty(%size) : tensor<?xf32>
    scf.yield %empty : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
