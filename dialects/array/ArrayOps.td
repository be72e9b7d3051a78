//===- ArrayOps.td - Whole-array operations, dense and sparse -------------===//

#ifndef INGOT_DIALECTS_ARRAY_ARRAYOPS_TD
#define INGOT_DIALECTS_ARRAY_ARRAYOPS_TD

include "dialects/array/ArrayEnums.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/TensorEncoding.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Array_Dialect : Dialect {
  let name = "array";
  let cppNamespace = "::ingot::array";
  let summary = "NumPy's operations on dense and sparse tensors";
  let description = [{
    The form in which the front end states a kernel, before any decision about
    loops or memory. `i1` is the language's `bool`, and `i8` its unsigned `u8`.

    These ops trust their sizes and indices. Whoever emits them states what must
    hold with `host.require`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
}

def Array_StoredAttr : AttrDef<Array_Dialect, "Stored",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "stored";
  let summary = "The encoding of a sparse matrix that is in memory";
  let description = [{
    `#array.stored<csr, i64, i32>` has `i64` row offsets and `i32` columns. The
    two index arrays are those that `ingot_layout` calls major and minor.
  }];
  let parameters = (ins EnumParameter<Array_Format>:$format,
                        "::mlir::IntegerType":$majorType,
                        "::mlir::IntegerType":$minorType);
  let assemblyFormat = "`<` $format `,` $majorType `,` $minorType `>`";
}

def Array_SparseAttr : AttrDef<Array_Dialect, "Sparse"> {
  let mnemonic = "sparse";
  let summary = "The encoding of a sparse intermediate, which has no format";
}

def Array_Scalar : AnyTypeOf<[I1, I8, I32, I64, F16, BF16, F32, F64]>;
def Array_Tensor : RankedTensorOf<[Array_Scalar]>;

class Array_Op<string mnemonic, list<Trait> traits = []>
    : Op<Array_Dialect, mnemonic, traits>;

def Array_ApplyOp : Array_Op<"apply", [Pure]> {
  let summary = "Applies a function at each position of its operands";
  let description = [{
    Tensor operands have the result's shape; a scalar stands at every position.
    All have one element type, apart from the condition of `where`.

    NaN, infinities and signed zeros are treated as NumPy treats them, integers
    wrap, and an integer divided by 0 is 0. A multiplication may fuse with an
    addition, and a constant power may become multiplications and a root.
    A sparse result is absent where its operands make it so, as `getAbsence` says.
    For a dense result, absent entries read as +0.

    ```mlir
    %step = array.apply multiply(%lr, %g) : (f32, tensor<?xf32>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins Array_Function:$function,
                       Variadic<AnyTypeOf<[Array_Scalar, Array_Tensor]>>:$inputs);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = [{
    $function `` `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
}

def Array_ExtentOp : Array_Op<"extent", [Pure]> {
  let summary = "Gives a size as a number";
  let description = [{
    It never folds. Types can depend on which numbers are constant, and must not
    depend on which sizes a kernel happens to be specialised on.
  }];
  let arguments = (ins Index:$size);
  let results = (outs I64:$result);
  let assemblyFormat = "$size attr-dict";
}

def Array_SizedOp : Array_Op<"sized", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "States the sizes of an argument, or of a result of an `scf.if`";
  let description = [{
    Each branch may have names of its own for them. Where the branches differ, a
    size is an `arith.select` on the condition.
  }];
  let arguments = (ins Array_Tensor:$source, Variadic<Index>:$sizes);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = "$source ` ` `[` $sizes `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Array_ConvertOp : Array_Op<"convert", [Pure, SameOperandsAndResultShape]> {
  let summary = "Changes the element type, or makes a sparse matrix dense";
  let description = [{
    Floats round to nearest even, once. A float becomes an integer by truncation
    and saturates, with NaN giving 0. Integers wrap. Anything but zero is true.
    In a dense result, absent entries are +0.
  }];
  let arguments = (ins Array_Tensor:$source);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

// An op that places a window over the tensor that is its first operand.
class Array_WindowOp<string mnemonic, list<Trait> traits = []>
    : Array_Op<mnemonic, traits # [Pure, AttrSizedOperandSegments]> {
  dag window = (ins DenseI64ArrayAttr:$axes,
                    Variadic<Index>:$offsets, DenseI64ArrayAttr:$static_offsets,
                    Variadic<Index>:$steps, DenseI64ArrayAttr:$static_steps);
  string windowFormat = [{
    `axes` $axes
    `offsets` custom<DynamicIndexList>($offsets, $static_offsets)
    `steps` custom<DynamicIndexList>($steps, $static_steps)
  }];
  let results = (outs Array_Tensor:$result);
  let extraClassDeclaration = "Window getWindow();";
  let hasVerifier = 1;
}

def Array_ViewOp : Array_WindowOp<"view"> {
  let summary = "Broadcasts, transposes and slices";
  let description = [{
    Element `i` of the result is the element of the source whose index along
    axis `a` is `offsets[a] + steps[a] * i[axes[a]]`, or just `offsets[a]` where
    `axes[a]` is -1. A sparse source can only be transposed. This is
    `x[1:, None]`:

    ```mlir
    %v = array.view %x axes [0] offsets [1] steps [1] sizes [%n, 1]
        : tensor<?xf32> to tensor<?x1xf32>
    ```
  }];
  let arguments = !con((ins Array_Tensor:$source), window,
      (ins Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes));
  let assemblyFormat = "$source" # windowFormat # [{
    `sizes` custom<DynamicIndexList>($sizes, $static_sizes)
    attr-dict `:` type($source) `to` type($result)
  }];
  let builders = [
    OpBuilder<(ins "::mlir::Value":$source, "const Window &":$window,
                   "::llvm::ArrayRef<::mlir::OpFoldResult>":$sizes)>
  ];
}

