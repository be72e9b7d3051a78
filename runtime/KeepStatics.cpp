//===- KeepStatics.cpp - Static objects that are never destroyed ----------===//
//
// Each shared library links with this in place of `__cxa_atexit`, which covers
// LLVM's objects too. So another thread, or the destructor of one of the
// program's own static objects, may use Ingot while the process exits.
//
//===----------------------------------------------------------------------===//

// NOLINTNEXTLINE(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (*)(void *), void *, void *) {
  return 0;
}
