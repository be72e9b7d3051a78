// A sorting op needs barriers, which a CPU's one thread cannot stand in for.

// RUN: ingot-opt %s --ingot-schedule=device=cpu -verify-diagnostics

func.func @count() attributes {host.parameters = []} {
  %n = arith.constant 512 : index
  %digit = arith.constant 3 : i32
  fuse.map [%n] {
  ^bb0(%i: index):
    // expected-error @below {{needs the threads of a GPU}}
    %0 = fuse.count %digit along %i
    fuse.yield
  }
  return
}
