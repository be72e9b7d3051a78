//===- RefCounted.h - Objects behind the C API's handles ------------------===//

#ifndef INGOT_RUNTIME_REFCOUNTED_H
#define INGOT_RUNTIME_REFCOUNTED_H

#include <atomic>
#include <cstdint>
#include <utility>

namespace ingot::rt {

/// Starts with one reference, which belongs to whoever created it.
class RefCounted {
public:
  RefCounted() = default;
  RefCounted(const RefCounted &) = delete;
  RefCounted &operator=(const RefCounted &) = delete;
  virtual ~RefCounted() = default;

  void retain() { references.fetch_add(1, std::memory_order_relaxed); }
  void release() {
    if (references.fetch_sub(1, std::memory_order_acq_rel) == 1)
      delete this;
  }

private:
  std::atomic<int64_t> references = 1;
};

/// Owns one reference to a `RefCounted` object, or nothing.
template <typename T> class Ref {
public:
  Ref() = default;
  explicit Ref(T &shared) : object(&shared) { object->retain(); }
  Ref(Ref &&other) noexcept : object(other.take()) {}
  template <typename Derived>
  Ref(Ref<Derived> &&other) noexcept : object(other.take()) {}
  Ref &operator=(Ref &&other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Ref() {
    if (object)
      object->release();
  }

  template <typename... Arguments> static Ref make(Arguments &&...arguments) {
    Ref result;
    result.object = new T(std::forward<Arguments>(arguments)...);
    return result;
  }

  explicit operator bool() const { return object != nullptr; }
  T &operator*() const { return *object; }
  T *operator->() const { return object; }

  /// Hands the reference to the caller.
  T *take() { return std::exchange(object, nullptr); }

private:
  T *object = nullptr;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_REFCOUNTED_H
