//===- Libdevice.cpp - NVIDIA's device math library -----------------------===//

#include "codegen/backend/Libdevice.h"

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "ingotLibdeviceBegin:\n"
    ".incbin \"" INGOT_LIBDEVICE "\"\n"
    "ingotLibdeviceEnd:\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char ingotLibdeviceBegin[];
extern "C" [[gnu::visibility("hidden")]] const char ingotLibdeviceEnd[];

std::string_view ingot::codegen::getLibdevice() {
  return {ingotLibdeviceBegin, ingotLibdeviceEnd};
}
