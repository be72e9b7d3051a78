//===- FuseOps.td - The unit of fusion ------------------------------------===//

#ifndef INGOT_DIALECTS_FUSE_FUSEOPS_TD
#define INGOT_DIALECTS_FUSE_FUSEOPS_TD

include "dialects/array/ArrayEnums.td"
include "dialects/fuse/FuseEnums.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fuse_Dialect : Dialect {
  let name = "fuse";
  let cppNamespace = "::ingot::fuse";
  let summary = "Parallel iteration spaces, each of which becomes one launch";
  let dependentDialects = [
    "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
}

class Fuse_Op<string mnemonic, list<Trait> traits = []>
    : Op<Fuse_Dialect, mnemonic, traits>;

def Fuse_MapOp : Fuse_Op<"map", [
    AttrSizedOperandSegments, RecursiveMemoryEffects, SingleBlock,
    AutomaticAllocationScope]> {
  let summary = "Runs scalar code at every point of a box";
  let description = [{
    The body takes the point's index and reads any tensor with `tensor.extract`.
    An index map is just the arithmetic that feeds such a read, so fusing a
    producer means substituting its body for the read, whatever the map is.

    There is a result for each of `outs`, then for each of `updates`:

    - An out has the shape of the space, and the body yields its element at each
      point. The operand only suggests where to store the result.
    - An update is its operand, changed by the body's `fuse.store` ops.

    Reads see the operands as they were before the op.

    ```mlir
    %y = fuse.map [%n] outs(%empty : tensor<?xf32>) {
    ^bb0(%i: index):
      %v = tensor.extract %x[%i] : tensor<?xf32>
      fuse.yield %v : f32
    } -> tensor<?xf32>
    ```

    After bufferization the body loads from and stores to memrefs, and the op
    has no outs, updates or results.
  }];
  let arguments = (ins
    Variadic<Index>:$extents,
    Variadic<AnyRankedTensor>:$outs,
    Variadic<AnyRankedTensor>:$updates,
    // For `ingot explain`: why the op is not fused with the one before it, and
    // which sparse work its points are.
    OptionalAttr<StrAttr>:$apart,
    OptionalAttr<StrAttr>:$about,
    // It is a copy of the next map, less some checks.
    UnitAttr:$proved,
    // Its outs are to be stored, and not computed again by their readers.
    UnitAttr:$stored,
    // Who shares the maps in the body, if not the point's one thread.
    OptionalAttr<Fuse_Crowd>:$crowd,
    // Each point of its one axis is a block of this many threads, which all run the
    // body. If the crowd is `device`, as many blocks run as can be resident at once.
    OptionalAttr<I32Attr>:$threads);
  // Each result is storage of its own, which CSE must not share with another's.
  let results = (outs Res<Variadic<AnyRankedTensor>, "", [MemAlloc]>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ` ` `[` $extents `]`
    (`outs` `(` $outs^ `:` type($outs) `)`)?
    (`updates` `(` $updates^ `:` type($updates) `)`)?
    attr-dict-with-keyword $region (`->` type($results)^)?
  }];
  let skipDefaultBuilders = 1;
  let builders = [
    // Creates the body's block, empty.
    OpBuilder<(ins "::mlir::ValueRange":$extents, "::mlir::ValueRange":$outs,
                   "::mlir::ValueRange":$updates)>
  ];
  let extraClassDeclaration = [{
    bool hasSameSpace(MapOp other);
    YieldOp getYield();
    ::mlir::ValueRange getPoint() { return getBody()->getArguments(); }
    /// The outs and the updates, in the order of the results.
    ::mlir::MutableArrayRef<::mlir::OpOperand> getDestinations();
    bool isOut(::mlir::OpResult result) {
      return result.getResultNumber() < getOuts().size();
    }
    /// Whether `index` is the current point.
    bool isPoint(::mlir::ValueRange index);
    /// Whether `read`, in the body, touches an element of `destination` that no
    /// other point writes and that this point has yet to write.
    bool readsOwnElement(::mlir::tensor::ExtractOp read,
                         ::mlir::OpOperand &destination);
    /// Whether the body has a loop, and so no bound on its cost. A `host.require`
    /// counts too: it can end a point early, which a team must not wait for. So does
    /// a sorting op.
    bool hasLoop();
    bool hasReduction();
    /// The point's index along which the body scans, or null.
    ::mlir::Value getScanIndex();
    /// The body's `fuse.count`, `fuse.sort` or `fuse.argsort`, or null.
    ::mlir::Operation *findSortingOp();
    /// The axes of the space on which `values`, in the body, depend.
    ::llvm::SmallBitVector getAxesOf(::mlir::ValueRange values);
    /// The axes on which the reductions depend. The points that agree along
    /// these are a *row*, for which each reduction is computed once. With a
    /// scan, they are all but its own.
    ::llvm::SmallBitVector getRowAxes();
  }];
  let hasRegionVerifier = 1;
}

