//===- Options.h - What a user may ask of the generated code --------------===//

#ifndef INGOT_CODEGEN_OPTIONS_H
#define INGOT_CODEGEN_OPTIONS_H

namespace ingot::codegen {

/// One for each `ingot_compile_flag`.
struct Options {
  bool isDeterministic = false;
  bool isFastMath = false;
  bool isUnchecked = false;
  bool reportsProgress = false;
  bool keepsAssociation = false;
};

} // namespace ingot::codegen

#endif // INGOT_CODEGEN_OPTIONS_H
