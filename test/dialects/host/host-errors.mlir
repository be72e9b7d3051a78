// Each way in which the host dialect's verifiers refuse their input.

// RUN: ingot-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{parameter 'x' has the unsupported type 'i16'}}
func.func @element() attributes {host.parameters = [#host.parameter<in "x" : i16>]} {
  return
}

// -----

// expected-error @below {{parameter 'x' has the unsupported type 'tensor<1x1x1x1x1x1x1x1x1xf32>'}}
func.func @rank() attributes {host.parameters = [#host.parameter<in "x" : tensor<1x1x1x1x1x1x1x1x1xf32>>]} {
  return
}

// -----

// expected-error @below {{parameter 'x' has the unsupported type 'tensor<4x4xf32, #array.sparse>'}}
func.func @no_format() attributes {host.parameters = [#host.parameter<in "x" : tensor<4x4xf32, #array.sparse>>]} {
  return
}

// -----

// expected-error @below {{parameter 'x' is written, so it must be a tensor}}
func.func @written_scalar() attributes {host.parameters = [#host.parameter<out "x" : f32>]} {
  return
}

// -----

// expected-error @below {{parameter 'x' must be a scalar, and its default a number}}
func.func @array_default() attributes {host.parameters = [#host.parameter<in "x" : tensor<?xf32>, default = 1.0 : f32>]} {
  return
}

// -----

// expected-error @below {{parameter 'x' must be a scalar, and its default a number}}
func.func @string_default() attributes {host.parameters = [#host.parameter<in "x" : f32, default = "one">]} {
  return
}

// -----

// expected-error @below {{has two parameters named 'x'}}
func.func @same_name() attributes {host.parameters = [#host.parameter<in "x" : f32>, #host.parameter<in "x" : f64>]} {
  return
}

// -----

// expected-error @below {{is a kernel, so it must have one block}}
func.func private @no_body() attributes {host.parameters = []}

// -----

// expected-error @below {{must have the type '(f32) -> ()' to match its parameters}}
func.func @signature(%x: f64) attributes {host.parameters = [#host.parameter<in "x" : f32>]} {
  return
}

// -----

// expected-error @below {{has a misplaced or malformed attribute "host.version"}}
func.func private @misplaced() attributes {host.version = 1}

// -----

// expected-error @below {{has a misplaced or malformed attribute "host.parameters"}}
func.func private @malformed() attributes {host.parameters = [1]}

// -----

func.func @placeholders(%holds: i1, %n: index) {
  // expected-error @below {{needs one value for each {} in its message}}
  host.require %holds, "{} and {}"(%n : index)
  return
}

// -----

func.func @nul(%holds: i1) {
  // expected-error @below {{cannot have a NUL in its message}}
  host.require %holds, "a\00b"
  return
}

// -----

func.func @input_sizes(%n: index) {
  // expected-error @below {{needs one size for each axis}}
  %0 = host.input 0 dense[%n] : memref<?x?xf32>
  return
}

// -----

func.func @output_sizes(%n: index) {
  // expected-error @below {{needs one size for each axis}}
  %0 = host.output 0 [%n, %n] : memref<?xf32>
  return
}
