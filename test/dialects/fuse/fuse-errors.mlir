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

// -----

func.func @two_sorting_ops(%n: index, %key: i32) {
  fuse.map [%n] {
  ^bb0(%i: index):
    %0 = fuse.count %key along %i
    // expected-error @below {{must be all that joins the points of its map}}
    %1 = fuse.argsort %key by 32 along %i : i32
    fuse.yield
  }
  return
}

// -----

func.func @count_axis(%n: index, %digit: i32) {
  fuse.map [%n] {
  ^bb0(%i: index):
    // expected-error @below {{must go along an axis of its map}}
    %0 = fuse.count %digit along %n
    fuse.yield
  }
  return
}

// -----

func.func @argsort_bits(%n: index, %key: i32) {
  fuse.map [%n] {
  ^bb0(%i: index):
    // expected-error @below {{must sort by whole digits of its key}}
    %0 = fuse.argsort %key by 40 along %i : i32
    fuse.yield
  }
  return
}

// -----

func.func @sort_key(%n: index, %bits: i32, %a: f32) {
  fuse.map [%n] {
  ^bb0(%i: index):
    // expected-error @below {{must have an integer to sort by}}
    %0:2 = fuse.sort %a by %bits, %bits along %i : f32 start {
    ^bb0(%tile: index, %digit: index):
      fuse.yield %tile : index
    }
    fuse.yield
  }
  return
}

// -----

func.func @sort_digit(%n: index, %mask: i32) {
  fuse.map [%n] {
  ^bb0(%i: index):
    %own = arith.index_cast %i : index to i32
    // expected-error @below {{must sort by the same digit at every point}}
    %0:2 = fuse.sort %own by %own, %mask along %i : i32 start {
    ^bb0(%tile: index, %digit: index):
      fuse.yield %tile : index
    }
    fuse.yield
  }
  return
}