def Array_UpdateOp
    : Array_WindowOp<"update", [AllTypesMatch<["dest", "result"]>]> {
  let summary = "Replaces the elements that a view would select";
  let description = [{
    The result is `dest`, except that its `array.view` with this window and the
    shape of `source` equals `source`. No two elements of that view coincide.
  }];
  let arguments = !con((ins Array_Tensor:$dest), window,
                       (ins Array_Tensor:$source));
  let assemblyFormat = "$source `into` $dest" # windowFormat # [{
    attr-dict `:` type($source) `into` type($dest)
  }];
  let builders = [
    OpBuilder<(ins "::mlir::Value":$dest, "const Window &":$window,
                   "::mlir::Value":$source)>
  ];
}

def Array_ReduceOp : Array_Op<"reduce", [Pure]> {
  let summary = "Combines the elements along some axes, which the result lacks";
  let description = [{
    `axes` ascend. Elements are combined in an order that depends only on the
    device and on the operands' shapes and layouts. `min` and `max` pass a NaN
    on. `argmin` and `argmax` give the `i64` position, in row-major order over
    `axes`, of the first NaN or else of the first best element. Of no elements,
    only `sum` and `prod` are defined.

    ```mlir
    %rows = array.reduce sum %x axes [1] : tensor<?x?xf32> to tensor<?xf32>
    ```
  }];
  let arguments = (ins Array_Reduction:$kind, Array_Tensor:$source,
                       DenseI64ArrayAttr:$axes);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = [{
    $kind $source `axes` $axes attr-dict `:` type($source) `to` type($result)
  }];
  let builders = [
    OpBuilder<(ins "Reduction":$kind, "::mlir::Value":$source,
                   "::llvm::ArrayRef<int64_t>":$axes)>
  ];
  let extraClassDeclaration = [{
    bool isReduced(int64_t axis) { return ::llvm::is_contained(getAxes(), axis); }
  }];
  let hasVerifier = 1;
}

