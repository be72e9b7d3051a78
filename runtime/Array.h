//===- Array.h - Arrays that the runtime owns, and views ------------------===//

#ifndef INGOT_RUNTIME_ARRAY_H
#define INGOT_RUNTIME_ARRAY_H

#include "runtime/Device.h"

#include <mutex>

struct ingot_array {};

namespace ingot::rt {

/// A handle is empty until it has storage, and from then on its layout never
/// changes.
class Array final : public ingot_array, public RefCounted {
public:
  Array() = default;
  ~Array() override { freeStorage(); }

  // See the C API's functions of the same names.
  static Ref<Array> upload(Device &device, const ingot_layout &host);
  static Ref<Array> allocate(Device &device, const ingot_layout &rowMajor);
  static Ref<Array> view(const ingot_layout &layout);
  void download(void *host, size_t bytes, int part = 0) const;
  void downloadIndices(int64_t *host, size_t count, int part) const;

  /// A dense view of memory that `device` is known to reach.
  static Ref<Array> viewOn(Device &device, const ingot_layout &layout);
  /// Some rows of a CSR matrix on a device, which has no entry in any other.
  static Ref<Array> viewRows(Ref<Array> whole, int64_t first, int64_t count);

  static Array &from(ingot_array *handle) {
    return *static_cast<Array *>(handle);
  }
  static const Array &from(const ingot_array *handle) {
    return *static_cast<const Array *>(handle);
  }

  bool hasStorage() const { return state == State::Filled; }
  const ingot_layout &getLayout() const { return layout; }
  ByteRange getRange(int part) const { return ranges[part]; }
  bool overlapsItself() const { return isSelfOverlapping; }
  bool isOnCpu() const { return owner && owner->getKind() == DeviceKind::Cpu; }

  /// Throws unless kernels on `device` can use the array, and notes that some
  /// are about to, on `stream`. Only a view's first use is slow.
  void prepareFor(Device &device, Stream stream);

  /// Makes the caller the only one that may fill this empty handle, until it
  /// calls `publish` or `abandon`. False if the handle is filled or claimed.
  bool claim();
  /// Gives a claimed handle memory for one part of `packed`, whose addresses
  /// are ignored, and returns it. The sizes of the parts that it has must not
  /// change.
  void *allocatePart(Device &device, const ingot_layout &packed, int part,
                     Stream stream);
  void publish() { state = State::Filled; }
  void abandon() noexcept;
  /// See `ingot_array_release_on`.
  void freeOn(Stream stream) { homeStream = stream; }

private:
  enum class State : uint8_t { Empty, Claimed, Filled };

  void measure();
  void checkView(Device &device, Stream stream);
  void admit(Device &device, Stream stream);
  Ref<Device> findUser() const;
  void waitForCalls() const;
  Ref<Device> findDevice() const;
  void freeStorage() noexcept;

  std::atomic<State> state = State::Empty;
  ingot_layout layout = {};
  std::array<ByteRange, MaxParts> ranges;
  bool isSelfOverlapping = false;

  /// Null for a view.
  Ref<Device> owner;
  /// Whether a stream other than the owner's own has used the array. Such a
  /// stream may be gone by the time that the array is read or freed, so those
  /// wait for the whole device. An event per call would be more precise, but
  /// would cost every call a second trip into the driver.
  std::atomic<bool> isUsedElsewhere = false;
  /// If set, the caller has ordered it after all those.
  std::atomic<Stream> homeStream = OwnStream;

  /// The last device, other than the owner, that the array was checked for.
  /// `user` keeps it alive and is guarded by `userMutex`; `checkedFor` is what
  /// warm calls read.
  mutable std::mutex userMutex;
  Ref<Device> user;
  /// What a view of rows keeps alive.
  Ref<Array> whole;
  std::atomic<const Device *> checkedFor = nullptr;
};

} // namespace ingot::rt

#endif // INGOT_RUNTIME_ARRAY_H
