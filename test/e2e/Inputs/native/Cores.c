//===- Cores.c - Makes a process see as many cores as $CORES says ---------===//

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>

// NOLINTNEXTLINE(readability-*): it replaces the C library's function.
int sched_getaffinity(pid_t process, size_t bytes, cpu_set_t *cores) {
  (void)process;
  const char *text = getenv("CORES");
  long count = text ? strtol(text, NULL, 10) : 1;
  CPU_ZERO_S(bytes, cores);
  for (long core = 0; core < count; ++core)
    CPU_SET_S(core, bytes, cores);
  return 0;
}
