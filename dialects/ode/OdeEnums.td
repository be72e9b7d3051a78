//===- OdeEnums.td - Methods of integration -------------------------------===//

#ifndef INGOT_DIALECTS_ODE_ODEENUMS_TD
#define INGOT_DIALECTS_ODE_ODEENUMS_TD

include "mlir/IR/EnumAttr.td"

def Ode_Method : I32EnumAttr<"Method", "a method of integration", [
  I32EnumAttrCase<"Euler", 0, "euler">,
  I32EnumAttrCase<"Rk4", 1, "rk4">,
  I32EnumAttrCase<"Tsit5", 2, "tsit5">,
  I32EnumAttrCase<"Dp5", 3, "dp5">,
  I32EnumAttrCase<"Vern7", 4, "vern7">,
  I32EnumAttrCase<"Vern9", 5, "vern9">
]> {
  let cppNamespace = "::ingot::ode";
}

#endif // INGOT_DIALECTS_ODE_ODEENUMS_TD
