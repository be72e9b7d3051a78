//===- Array.cpp - Arrays that the runtime owns, and views ----------------===//

#include "runtime/Array.h"

#include "runtime/Canonical.h"
#include "runtime/Message.h"
#include "runtime/Overlap.h"
#include "runtime/cuda/Gpus.h"

#include <algorithm>
#include <vector>

namespace ingot::rt {

void Array::measure() {
  for (int part = 0; part < getPartCount(layout); ++part)
    ranges[part] = ByteRange::of(getPart(layout, part));
  isSelfOverlapping = layout.format == INGOT_DENSE && mayOverlapItself(layout);
}

bool Array::claim() {
  State expected = State::Empty;
  return state.compare_exchange_strong(expected, State::Claimed);
}

void *Array::allocatePart(Device &device, const ingot_layout &packed, int part,
                          Stream stream) {
  ingot_layout earlier = owner ? layout : ingot_layout{};
  owner = Ref(device);
  isUsedElsewhere = stream != OwnStream;
  layout = packed;
  layout.data = earlier.data;
  layout.major = earlier.major;
  layout.minor = earlier.minor;
  void *memory = device.allocate(getPackedBytes(getPart(layout, part)), stream);
  getPartAddress(layout, part) = memory;
  measure();
  return memory;
}

void Array::freeStorage() noexcept {
  if (!owner)
    return;
  // Another opening may have a context of its own, which the owner's wait
  // misses.
  if (user && homeStream == OwnStream)
    ignoreFailure([&] { user->waitForAllStreams(); });
  for (int part = 0; part < getPartCount(layout); ++part) {
    if (!getPartAddress(layout, part))
      continue;
    ingot_layout dense = getPart(layout, part);
    if (homeStream == OwnStream && isUsedElsewhere.exchange(false))
      owner->deallocateWhenIdle(dense.data, getPackedBytes(dense));
    else
      owner->deallocate(dense.data, getPackedBytes(dense), homeStream);
  }
  owner = {};
}

void Array::abandon() noexcept {
  freeStorage();
  state = State::Empty;
}

Ref<Array> Array::allocate(Device &device, const ingot_layout &rowMajor) {
  auto array = Ref<Array>::make();
  for (int part = 0; part < getPartCount(rowMajor); ++part)
    array->allocatePart(device, rowMajor, part, OwnStream);
  // Only then may the caller's streams use the memory.
  device.wait();
  array->publish();
  return array;
}

static void checkBooleans(const void *data, int64_t count) {
  const auto *bytes = static_cast<const uint8_t *>(data);
  for (int64_t i = 0; i < count; ++i) {
    if (bytes[i] > 1)
      fail(INGOT_ERROR_DATA, "element ", i, " of a bool array is ", bytes[i],
           ", not 0 or 1");
  }
}

static void uploadPart(Device &device, const ingot_layout &host, void *target) {
  int64_t bytes = getPackedBytes(host);
  if (bytes == 0)
    return;
  const void *source = host.data;
  std::vector<char> packed;
  if (!isRowMajor(host)) {
    packed.resize(bytes);
    pack(host, packed.data());
    source = packed.data();
  }
  if (host.dtype == INGOT_BOOL)
    checkBooleans(source, bytes);
  device.copyFromHost(target, source, bytes);
}

Ref<Array> Array::upload(Device &device, const ingot_layout &host) {
  ingot_layout source = checkLayout(host);
  for (int part = 0; part < getPartCount(source); ++part) {
    if (cuda::locate(getPartAddress(source, part)).isOnlyOnGpu())
      fail(INGOT_ERROR_DATA, "cannot upload ", getPartName(source, part),
           " that are already in GPU memory; make a view of them");
  }
  bool isDense = source.format == INGOT_DENSE;
  if (!isDense)
    checkCanonical(device, source);

  Ref<Array> array = allocate(
      device,
      isDense ? makeRowMajor(source.dtype, source.rank, source.shape) : source);
  for (int part = 0; part < getPartCount(source); ++part)
    uploadPart(device, getPart(source, part),
               getPartAddress(array->layout, part));
  return array;
}

Ref<Array> Array::view(const ingot_layout &layout) {
  auto array = Ref<Array>::make();
  array->layout = checkLayout(layout);
  array->layout.is_read_only = layout.is_read_only;
  array->measure();
  for (int part = 0; part < getPartCount(layout); ++part) {
    ingot_dtype dtype = getPart(array->layout, part).dtype;
    if (array->ranges[part].begin % ingot_dtype_size(dtype) != 0)
      fail(INGOT_ERROR_DATA, "the pointer to the array's ",
           getPartName(layout, part), " is not aligned to the ",
           ingot_dtype_size(dtype), " bytes that ", ingot_dtype_name(dtype),
           " needs");
  }
  array->publish();
  return array;
}

Ref<Array> Array::viewOn(Device &device, const ingot_layout &layout) {
  Ref<Array> array = view(layout);
  array->user = Ref(device);
  array->checkedFor = &device;
  return array;
}

Ref<Array> Array::viewRows(Ref<Array> whole, int64_t first, int64_t count) {
  ingot_layout layout = whole->getLayout();
  layout.shape[0] = count;
  layout.major = static_cast<char *>(layout.major) +
                 first * ingot_dtype_size(layout.major_dtype);
  Ref<Array> rows = viewOn(*whole->owner, layout);
  rows->whole = std::move(whole);
  return rows;
}

/// A copy of a dense array's whole range in host memory. `dense` is pointed at
/// the copy.
static std::vector<char> stageOnHost(Device &device, ingot_layout &dense,
                                     Stream stream) {
  ByteRange range = ByteRange::of(dense);
  std::vector<char> staged(range.size());
  if (!range.empty()) {
    device.copyToHost(staged.data(), toPointer(range.begin), range.size(),
                      stream);
    dense.data =
        staged.data() + (reinterpret_cast<uintptr_t>(dense.data) - range.begin);
  }
  return staged;
}

static void checkCanonicalOn(Device &device, ingot_layout sparse,
                             Stream stream) {
  if (device.getKind() != DeviceKind::Cuda) {
    checkCanonical(device, sparse);
    return;
  }
  if (device.isCapturing(stream))
    fail(INGOT_ERROR_USAGE,
         "a sparse view's first call reads its indices, which cannot be done "
         "during graph capture; make one call before capturing");
  std::array<std::vector<char>, MaxParts> staged;
  for (int part = 1; part < MaxParts; ++part) {
    ingot_layout indices = getPart(sparse, part);
    staged[part] = stageOnHost(device, indices, stream);
    getPartAddress(sparse, part) = indices.data;
  }
  checkCanonical(device, sparse);
}

void Array::checkView(Device &device, Stream stream) {
  if (user && user->getName() == device.getName())
    return;
  for (ByteRange range : ranges) {
    if (range.empty())
      continue;
    device.checkReachable(toPointer(range.begin));
    device.checkReachable(toPointer(range.end - 1));
  }
  if (!user && layout.format != INGOT_DENSE)
    checkCanonicalOn(device, layout, stream);
}

void Array::admit(Device &device, Stream stream) {
  std::scoped_lock lock(userMutex);
  if (!owner)
    checkView(device, stream);
  else if (owner->getName() != device.getName())
    fail(INGOT_ERROR_DATA, "the array is on ", owner->getName(),
         ", but the kernel runs on ", device.getName());
  checkedFor = &device;
  user = Ref(device);
}

void Array::prepareFor(Device &device, Stream stream) {
  bool isOwner = owner && &*owner == &device;
  if (!isOwner && checkedFor != &device)
    admit(device, stream);
  // The promise of an earlier release does not cover this use.
  if (homeStream != OwnStream)
    homeStream = OwnStream;
  if ((!isOwner || stream != OwnStream) && !isUsedElsewhere)
    isUsedElsewhere = true;
}

Ref<Device> Array::findUser() const {
  std::scoped_lock lock(userMutex);
  return user ? Ref(*user) : Ref<Device>();
}

/// Also raises a fault that a device which used the array has found.
void Array::waitForCalls() const {
  if (Ref<Device> other = findUser())
    other->getFaults().waitForAllAndRaise();
  if (owner && isUsedElsewhere)
    owner->getFaults().waitForAllAndRaise();
  else if (owner)
    owner->getFaults().raise(OwnStream);
}

Ref<Device> Array::findDevice() const {
  if (owner)
    return Ref(*owner);
  if (Ref<Device> other = findUser())
    return other;
  std::optional<int> gpu =
      cuda::locate(toPointer(std::max(ranges[0].begin, ranges[1].begin))).gpu;
  Ref<Device> device = Device::open(gpu ? concat("cuda:", *gpu) : "cpu");
  // No call has used the view, but its memory may be being written.
  device->waitForAllStreams();
  return device;
}

void Array::download(void *host, size_t bytes, int part) const {
  if (!hasStorage())
    fail(INGOT_ERROR_USAGE,
         "cannot download an empty handle that no call has filled");
  ingot_layout dense = getPart(layout, part);
  int64_t size = getPackedBytes(dense);
  if (bytes != static_cast<size_t>(size))
    fail(INGOT_ERROR_DATA, "cannot download an array of ", size, " bytes into ",
         bytes, " bytes");
  if (size != 0)
    requireNonNull(host, "host");
  waitForCalls();
  if (size == 0)
    return;

  Ref<Device> device = findDevice();
  if (device->getKind() != DeviceKind::Cuda) {
    pack(dense, host);
    return;
  }
  if (isRowMajor(dense)) {
    device->copyToHost(host, dense.data, size, OwnStream);
    return;
  }
  std::vector<char> staged = stageOnHost(*device, dense, OwnStream);
  pack(dense, host);
}

void Array::downloadIndices(int64_t *host, size_t count, int part) const {
  if (!hasStorage() || layout.format == INGOT_DENSE)
    fail(INGOT_ERROR_USAGE, "only a sparse matrix has indices to download");
  ingot_layout indices = getPart(layout, part);
  if (std::cmp_not_equal(count, indices.shape[0]))
    fail(INGOT_ERROR_DATA, "cannot download ", indices.shape[0], " ",
         getPartName(layout, part), " into room for ", count);
  if (indices.dtype == INGOT_I64)
    return download(host, count * sizeof(int64_t), part);
  std::vector<int32_t> narrow(count);
  download(narrow.data(), count * sizeof(int32_t), part);
  std::ranges::copy(narrow, host);
}

} // namespace ingot::rt
