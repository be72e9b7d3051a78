//===- FiberStack.h - Stacks for the threads of sim -----------------------===//

#ifndef INGOT_RUNTIME_SIM_FIBERSTACK_H
#define INGOT_RUNTIME_SIM_FIBERSTACK_H

#include <boost/context/stack_context.hpp>

#include <new>

#include <sys/mman.h>

namespace ingot::rt {

/// A Boost.Context stack allocator with a guard below each stack. Boost's own
/// needs a part of its static library that cannot go into a shared one.
struct FiberStack {
  /// Above the 512 KiB that a GPU allows a thread, and what unoptimised code
  /// spills. Untouched pages cost nothing.
  static constexpr size_t Bytes = size_t{2} << 20;
  static constexpr size_t GuardBytes = size_t{64} << 10;

  boost::context::stack_context allocate() const {
    void *base =
        mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (base == MAP_FAILED)
      throw std::bad_alloc();
    boost::context::stack_context stack;
    // Were all at one offset in their pages, they would share a few sets of the
    // cache.
    stack.size = Bytes - thread % 16 * 256;
    stack.sp = static_cast<char *>(base) + stack.size;
    if (mprotect(base, GuardBytes, PROT_NONE) != 0) {
      deallocate(stack);
      throw std::bad_alloc();
    }
    return stack;
  }

  void deallocate(boost::context::stack_context &stack) const noexcept {
    munmap(static_cast<char *>(stack.sp) - stack.size, Bytes);
  }

  size_t thread;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_SIM_FIBERSTACK_H