def Array_ScanOp : Array_Op<"scan", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Gives the running sums or products along an axis";
  let description = [{
    Each includes its own element. They are combined in an order that depends
    only on the device and on the operands' shapes and layouts.
  }];
  let arguments = (ins Array_Reduction:$kind, Array_Tensor:$source,
                       I64Attr:$axis);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = "$kind $source `axis` $axis attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Array_ArgsortOp : Array_Op<"argsort", [Pure, AllShapesMatch<["source", "result"]>]> {
  let summary = "Gives the positions that put the last axis in ascending order";
  let description = "Equal elements keep their order, and NaN comes last.";
  let arguments = (ins Array_Tensor:$source);
  let results = (outs RankedTensorOf<[I64]>:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Array_ScatterOp : Array_Op<"scatter",
    [Pure, AllTypesMatch<["dest", "result"]>]> {
  let summary = "Merges values into the elements that other tensors name";
  let description = [{
    There is a tensor of indices, with the shape of `values`, for each axis of
    `dest`. A value with a negative index is left out. Values that meet are
    merged in any order, so with `replace` any of them may remain. `add` takes
    elements of 32 or 64 bits, and `max` such integers.

    ```mlir
    %counts = array.scatter add %ones into %zeros[%bins : tensor<?xi64>]
        : tensor<?xi32> into tensor<256xi32>
    ```
  }];
  let arguments = (ins Array_Merge:$merge, Array_Tensor:$values,
                       Array_Tensor:$dest,
                       Variadic<RankedTensorOf<[I64]>>:$indices);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = [{
    $merge $values `into` $dest `` `[` $indices `:` type($indices) `]` attr-dict
    `:` type($values) `into` type($dest)
  }];
  let hasVerifier = 1;
}

def Array_CheckOp : Array_Op<"check",
    [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Fails the call if an element that has a fault is used";
  let description = [{
    The result is `source`. An element has a fault where `faults` is not 0, and
    that number and `limit` then stand for the two `{}` of the message. The side
    of a `where` that is not chosen is not a use. The call goes on, and the
    fault is reported at the next wait.
  }];
  let arguments = (ins Array_Tensor:$source, RankedTensorOf<[I64]>:$faults,
                       StrAttr:$message, I64:$limit);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = [{
    $source `,` $message `` `(` $faults `,` $limit `)` attr-dict
    `:` type($result) `,` type($faults)
  }];
  let hasVerifier = 1;
}

def Array_GenerateOp : Array_Op<"generate", [RecursiveMemoryEffects]> {
  let summary = "Computes dense tensors from the index of each element";
  let description = [{
    The body sees one position, and yields an element of each result. It may have
    loops and arrays of its own, or a whole `ode.solve`. With no results it is run
    for its `host.require` ops alone.

    ```mlir
    %ramp = array.generate [%n] -> tensor<?xi64> {
    ^bb0(%i: index):
      %value = arith.index_cast %i : index to i64
      array.yield %value : i64
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes);
  let results = (outs Variadic<Array_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat =
      "` ` `[` $sizes `]` (`->` type($results)^)? attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
}

def Array_YieldOp
    : Array_Op<"yield", [Pure, Terminator, HasParent<"GenerateOp">]> {
  let summary = "Gives the elements at one position of an `array.generate`";
  let arguments = (ins Variadic<Array_Scalar>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Array_VariableOp
    : Array_Op<"variable", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Marks a use of a value as one that a derivative follows";
  let description = [{
    Those with the same source and `id` are one variable. Other uses of the source,
    which may be a constant that many share, are held fixed.
  }];
  let arguments = (ins AnyType:$source, I64Attr:$id);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$source `as` $id attr-dict `:` type($result)";
}

def Array_DerivativeOp : Array_Op<"derivative", [Pure]> {
  let summary = "Gives the rate at which `value` changes with an `array.variable`";
  let description = [{
    All elements of the variable move at once. For a `jacobian`, those at each place
    along its last axis move in turn, and the result has that axis too.
    `tangent::expandDerivatives` removes both ops, so no stored module has them.
  }];
  let arguments = (ins AnyType:$value, AnyType:$variable, UnitAttr:$jacobian);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    (`jacobian` $jacobian^)? $value `by` $variable attr-dict
    `:` functional-type(operands, results)
  }];
}

include "dialects/array/SparseOps.td"

#endif // INGOT_DIALECTS_ARRAY_ARRAYOPS_TD
