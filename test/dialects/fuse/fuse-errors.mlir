// Each way in which the fuse dialect's verifiers refuse their input.

// RUN: ingot-opt %s -split-input-file -verify-diagnostics

func.func @offset_type(%n: index, %p: i32) {
  // expected-error @below {{needs 'offsets' to take 'index' and yield 'index'}}
  %line = fuse.locate %n in %n {
  ^bb0(%i: index):
    fuse.yield %p : i32
  }
  return
}

// -----

func.func @short_point(%n: index) {
  // expected-error @below {{body must take 2 indices}}
  fuse.map [%n, %n] {
  ^bb0(%i: index):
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
