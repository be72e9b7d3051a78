//===- FuseEnums.td - What becomes of a row of a product ------------------===//

#ifndef INGOT_DIALECTS_FUSE_FUSEENUMS_TD
#define INGOT_DIALECTS_FUSE_FUSEENUMS_TD

include "mlir/IR/EnumAttr.td"

def Fuse_RowUse : I32EnumAttr<"RowUse", "a use of a row's entries", [
  I32EnumAttrCase<"Count", 0, "count">,
  I32EnumAttrCase<"Reduce", 1, "reduce">,
  I32EnumAttrCase<"Each", 2, "each">,
  I32EnumAttrCase<"InOrder", 3, "in_order">,
  I32EnumAttrCase<"Best", 4, "best">,
  I32EnumAttrCase<"Given", 5, "given">
]> {
  let cppNamespace = "::ingot::fuse";
}

def Fuse_Crowd : I32EnumAttr<"Crowd", "the threads that share a point's work", [
  I32EnumAttrCase<"Team", 0, "team">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"Lockstep", 2, "lockstep">
]> {
  let cppNamespace = "::ingot::fuse";
}

#endif // INGOT_DIALECTS_FUSE_FUSEENUMS_TD
