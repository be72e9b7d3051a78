//===- HostEnums.td - How a kernel uses a parameter -----------------------===//

#ifndef INGOT_DIALECTS_HOST_HOSTENUMS_TD
#define INGOT_DIALECTS_HOST_HOSTENUMS_TD

include "mlir/IR/EnumAttr.td"

def Host_Access : I32Enum<"Access", "how a kernel uses a parameter", [
  I32EnumCase<"In", 0, "in">,
  I32EnumCase<"Out", 1, "out">,
  I32EnumCase<"InOut", 2, "inout">
]> {
  let cppNamespace = "::ingot::host";
}

def Host_Part : I32EnumAttr<"Part", "one of the arrays of an argument", [
  I32EnumAttrCase<"Dense", 0, "dense">,
  I32EnumAttrCase<"Major", 1, "major">,
  I32EnumAttrCase<"Minor", 2, "minor">,
  I32EnumAttrCase<"Values", 3, "values">
]> {
  let cppNamespace = "::ingot::host";
}

#endif // INGOT_DIALECTS_HOST_HOSTENUMS_TD
