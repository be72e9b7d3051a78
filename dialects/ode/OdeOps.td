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

def Ode_SolveOp
    : Ode_Op<"solve", [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "Integrates one trajectory";
  let description = [{
    The body takes the time and the states, and yields the states' derivatives.
    A state is a scalar or a dense array. Parameters are values that the body
    captures. The op knows nothing of ensembles or
    threads: an `array.generate` around it makes an ensemble, and scheduling
    decides what runs a trajectory.

    With `tolerances`, relative then absolute, steps are adaptive and `dt` is the
    first. Without them every step is `dt`, but for a shorter last one. The sign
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
  }];
  let arguments = (ins Ode_Method:$method, Ode_Real:$t0, Ode_Real:$t1,
                       Optional<Ode_Real>:$dt, Variadic<F64>:$tolerances,
                       I32:$maxSteps, Variadic<Ode_State>:$states);
  let results = (outs Ode_Real:$time, I32:$status, I32:$steps,
                      Variadic<Ode_State>:$finalStates);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $method `from` $t0 `:` type($t0) `to` $t1 `:` type($t1)
    (`dt` $dt^ `:` type($dt))? (`tolerances` `(` $tolerances^ `)`)?
    `max_steps` $maxSteps
    `states` `(` $states `:` custom<SharedTypes>(type($states), type($finalStates)) `)`
    `->` type($time) attr-dict-with-keyword $body
  }];
  let extraClassDeclaration = [{
    bool isAdaptive() { return !getTolerances().empty(); }
  }];
  let hasRegionVerifier = 1;
}

def Ode_YieldOp : Ode_Op<"yield", [Pure, Terminator, HasParent<"SolveOp">]> {
  let summary = "Gives the derivative of each state";
  let arguments = (ins Variadic<Ode_State>:$derivatives);
  let assemblyFormat = "attr-dict ($derivatives^ `:` type($derivatives))?";
}

#endif // INGOT_DIALECTS_ODE_ODEOPS_TD
