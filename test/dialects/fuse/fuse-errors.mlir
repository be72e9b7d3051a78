// Each way in which the fuse dialect's verifiers refuse their input.

// RUN: ingot-opt %s -split-input-file -verify-diagnostics

func.func @one_extent(%n: index, %p: tensor<?xi32>) {
  // expected-error @below {{over a matrix needs two extents and two index arrays}}
  fuse.map [%n] over csr(%p, %p : tensor<?xi32>, tensor<?xi32>) {
  ^bb0(%i: index, %k: index):
    fuse.yield
  }
  return
}

// -----

func.func @float_pattern(%n: index, %x: tensor<?xf32>) {
  // expected-error @below {{over a matrix needs two extents and two index arrays}}
  fuse.map [%n, %n] over coo(%x, %x : tensor<?xf32>, tensor<?xf32>) {
  ^bb0(%i: index, %j: index, %k: index):
    fuse.yield
  }
  return
}

// -----

func.func @sparse_outs(%n: index, %x: tensor<?xf32>, %p: tensor<?xi32>) {
  // expected-error @below {{over a matrix cannot have outs}}
  %0 = fuse.map [%n, %n] over csc(%p, %p : tensor<?xi32>, tensor<?xi32>) outs(%x : tensor<?xf32>) {
  ^bb0(%i: index, %j: index, %k: index):
    fuse.yield
  } -> tensor<?xf32>
  return
}

// -----

func.func @no_format(%p: tensor<?xi32>) {
  // expected-error @below {{has a pattern but no format}}
  "fuse.map"(%p) <{operandSegmentSizes = array<i32: 0, 1, 0, 0>}> ({
    fuse.yield
  }) : (tensor<?xi32>) -> ()
  return
}

// -----

func.func @no_position(%n: index, %p: tensor<?xi32>) {
  // expected-error @below {{body must take 3 indices}}
  fuse.map [%n, %n] over csr(%p, %p : tensor<?xi32>, tensor<?xi32>) {
  ^bb0(%i: index, %j: index):
    fuse.yield
  }
  return
}

// -----

func.func @results(%n: index, %x: tensor<?xf32>) {
  // expected-error @below {{results must have the types of the outs and updates}}
  fuse.map [%n] updates(%x : tensor<?xf32>) {
  ^bb0(%i: index):
    fuse.yield
  }
  return
}

// -----

func.func @yield_count(%n: index, %x: tensor<?xf32>) {
  // expected-error @below {{body must yield one element for each out}}
  %0 = fuse.map [%n] outs(%x : tensor<?xf32>) {
  ^bb0(%i: index):
    fuse.yield
  } -> tensor<?xf32>
  return
}

// -----

func.func @yield_type(%n: index, %x: tensor<?xf32>, %a: f64) {
  // expected-error @below {{out of type 'tensor<?xf32>' does not match the space and the yielded element}}
  %0 = fuse.map [%n] outs(%x : tensor<?xf32>) {
  ^bb0(%i: index):
    fuse.yield %a : f64
  } -> tensor<?xf32>
  return
}

// -----

func.func @store_outside(%a: f32) {
  // expected-error @below {{needs an enclosing map with an update 0}}
  fuse.store %a into 0[] : f32
  return
}

// -----

func.func @store_number(%n: index, %x: tensor<?xf32>, %a: f32) {
  %0 = fuse.map [%n] updates(%x : tensor<?xf32>) {
  ^bb0(%i: index):
    // expected-error @below {{needs an enclosing map with an update 1}}
    fuse.store %a into 1[%i] : f32
    fuse.yield
  } -> tensor<?xf32>
  return
}

// -----

func.func @store_rank(%n: index, %x: tensor<?xf32>, %a: f32) {
  %0 = fuse.map [%n] updates(%x : tensor<?xf32>) {
  ^bb0(%i: index):
    // expected-error @below {{does not match its update of type 'tensor<?xf32>'}}
    fuse.store %a into 0[%i, %i] : f32
    fuse.yield
  } -> tensor<?xf32>
  return
}
