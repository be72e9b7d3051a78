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
  I32EnumAttrCase<"Vern9", 5, "vern9">,
  I32EnumAttrCase<"Rosenbrock23", 6, "rosenbrock23">,
  I32EnumAttrCase<"Rodas4", 7, "rodas4">,
  I32EnumAttrCase<"Rodas5P", 8, "rodas5p">,
  I32EnumAttrCase<"Em", 9, "em">
]> {
  let cppNamespace = "::ingot::ode";
}

def Ode_Schedule : I32EnumAttr<"Schedule", "who solves a trajectory", [
  I32EnumAttrCase<"Thread", 0, "thread">,
  I32EnumAttrCase<"Team", 1, "team">,
  I32EnumAttrCase<"Device", 2, "device">
]> {
  let cppNamespace = "::ingot::ode";
}

#endif // INGOT_DIALECTS_ODE_ODEENUMS_TD
