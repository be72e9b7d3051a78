//===- CountingHeap.cpp - An operator new that counts ---------------------===//

#include "test/unit/runtime/Harness.h"

#include <cstdlib>
#include <new>

static thread_local int64_t heapAllocations = 0;

int64_t ingot::test::countHeapAllocations() { return heapAllocations; }

void *operator new(size_t bytes, const std::nothrow_t &) noexcept {
  ++heapAllocations;
  return std::malloc(std::max<size_t>(bytes, 1));
}

void *operator new(size_t bytes) {
  if (void *data = operator new(bytes, std::nothrow))
    return data;
  throw std::bad_alloc();
}

void operator delete(void *data) noexcept { std::free(data); }
void operator delete(void *data, size_t) noexcept { std::free(data); }