def Fuse_ReduceOp : Fuse_Op<"reduce", [
    AttrSizedOperandSegments, RecursiveMemoryEffects, HasParent<"MapOp">,
    RangedTypesMatchWith<"results are like identities", "identities", "results",
                         "$_self">]> {
  let summary = "Combines a term for each point of a space of its own";
  let description = [{
    `terms` takes an index, and yields a value for each result. `combine` takes
    two such lists and yields one. It must be associative, up to rounding, and
    commutative, and leave a list unchanged if the other is `identities`. Extents
    and identities come from outside the map.

    ```mlir
    %total = fuse.reduce [%n] from (%zero : f32) {
    ^bb0(%j: index):
      %v = tensor.extract %x[%i, %j] : tensor<?x?xf32>
      fuse.yield %v : f32
    } combine {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      fuse.yield %sum : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$extents, Variadic<AnyType>:$identities);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$terms, SizedRegion<1>:$combine);
  let assemblyFormat = [{
    ` ` `[` $extents `]` `from` ` ` `(` $identities `:` type($identities) `)`
    attr-dict-with-keyword $terms `combine` $combine
  }];
  let hasRegionVerifier = 1;
}

// An op on the *lines* of a sparse matrix, which are consecutive ranges of
// positions. Its `offsets` region takes a line, or the number of lines, and
// yields the first position from there on. That must not depend on the point.
class Fuse_LinesOp<string mnemonic, list<Trait> traits = []>
    : Fuse_Op<mnemonic, traits # [RecursiveMemoryEffects,
                                  DeclareOpInterfaceMethods<LoopLikeOpInterface>]> {
  let hasRegionVerifier = 1;
}

def Fuse_LocateOp : Fuse_LinesOp<"locate"> {
  let summary = "Finds the line that holds a position, or else the last line, or 0";
  let description = [{
    It means a binary search. If the position is the point of a map, the schedule
    goes on from the line of a nearby point instead.

    ```mlir
    %row = fuse.locate %position in %rows {
    ^bb0(%line: index):
      %offset = tensor.extract %offsets[%line] : tensor<?xindex>
      fuse.yield %offset : index
    }
    ```
  }];
  let arguments = (ins Index:$position, Index:$count);
  let results = (outs Index:$result);
  let regions = (region SizedRegion<1>:$offsets);
  let assemblyFormat = "$position `in` $count attr-dict-with-keyword $offsets";
}

def Fuse_ReduceLineOp : Fuse_LinesOp<"reduce_line", [
    AllTypesMatch<["identity", "result"]>]> {
  let summary = "Combines a term for each position of a line";
  let description = [{
    `terms` takes the position, and `combine` is as in `fuse.reduce`. No offset is
    above `total`, which comes from outside the map, as `identity` does.

    It means a loop. If the line is the first index of a map, the schedule deals
    out the positions of all lines evenly instead.
  }];
  let arguments = (ins Index:$line, Index:$total, AnyType:$identity);
  let results = (outs AnyType:$result);
  let regions = (region SizedRegion<1>:$offsets, SizedRegion<1>:$terms,
                        SizedRegion<1>:$combine);
  let assemblyFormat = [{
    $line `of` $total `from` $identity `:` type($result) attr-dict-with-keyword
    $offsets `terms` $terms `combine` $combine
  }];
  let extraClassDeclaration = [{
    bool hasSameOffsets(ReduceLineOp other);
  }];
}

def Fuse_MultiplyRowOp : Fuse_Op<"multiply_row", [
    RecursiveMemoryEffects, DeclareOpInterfaceMethods<LoopLikeOpInterface>]> {
  let summary = "Computes a row of a product of sparse matrices, and uses its entries";
  let description = [{
    It stands at the top of a map over the rows, alone. The left matrix's row has
    the positions from `begin` to `end`. For each, `link` yields the positions of a
    row of the right matrix, and a factor. For each of those, and that factor, `term`
    yields a column and a value. Columns ascend within a link, and are below
    `columns`, which is below 2^31. There are `work` terms, in at most `bound` columns.

    The terms of a column are combined by `kind`. `visit` takes each column and its
    total, and yields whether to keep it, and a *payload*. `take` takes a
    column, its payload, its rank and whether it is kept, and may store. By `use`:

    | | `take` gets | The result |
    |---|---|---|
    | `count` | Nothing | How many are kept |
    | `reduce` | Nothing | The payloads, combined by `total` |
    | `each` | All that are kept, with a rank of 0 | 0 |
    | `in_order` | All that are kept, ranked by column | How many it got |
    | `best` | Likewise the `count` best, or all if that is above `MostBest` | How many it got |
    | `given` | The `bound` columns that `given` yields for the ranks, which ascend | The least other column that has a term, or 2^31 - 1 |

    For `best`, `visit` also yields an integer, which is lower for a better entry.
    If `repeatable`, every run combines in the same order.
  }];
  let arguments = (ins Index:$begin, Index:$end, Index:$work, Index:$bound,
                       Index:$columns, Index:$count, Array_Reduction:$kind,
                       Fuse_RowUse:$use, Array_Reduction:$total, UnitAttr:$repeatable);
  let results = (outs AnyType:$result);
  let regions = (region SizedRegion<1>:$link, SizedRegion<1>:$term,
                        SizedRegion<1>:$visit, SizedRegion<1>:$take, SizedRegion<1>:$given);
  let assemblyFormat = [{
    $kind $begin `to` $end `work` $work `in` $bound `of` $columns $use $total $count
    `:` type($result) attr-dict-with-keyword
    $link `term` $term `visit` $visit `take` $take `at` $given
  }];
  let extraClassDeclaration = "static constexpr int64_t MostBest = 128;";
  let hasRegionVerifier = 1;
}

def Fuse_ScanOp : Fuse_Op<"scan",
    [Pure, HasParent<"MapOp">, AllTypesMatch<["term", "result"]>]> {
  let summary = "Combines a term of this point with those of the points before";
  let description = [{
    `index` is one of the map's own. The scans of a map share it, none depends
    on another, and the map has no reduction.
  }];
  let arguments = (ins Array_Reduction:$kind, AnyType:$term, Index:$index);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$kind $term `along` $index attr-dict `:` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

// A *sorting op* is part of a GPU's radix sort. A map has at most one, and then no
// reduction or scan. Along the axis of `index`, each run of `fuse::TileLength` points
// is a *tile*. A digit is below `fuse::DigitCount`.
class Fuse_SortingOp<string mnemonic, list<Trait> traits = []>
    : Fuse_Op<mnemonic, traits # [HasParent<"MapOp">]>;

def Fuse_CountOp : Fuse_SortingOp<"count", [NoMemoryEffect]> {
  let summary = "Counts the points of the tile whose digit is this one's place in it";
  let description = "A point whose `digit` is `fuse::DigitCount` is left out.";
  let arguments = (ins Index:$index, I32:$digit);
  let results = (outs I32:$result);
  let assemblyFormat = "$digit `along` $index attr-dict";
  let hasVerifier = 1;
}

def Fuse_SortOp : Fuse_SortingOp<"sort", [RecursiveMemoryEffects, RangedTypesMatchWith<
    "results are like values", "values", "sorted", "$_self">]> {
  let summary = "Sorts the values of a tile's points by a digit, stably";
  let description = [{
    The digit is `values[0] >> shift & mask`, of which the last two come from outside
    the map. Each point gets the values that come to its place. `start` takes the
    tile's number and any digit, and yields the `position` of the first values that
    have it. The others follow those.

    ```mlir
    %position, %sorted = fuse.sort %key by %shift, %mask along %i : i64 start {
    ^bb0(%tile: index, %digit: index):
      %first = tensor.extract %starts[%digit, %tile] : tensor<256x?xindex>
      fuse.yield %first : index
    }
    ```
  }];
  let arguments = (ins Index:$index, I32:$shift, I32:$mask,
                       Variadic<AnyTypeOf<[AnySignlessInteger, AnyFloat]>>:$values);
  let results = (outs Index:$position, Variadic<AnyType>:$sorted);
  let regions = (region SizedRegion<1>:$start);
  let assemblyFormat = [{
    $values `by` $shift `,` $mask `along` $index attr-dict `:` type($values) `start` $start
  }];
  let hasRegionVerifier = 1;
}

def Fuse_ArgsortOp : Fuse_SortingOp<"argsort", [NoMemoryEffect]> {
  let summary = "Gives the index of the point whose key comes to this one's place";
  let description = [{
    The sort is stable, and by the low `bits` of the keys, taken as unsigned. Those are
    whole digits. The axis must be no longer than a tile.
  }];
  let arguments = (ins Index:$index, AnyTypeOf<[I32, I64]>:$key, I32Attr:$bits);
  let results = (outs I32:$result);
  let assemblyFormat = "$key `by` $bits `along` $index attr-dict `:` type($key)";
  let hasVerifier = 1;
}

def Fuse_OwnOp : Fuse_Op<"own", [AllTypesMatch<["source", "result"]>]> {
  let summary = "Gives a tensor storage that the branches of an `scf.if` share";
  let description = [{
    That is the operand's own unless something later needs the operand, just as
    for the first value of what a loop carries.
  }];
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs Res<AnyRankedTensor, "", [MemAlloc]>:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def Fuse_PinOp : Fuse_Op<"pin", [AllTypesMatch<["source", "dest", "result"]>]> {
  let summary = "Gives `source` in the storage of `dest`, by a copy if need be";
  let description = [{
    It exists only during bufferization. `materialize_in_destination` would see
    a conflict where `source` is the result of a loop that started from `dest`.
  }];
  let arguments = (ins AnyRankedTensor:$source, AnyRankedTensor:$dest);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source `in` $dest attr-dict `:` type($result)";
}

def Fuse_YieldOp : Fuse_Op<"yield", [Pure, Terminator,
    ParentOneOf<["MapOp", "ReduceOp", "LocateOp", "ReduceLineOp", "MultiplyRowOp",
                 "SortOp"]>]> {
  let summary = "Gives the elements of a map's outs, or another region's values";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Fuse_StoreOp : Fuse_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Sets an element of one of the enclosing map's updates";
  let description = [{
    `update` counts the map's `updates` from 0. No two points may store to the
    same element.

    `run` promises that the point sets all the elements along that many last
    axes, once each, in row-major order, by stores that say so too.
  }];
  let arguments = (ins AnyType:$value, I32Attr:$update, Variadic<Index>:$indices,
                       OptionalAttr<I32Attr>:$run);
  let assemblyFormat =
      "$value `into` $update `` `[` $indices `]` attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Fuse_ScatterOp : Fuse_Op<"scatter", [MemoryEffects<[MemWrite]>]> {
  let summary = "Like `fuse.store`, but points may meet at an element";
  let arguments = (ins Array_Merge:$merge, AnyType:$value, I32Attr:$update,
                       Variadic<Index>:$indices);
  let assemblyFormat =
      "$merge $value `into` $update `` `[` $indices `]` attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Fuse_AdvanceOp : Fuse_Op<"advance", [MemoryEffects<[MemRead, MemWrite]>,
    AllTypesMatch<["value", "result"]>]> {
  let summary = "Adds to an element of an update, and gives what it was before";
  let description = "No two points may advance the same element.";
  let arguments = (ins AnySignlessInteger:$value, I32Attr:$update,
                       Variadic<Index>:$indices);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat =
      "$update `` `[` $indices `]` `by` $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Fuse_CheckOp : Fuse_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Records a fault on the device unless a condition holds";
  let description = [{
    The code goes on, so what follows must be safe either way. Each `{}` in the
    message stands for one of the values.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<I64>:$values);
  let assemblyFormat = "$condition `,` $message (`` `(` $values^ `)`)? attr-dict";
  let hasVerifier = 1;
}

def Fuse_SeatOp : Fuse_Op<"seat", [MemoryEffects<[MemRead]>]> {
  let summary = "Gives this thread's number in its block, and how many blocks run";
  let description = "It is for a map that has `threads`, and must stay in it.";
  let results = (outs Index:$thread, Index:$blocks);
  let assemblyFormat = "attr-dict";
}

def Fuse_MeetOp : Fuse_Op<"meet", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Is a barrier for the threads of several resident blocks";
  let description = [{
    Each block adds its `share` to the counter, and waits for the top bit to change.
    So the shares must sum to 2^31, and the counter must start at 0.
  }];
  let arguments = (ins MemRefRankOf<[I32], [1]>:$counters, Index:$index, I32:$share);
  let assemblyFormat = "$counters `[` $index `]` `with` $share attr-dict `:` type($counters)";
}

def Fuse_BallotOp : Fuse_Op<"ballot", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Gives a bit for each thread of a warp: its `condition`";
  let description = "It is for a GPU's device functions. All 32 threads must run it.";
  let arguments = (ins I1:$condition);
  let results = (outs I32:$result);
  let assemblyFormat = "$condition attr-dict";
}

#endif // INGOT_DIALECTS_FUSE_FUSEOPS_TD
