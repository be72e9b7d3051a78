//===- SparseOps.td - The array ops that are for sparse matrices alone ----===//
//
// A part of ArrayOps.td. A matrix whose encoding is `#array.stored` is in
// memory, and canonical. A *place* is an entry's index in its array of values.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_ARRAY_SPARSEOPS_TD
#define INGOT_DIALECTS_ARRAY_SPARSEOPS_TD

def Array_SparseMatrix : Type<
    And<[2DTensorOf<[Array_Scalar]>.predicate, CPred<"::ingot::array::isSparse($_self)">]>,
    "a sparse matrix", "::mlir::RankedTensorType">;
def Array_StoredMatrix : Type<
    And<[2DTensorOf<[Array_Scalar]>.predicate, CPred<"::ingot::array::getStorage($_self)">]>,
    "a stored sparse matrix", "::mlir::RankedTensorType">;

class Array_Dense<int rank, list<Type> elements> : Type<
    And<[TensorRankOf<elements, [rank]>.predicate,
         CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">]>,
    "a dense " # TensorRankOf<elements, [rank]>.summary, "::mlir::RankedTensorType">;
def Array_Values : Array_Dense<1, [Array_Scalar]>;
def Array_Indices : Array_Dense<1, [I32, I64]>;

def Array_PatternOp : Array_Op<"pattern", [Pure, SameOperandsAndResultShape]> {
  let summary = "Has a 1 wherever a sparse matrix has an entry";
  let arguments = (ins Array_Tensor:$source);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Array_KeepOp : Array_Op<"keep", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Has the entries of a sparse matrix at which a condition holds";
  let description = "The condition is a scalar, or has the matrix's shape.";
  let arguments = (ins Array_Tensor:$source,
                       AnyTypeOf<[I1, RankedTensorOf<[I1]>]>:$condition);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = [{
    $source `where` $condition attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Array_ReduceEntriesOp
    : Array_Op<"reduce_entries", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Combines the entries of each row of a sparse matrix, or of all";
  let description = [{
    The result's rank says which. Absent entries take no part, so a row with none
    gives the identity of `kind`, which finds no position. Elements have 32 or 64
    bits.

    With a `factor`, the entry in column `j` is first multiplied by `factor[j]`,
    which is an element or a row. A sum is then the matrix product.

    If the rows are the lines that the operands are stored by, the order depends
    on their patterns alone. Otherwise the entries meet as in `array.scatter`.

    ```mlir
    %y = array.reduce_entries sum %a times %x
        : (tensor<?x?xf32, #array.sparse>, tensor<?xf32>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins Array_Reduction:$kind, Array_Tensor:$source,
                       Optional<Array_Tensor>:$factor);
  let results = (outs Array_Tensor:$result);
  let assemblyFormat = [{
    $kind $source (`times` $factor^)? attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Array_UnpackOp : Array_Op<"unpack", [Pure]> {
  let summary = "Gives the three arrays that store a sparse matrix";
  let arguments = (ins Array_Tensor:$source);
  let results = (outs 1DTensorOf<[I32, I64]>:$major,
                      1DTensorOf<[I32, I64]>:$minor,
                      1DTensorOf<[Array_Scalar]>:$values);
  let assemblyFormat = [{
    $source attr-dict `:` type($source) `to` type($major) `,` type($minor) `,`
    type($values)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$source)>];
  let hasVerifier = 1;
}

def Array_AssembleOp : Array_Op<"assemble", [Pure]> {
  let summary = "Gives the sparse matrix that three arrays store";
  let description = [{
    The passes make every new matrix so. A stored module may not: nothing would
    check that its arrays are canonical.
  }];
  let arguments = (ins Index:$rows, Index:$columns, Index:$entries,
                       Array_Indices:$major, Array_Indices:$minor,
                       Array_Values:$values);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat = [{
    ` ` `[` $rows `,` $columns `]` $entries `in` $major `,` $minor `,` $values
    attr-dict `:` type($major) `,` type($minor) `,` type($values) `to` type($result)
  }];
}

def Array_StoreOp : Array_Op<"store", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Puts a matrix in memory, in the format of the result";
  let description = [{
    The entries of a dense matrix are its elements that are not zero. The call
    fails if the result's indices are too narrow for its shape.
  }];
  let arguments = (ins 2DTensorOf<[Array_Scalar]>:$source);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def Array_SampleOp : Array_Op<"sample", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Gives a matrix's element at each entry of a stored one, by place";
  let description = [{
    Where the source is absent, that is +0. With a `complaint`, an entry of the
    source that the matrix lacks is a fault, and its row and column stand for the
    two `{}` of that message.
  }];
  let arguments = (ins 2DTensorOf<[Array_Scalar]>:$source, Array_StoredMatrix:$matrix,
                       OptionalAttr<StrAttr>:$complaint);
  let results = (outs Array_Values:$result);
  let assemblyFormat =
      "$source `at` $matrix attr-dict `:` functional-type(operands, $result)";
  let hasVerifier = 1;
}

def Array_RefillOp : Array_Op<"refill", [Pure, TypesMatchWith<
    "result has the matrix's shape and encoding", "result", "matrix",
    "$_self", "::ingot::array::differOnlyInElements">,
    AllElementTypesMatch<["values", "result"]>]> {
  let summary = "Gives the pattern of a stored matrix a new value at each place";
  let arguments = (ins Array_StoredMatrix:$matrix, Array_Values:$values);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat =
      "$matrix `with` $values attr-dict `:` functional-type(operands, $result)";
}

def Array_OverlayOp : Array_Op<"overlay", [Pure, SameVariadicOperandSize]> {
  let summary = "Changes dense matrices only where a sparse one has entries";
  let description = [{
    Each result is its source there, and its destination elsewhere. The entries
    of `pattern` must be exactly those of one stored matrix, or of its transpose.

    `provisional` is a hint that the results need not be stored: work on the same
    entries should compute the sources for itself.

    ```mlir
    %m1 = array.overlay %new on %g into %m0
        : (tensor<?x?xf32, #array.sparse>, tensor<?x?xf32>, tensor<?x?xf32>)
        -> tensor<?x?xf32>
    ```
  }];
  let arguments = (ins Array_SparseMatrix:$pattern,
                       Variadic<Array_Dense<2, [Array_Scalar]>>:$sources,
                       Variadic<Array_Dense<2, [Array_Scalar]>>:$dests,
                       UnitAttr:$provisional);
  let results = (outs Variadic<Array_Tensor>:$results);
  let assemblyFormat = [{
    $sources `on` $pattern `into` $dests attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Array_CollectOp : Array_Op<"collect", [Pure, AllElementTypesMatch<["values", "result"]>]> {
  let summary = "Makes a COO matrix of triplets, in any order, and adds up repeats";
  let arguments = (ins Index:$row_count, Index:$column_count, Array_Indices:$rows,
                       Array_Indices:$columns, Array_Values:$values);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat = [{
    ` ` `[` $row_count `,` $column_count `]` $rows `,` $columns `,` $values attr-dict
    `:` type($rows) `,` type($columns) `,` type($values) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Array_TakeRowsOp : Array_Op<"take_rows", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Makes a CSR matrix of some rows of a sparse one";
  let description = "A negative number stands for an empty row.";
  let arguments = (ins Array_SparseMatrix:$source, Array_Indices:$rows);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat = [{
    $source `` `[` $rows `]` attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Array_ProductOp : Array_Op<"product",
    [Pure, AllElementTypesMatch<["left", "right", "result"]>]> {
  let summary = "Makes the CSR product of two sparse matrices, over a semiring";
  let description = [{
    `times` joins an entry `(i, k)` of the left with one `(k, j)` of the right, and
    `kind`, which is a sum, a minimum or a maximum, combines those for each
    `(i, j)`. The result has an entry wherever there is such a pair. Elements have
    32 or 64 bits. Unless the kernel is deterministic, the order is not fixed.

    ```mlir
    %paths = array.product min add %a, %a : !csr, !csr to !csr
    ```
  }];
  let arguments = (ins Array_Reduction:$kind, Array_Function:$times,
                       Array_SparseMatrix:$left, Array_SparseMatrix:$right);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat = [{
    $kind $times $left `,` $right attr-dict
    `:` type($left) `,` type($right) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Array_TopkOp : Array_Op<"topk", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Keeps the `count` best entries of each row";
  let description = [{
    The larger is better, and a NaN is best. Of two that are equal, or both NaN,
    the one in the lower column is better.
  }];
  let arguments = (ins Array_SparseMatrix:$source, Index:$count);
  let results = (outs Array_StoredMatrix:$result);
  let assemblyFormat =
      "$source `,` $count attr-dict `:` type($source) `to` type($result)";
}

def Array_ArgtopkOp : Array_Op<"argtopk", [Pure]> {
  let summary = "Lists the columns that `array.topk` keeps, best first, then -1s";
  let arguments = (ins Array_SparseMatrix:$source, Index:$count);
  let results = (outs Array_Dense<2, [I64]>:$result);
  let assemblyFormat =
      "$source `,` $count attr-dict `:` type($source) `to` type($result)";
}

#endif // INGOT_DIALECTS_ARRAY_SPARSEOPS_TD
