//===- OdeOps.td - Initial value problems ---------------------------------===//

#ifndef INGOT_DIALECTS_ODE_ODEOPS_TD
#define INGOT_DIALECTS_ODE_ODEOPS_TD

include "dialects/ode/OdeEnums.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ode_Dialect : Dialect {
  let name = "ode";
  let cppNamespace = "::ingot::ode";
  let summary = "Initial value problems";
}

class Ode_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ode_Dialect, mnemonic, traits>;

def Ode_Real : AnyTypeOf<[F32, F64]>;
def Ode_State : AnyTypeOf<[Ode_Real, RankedTensorOf<[Ode_Real]>]>;

def Ode_Times : 1DTensorOf<[Ode_Real]>;

def Ode_EnsembleOp
    : Ode_Op<"ensemble", [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "Runs one `ode.solve` at each position of some axes";
  let description = [{
    The body takes a position. What it yields, a scalar or a tensor, is that
    position's part of a result, whose axes are `sizes` and then the part's own.
    `parts` lists the sizes of those, for one result after another.

    ```mlir
    %ends, %paths = ode.ensemble [%n] parts [%count]
        -> tensor<?xf64>, tensor<?x?xf64> {
    ^bb0(%i: index):
      ...
      ode.yield %end, %path : f64, tensor<?xf64>
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes, Variadic<Index>:$parts);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    ` ` `[` $sizes `]` (`parts` ` ` `[` $parts^ `]`)? `->` type($results)
    attr-dict-with-keyword $body
  }];
  let extraClassDeclaration = "::mlir::ValueRange getPartSizes(unsigned result);";
  let hasRegionVerifier = 1;
}

def Ode_SolveOp : Ode_Op<"solve",
    [AttrSizedOperandSegments, AttrSizedResultSegments, RecursiveMemoryEffects]> {
  let summary = "Integrates one trajectory";
  let description = [{
    The body takes the time and the states, and yields the states' derivatives.
    A state is a scalar or a dense array. Those at the end for which there is no
    derivative change only at events; other parameters are values that the
    regions capture. For the states whose places are `algebraic`, the body
    yields what must be zero instead. `schedule` overrides the compiler's choice
    of what runs a trajectory.

    With `tolerances`, relative then absolute, steps are adaptive and `dt` is the
    first. Without them every step is `dt`, unless it is cut short. The sign
    of `dt` is ignored. The results are those of the last accepted step, with a
    `Status` and the number of steps tried.

    ```mlir
    %t, %status, %steps, %y1 = ode.solve tsit5 from %t0 : f64 to %t1 : f64
        tolerances(%rtol, %atol) max_steps %limit states(%y0 : f32) -> f32 {
    ^bb0(%now: f32, %y: f32):
      %rate = arith.negf %y : f32
      ode.yield %rate : f32
    }
    ```

    `clauses` holds the ops below, whose regions also take the time and the
    states. A handler yields whether to stop, and the new states. With clauses
    come the `records`: the numbers of saves and of events, then an array for
    each value of `ode.save`, then for `ode.log` one of the events' numbers and
    one for each of its values. An `ode.ensemble` must yield the arrays, if
    anything uses them.
  }];
  let arguments = (ins Ode_Method:$method, Ode_Real:$t0, Ode_Real:$t1,
                       Optional<Ode_Real>:$dt, Variadic<F64>:$tolerances,
                       I32:$maxSteps, Variadic<Ode_State>:$states,
                       DefaultValuedOptionalAttr<DenseI32ArrayAttr, "{}">:$algebraic,
                       OptionalAttr<Ode_Schedule>:$schedule);
  let results = (outs Ode_Real:$time, I32:$status, I32:$steps,
                      Variadic<Ode_State>:$finalStates,
                      Variadic<AnyType>:$records);
  let regions = (region SizedRegion<1>:$body, MaxSizedRegion<1>:$clauses);
  let assemblyFormat = [{
    $method `from` $t0 `:` type($t0) `to` $t1 `:` type($t1)
    (`dt` $dt^ `:` type($dt))? (`tolerances` `(` $tolerances^ `)`)?
    `max_steps` $maxSteps
    `states` `(` $states `:` custom<SharedTypes>(type($states), type($finalStates)) `)`
    `->` type($time) (`on` $schedule^)? attr-dict-with-keyword $body
    (`clauses` $clauses^ `->` type($records))?
  }];
  let extraClassDeclaration = [{
    bool isAdaptive() { return !getTolerances().empty(); }
    /// The states that the body yields something for.
    ::mlir::ValueRange getSolvedStates();
    bool hasNoise();
    /// The first clause of a kind, or null.
    template <typename Clause> Clause getClause() {
      auto found = getClauses().getOps<Clause>();
      return found.empty() ? Clause() : *found.begin();
    }
    /// The records that are arrays.
    ::mlir::ValueRange getSaved();
    ::mlir::ValueRange getLogged();
  }];
  let hasRegionVerifier = 1;
}

def Ode_NoiseOp : Ode_Op<"noise", [Pure]> {
  let summary = "Gives white noise, in the body of a solve";
  let description = [{
    Over a step of h it is a normal number divided by the root of |h|, and anywhere
    else 0. The number depends on the operands and on the count of steps alone.
  }];
  let arguments = (ins I64:$seed, Index:$trajectory, Index:$channel);
  let results = (outs Ode_Real:$result);
  let assemblyFormat = "$seed `,` $trajectory `,` $channel attr-dict `:` type($result)";
}

class Ode_ClauseOp<string mnemonic>
    : Ode_Op<mnemonic, [HasParent<"SolveOp">]> {
  let hasRegionVerifier = 1;
}

def Ode_WhenOp : Ode_ClauseOp<"when"> {
  let summary = "An event at each time that `level` reaches zero";
  let description = "It must come from below, unless it may come from `either` side.";
  let arguments = (ins UnitAttr:$either);
  let regions = (region SizedRegion<1>:$level, SizedRegion<1>:$handler);
  let assemblyFormat =
      "(`either` $either^)? attr-dict-with-keyword $level `then` $handler";
}

def Ode_AfterStepOp : Ode_ClauseOp<"after_step"> {
  let summary = "An event after each accepted step at which a condition holds";
  let regions = (region SizedRegion<1>:$condition, SizedRegion<1>:$handler);
  let assemblyFormat = "attr-dict-with-keyword $condition `then` $handler";
}

def Ode_AtOp : Ode_ClauseOp<"at"> {
  let summary = "Has steps end at some times, in any order";
  let description = [{
    With a handler, which also takes the time's index, each is an event. Times
    that are NaN or outside the span are skipped.
  }];
  let arguments = (ins Ode_Times:$times);
  let regions = (region MaxSizedRegion<1>:$handler);
  let assemblyFormat =
      "$times `:` type($times) attr-dict-with-keyword (`then` $handler^)?";
}

def Ode_SaveOp : Ode_ClauseOp<"save"> {
  let summary = "Records some values at some times, or NaN for one never reached";
  let arguments = (ins Ode_Times:$times);
  let regions = (region SizedRegion<1>:$values);
  let assemblyFormat = "$times `:` type($times) attr-dict-with-keyword $values";
}

def Ode_LogOp : Ode_ClauseOp<"log"> {
  let summary = "Records some values at the first events, before their handlers";
  let description = [{
    After the states, the region may take two indices: the event's number, and for
    an `ode.at` that of its time.
  }];
  let arguments = (ins Index:$limit);
  let regions = (region SizedRegion<1>:$values);
  let assemblyFormat = "$limit attr-dict-with-keyword $values";
}

def Ode_YieldOp : Ode_Op<"yield", [Pure, Terminator, ParentOneOf<[
    "EnsembleOp", "SolveOp", "WhenOp", "AfterStepOp", "AtOp", "SaveOp", "LogOp"]>]> {
  let summary = "Ends a region of this dialect";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // INGOT_DIALECTS_ODE_ODEOPS_TD
