//===- Version.cpp - The library's version --------------------------------===//

#include "ingot/ingot.h"

const char *ingot_version() { return INGOT_VERSION; }
