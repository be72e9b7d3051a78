// Ingot's C++ API: a thin owning layer over ingot/ingot.h. Needs C++20.
//
//   ingot::Device gpu("cuda");
//   ingot::Kernel scale =
//       ingot::compile("kernel scale(x, a, out y) { y = a * x }",
//       gpu)["scale"];
//   ingot::Array x = gpu.upload(std::vector<float>{1, 2, 3}), y;
//   scale(x, 2, y);
//   std::vector<float> result = y.to_vector<float>();
//
// Copies of a Device, Array, Sparse, Program or Kernel share one object, and
// keep alive what it depends on. `get()` lends the C handle. Every failure
// throws ingot::Error.

#ifndef INGOT_INGOT_HPP
#define INGOT_INGOT_HPP

#include "ingot/ingot.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <concepts>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

// The public API is spelled like the standard library.
// NOLINTBEGIN(readability-identifier-naming)
namespace ingot {

/// `what()` has the diagnostics, or the cause.
class Error : public std::runtime_error {
public:
  Error(ingot_error_kind kind, const std::string &message)
      : std::runtime_error(message), kind_(kind) {}

  ingot_error_kind kind() const noexcept { return kind_; }

private:
  ingot_error_kind kind_;
};

/// The element type that `T` stores. Specialise it for your own 16-bit floats:
///
///   template <> inline constexpr auto ingot::dtype_of<__half> = INGOT_F16;
template <typename T> inline constexpr auto dtype_of = nullptr;
template <> inline constexpr auto dtype_of<bool> = INGOT_BOOL;
template <> inline constexpr auto dtype_of<uint8_t> = INGOT_U8;
template <> inline constexpr auto dtype_of<int> = INGOT_I32;
template <> inline constexpr auto dtype_of<long> = INGOT_I64;
template <> inline constexpr auto dtype_of<long long> = INGOT_I64;
template <> inline constexpr auto dtype_of<float> = INGOT_F32;
template <> inline constexpr auto dtype_of<double> = INGOT_F64;

namespace detail {

template <typename T>
concept Element =
    std::convertible_to<decltype(dtype_of<std::remove_cv_t<T>>), ingot_dtype>;

template <typename T>
concept Index = Element<T> && std::signed_integral<T>;

template <typename R>
concept Elements =
    std::ranges::contiguous_range<R> && Element<std::ranges::range_value_t<R>>;

template <typename R>
concept Indices = Elements<R> && Index<std::ranges::range_value_t<R>>;

inline void check(ingot_error *error) {
  if (!error)
    return;
  std::unique_ptr<ingot_error, void (*)(ingot_error *)> owned(
      error, ingot_error_release);
  throw Error(ingot_error_get_kind(error), ingot_error_message(error));
}

template <std::integral T> int64_t to_i64(T value) {
  if (std::cmp_greater(+value, INT64_MAX))
    throw Error(INGOT_ERROR_DATA,
                std::to_string(value) + " does not fit in i64");
  return static_cast<int64_t>(value);
}

/// Owns one reference to an object of the C API.
template <typename T, void (*Retain)(T *), void (*Release)(T *)> class Handle {
public:
  /// Calls `create(arguments..., &pointer)`.
  template <typename Create, typename... Arguments>
  static Handle make(Create create, Arguments... arguments) {
    Handle handle;
    check(create(arguments..., &handle.pointer_));
    return handle;
  }

  Handle(const Handle &other) : pointer_(other.pointer_) { Retain(pointer_); }
  Handle(Handle &&other) noexcept
      : pointer_(std::exchange(other.pointer_, nullptr)) {}
  Handle &operator=(Handle other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Handle() { Release(pointer_); }

  T *get() const noexcept { return pointer_; }

private:
  Handle() = default;
  T *pointer_ = nullptr;
};

using DeviceHandle =
    Handle<ingot_device, ingot_device_retain, ingot_device_release>;
using ArrayHandle =
    Handle<ingot_array, ingot_array_retain, ingot_array_release>;
using ProgramHandle =
    Handle<ingot_program, ingot_program_retain, ingot_program_release>;
using KernelHandle =
    Handle<ingot_kernel, ingot_kernel_retain, ingot_kernel_release>;

/// A shape or strides: `{rows, cols}` of any integer types, or a range.
class Extents {
public:
  template <std::integral... T> Extents(T... list) : values{to_i64(list)...} {}

  template <std::ranges::input_range R>
    requires std::integral<std::ranges::range_value_t<R>>
  Extents(const R &range) {
    for (auto value : range)
      values.push_back(to_i64(value));
  }

  std::vector<int64_t> values;
};

/// A layout with a shape and values, and no strides or indices yet.
template <Element T>
ingot_layout make_layout(ingot_format format, const Extents &shape, T *data) {
  using Stored = std::remove_cv_t<T>;
  if (shape.values.size() > INGOT_MAX_RANK)
    throw Error(INGOT_ERROR_DATA, "an array's rank must be at most " +
                                      std::to_string(INGOT_MAX_RANK));
  ingot_layout layout = {};
  layout.format = format;
  layout.dtype = dtype_of<Stored>;
  layout.rank = static_cast<int32_t>(shape.values.size());
  std::ranges::copy(shape.values, layout.shape);
  layout.data = const_cast<Stored *>(data);
  layout.is_read_only = std::is_const_v<T>;
  return layout;
}

template <Element T> ingot_layout row_major(const Extents &shape, T *data) {
  ingot_layout layout = make_layout(INGOT_DENSE, shape, data);
  // Unsigned, so that a shape which the library will refuse is harmless here.
  uint64_t stride = 1;
  for (int32_t axis = layout.rank - 1; axis >= 0; --axis) {
    layout.strides[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<uint64_t>(layout.shape[axis]);
  }
  return layout;
}

template <Index Major, Index Minor, Element T>
ingot_layout sparse(ingot_format format, const Extents &shape, int64_t entries,
                    const Major *major, const Minor *minor, T *values) {
  ingot_layout layout = make_layout(format, shape, values);
  layout.entries = entries;
  layout.major = const_cast<Major *>(major);
  layout.minor = const_cast<Minor *>(minor);
  layout.major_dtype = dtype_of<Major>;
  layout.minor_dtype = dtype_of<Minor>;
  return layout;
}

/// The number of elements of a dense array, or of entries of a sparse one.
inline uint64_t count_values(const ingot_layout &layout) {
  if (layout.format != INGOT_DENSE)
    return static_cast<uint64_t>(layout.entries);
  uint64_t count = 1;
  for (int32_t axis = 0; axis < layout.rank; ++axis)
    count *= static_cast<uint64_t>(layout.shape[axis]);
  return count;
}

/// Leaves a negative extent for the library to report.
inline void check_length(const ingot_layout &layout, const char *what,
                         size_t length, uint64_t expected) {
  if (length != expected && std::ranges::min(layout.shape) >= 0)
    throw Error(INGOT_ERROR_DATA, "expected " + std::to_string(expected) + " " +
                                      what + ", but got " +
                                      std::to_string(length));
}

/// What Array and Sparse have in common.
class Storage {
public:
  explicit Storage(ArrayHandle handle) : handle_(std::move(handle)) {}

  ingot_array *get() const noexcept { return handle_.get(); }

  /// Addresses, strides and index types.
  const ingot_layout &layout() const {
    if (const ingot_layout *found = ingot_array_layout(get()))
      return *found;
    throw Error(INGOT_ERROR_USAGE,
                "the array is an empty handle that no call has filled");
  }

  /// False until a call fills an empty handle.
  bool has_storage() const noexcept {
    return ingot_array_layout(get()) != nullptr;
  }

  ingot_dtype dtype() const { return layout().dtype; }
  std::span<const int64_t> shape() const {
    return {layout().shape, static_cast<size_t>(layout().rank)};
  }

  /// Waits for the calls that use the array, and returns its elements in
  /// row-major order, or a sparse array's values. `T` must be their type.
  template <Element T> std::vector<T> to_vector() const {
    if (dtype() != dtype_of<T>)
      throw Error(INGOT_ERROR_DATA, std::string("cannot read an array of ") +
                                        ingot_dtype_name(dtype()) + " as " +
                                        ingot_dtype_name(dtype_of<T>));
    // std::vector<bool> packs bits, so it is filled from bytes.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    std::vector<Stored> values(count_values(layout()));
    check(ingot_array_download(get(), values.data(),
                               values.size() * sizeof(Stored)));
    if constexpr (std::is_same_v<T, bool>)
      return std::vector<bool>(values.begin(), values.end());
    else
      return values;
  }

private:
  ArrayHandle handle_;
};

template <typename T> struct Named {
  const char *name;
  T value;
};

/// The result borrows from `value`.
template <typename T> ingot_argument to_argument(const T &value) {
  ingot_argument argument = {};
  ingot_value &result = argument.value;
  if constexpr (std::derived_from<T, Storage>) {
    result.kind = INGOT_VALUE_ARRAY;
    result.as.array = value.get();
  } else if constexpr (std::integral<T>) {
    result.kind = std::is_same_v<T, bool> ? INGOT_VALUE_BOOL : INGOT_VALUE_INT;
    result.as.integer = to_i64(value);
  } else if constexpr (std::floating_point<T>) {
    result.kind = INGOT_VALUE_FLOAT;
    result.as.real = static_cast<double>(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    result.kind = INGOT_VALUE_STRING;
    result.as.string = value.c_str();
  } else {
    static_assert(std::convertible_to<const T &, const char *>,
                  "a kernel's argument is an ingot::Array, an ingot::Sparse, a "
                  "number, a string or an ingot::arg");
    result.kind = INGOT_VALUE_STRING;
    result.as.string = value;
  }
  return argument;
}

template <typename T> ingot_argument to_argument(const Named<T> &named) {
  return {named.name, to_argument(named.value).value};
}

/// A string_view has no final NUL, so it is copied.
template <typename T> decltype(auto) terminated(const T &value) {
  if constexpr (std::is_same_v<T, std::string_view>)
    return std::string(value);
  else
    return (value);
}

/// What `Kernel::each` takes one element of for each set.
template <typename T>
concept PerSet = std::ranges::random_access_range<const T> &&
                 std::ranges::sized_range<const T> &&
                 !std::convertible_to<const T &, std::string_view>;

/// Keeps `sets` the length that all ranges among the arguments have.
template <typename T>
void count_sets(const T &value, std::optional<size_t> &sets) {
  if constexpr (PerSet<T>) {
    size_t size = std::ranges::size(value);
    if (sets && *sets != size)
      throw Error(INGOT_ERROR_USAGE, "the ranges given to 'each' have " +
                                         std::to_string(*sets) + " and " +
                                         std::to_string(size) + " elements");
    sets = size;
  }
}

template <typename T>
void count_sets(const Named<T> &named, std::optional<size_t> &sets) {
  count_sets(named.value, sets);
}

/// The result borrows from `value`.
template <typename T> ingot_argument pick(const T &value, size_t set) {
  if constexpr (PerSet<T>) {
    using Reference = std::ranges::range_reference_t<const T>;
    static_assert(std::is_lvalue_reference_v<Reference> ||
                      std::is_arithmetic_v<Reference>,
                  "a range of arrays or strings must hold its elements");
    return to_argument(std::ranges::begin(value)[set]);
  } else {
    return to_argument(value);
  }
}

template <typename T> ingot_argument pick(const Named<T> &named, size_t set) {
  return {named.name, pick(named.value, set).value};
}

} // namespace detail

/// A dense array.
class Array : public detail::Storage {
public:
  using Storage::Storage;

  /// A handle without storage. Passed as an `out` argument, it is filled.
  Array() : Storage(detail::ArrayHandle::make(ingot_array_empty)) {}
};

/// A CSR, CSC or COO matrix. Its indices must be in range, sorted and unique.
class Sparse : public detail::Storage {
public:
  using Storage::Storage;

  /// A handle without storage. Passed as an `out` argument, it is filled.
  Sparse() : Storage(detail::ArrayHandle::make(ingot_array_empty)) {}

  ingot_format format() const { return layout().format; }
  int64_t entries() const { return layout().entries; }

  /// Like `to_vector`, for the offsets of CSR or CSC, or the rows of COO.
  std::vector<int64_t> major_indices() const {
    int64_t count = format() == INGOT_COO
                        ? entries()
                        : shape()[format() == INGOT_CSC ? 1 : 0] + 1;
    std::vector<int64_t> indices(static_cast<size_t>(count));
    detail::check(ingot_array_download_indices(get(), indices.data(),
                                               indices.size(), nullptr, 0));
    return indices;
  }
  /// Likewise for the columns of CSR or COO, or the rows of CSC.
  std::vector<int64_t> minor_indices() const {
    std::vector<int64_t> indices(static_cast<size_t>(entries()));
    detail::check(ingot_array_download_indices(get(), nullptr, 0,
                                               indices.data(), indices.size()));
    return indices;
  }
};

/// Some consecutive rows of a sparse result, as CSR.
struct Panel {
  Sparse matrix;
  int64_t first_row;
  /// Those of the whole result.
  int64_t total_rows;
  int64_t total_entries;
};

class Device {
public:
  /// "cuda", "cuda:N", "cpu", "sim", or "auto" for a GPU if there is one.
  explicit Device(const std::string &name)
      : handle_(detail::DeviceHandle::make(ingot_device_open, name.c_str())) {}

  ingot_device *get() const noexcept { return handle_.get(); }
  std::string name() const { return ingot_device_name(get()); }
  std::string description() const { return ingot_device_description(get()); }

  /// Waits for the device's own stream, and throws a fault found on it.
  void wait() const { detail::check(ingot_device_wait(get())); }
  /// Likewise for your CUstream or cudaStream_t.
  void wait(void *stream) const {
    detail::check(ingot_device_wait_for(get(), stream));
  }
  /// Bounds the bytes that arrays and workspace hold at once.
  void set_memory_limit(uint64_t bytes) const {
    ingot_device_set_memory_limit(get(), bytes);
  }
  uint64_t counter(ingot_counter which) const {
    return ingot_device_counter(get(), which);
  }
  /// The progress and failures of solves so far. Waits for no kernel.
  ingot_tally tally() const {
    ingot_tally counts = {};
    detail::check(ingot_device_tally(get(), &counts));
    return counts;
  }

  /// A row-major array whose elements are unspecified.
  template <detail::Element T>
  Array allocate(const detail::Extents &shape) const {
    ingot_layout layout = detail::row_major<T>(shape, nullptr);
    return Array(detail::ArrayHandle::make(
        ingot_array_allocate, get(), layout.dtype, layout.rank, layout.shape));
  }

  /// Copies a vector, span or array whose elements are in row-major order.
  template <detail::Elements R>
  Array upload(const R &values, const detail::Extents &shape) const {
    ingot_layout layout = detail::row_major(shape, std::ranges::data(values));
    detail::check_length(layout, "values", std::ranges::size(values),
                         detail::count_values(layout));
    return Array(detail::ArrayHandle::make(ingot_array_upload, get(), &layout));
  }
  template <detail::Elements R> Array upload(const R &values) const {
    return upload(values, {std::ranges::size(values)});
  }

  template <detail::Indices O, detail::Indices I, detail::Elements V>
  Sparse upload_csr(const detail::Extents &shape, const O &offsets,
                    const I &columns, const V &values) const {
    return upload_sparse(INGOT_CSR, shape, offsets, columns, values);
  }
  template <detail::Indices O, detail::Indices I, detail::Elements V>
  Sparse upload_csc(const detail::Extents &shape, const O &offsets,
                    const I &rows, const V &values) const {
    return upload_sparse(INGOT_CSC, shape, offsets, rows, values);
  }
  template <detail::Indices R, detail::Indices C, detail::Elements V>
  Sparse upload_coo(const detail::Extents &shape, const R &rows,
                    const C &columns, const V &values) const {
    return upload_sparse(INGOT_COO, shape, rows, columns, values);
  }

  /// A copy of a view, of host or device memory, with its entries sorted and
  /// repeats summed.
  Sparse canonicalize(const Sparse &view) const {
    return Sparse(
        detail::ArrayHandle::make(ingot_array_canonicalize, get(), view.get()));
  }

private:
  template <typename Major, typename Minor, typename Values>
  Sparse upload_sparse(ingot_format format, const detail::Extents &shape,
                       const Major &major, const Minor &minor,
                       const Values &values) const {
    size_t entries = std::ranges::size(values);
    ingot_layout layout = detail::sparse(
        format, shape, detail::to_i64(entries), std::ranges::data(major),
        std::ranges::data(minor), std::ranges::data(values));
    auto lines = static_cast<uint64_t>(layout.shape[format == INGOT_CSC]);
    if (format == INGOT_COO)
      detail::check_length(layout, "rows", std::ranges::size(major), entries);
    else if (layout.rank == 2)
      detail::check_length(layout, "offsets", std::ranges::size(major),
                           lines + 1);
    detail::check_length(layout, "indices", std::ranges::size(minor), entries);
    return Sparse(
        detail::ArrayHandle::make(ingot_array_upload, get(), &layout));
  }

  detail::DeviceHandle handle_;
};

// Views wrap memory that you own, on the device that the kernel runs on. Keep
// it alive until the calls that use it have finished. A view of const memory
// is refused as an `out` or `inout` argument.

/// Row-major.
template <detail::Element T> Array view(T *data, const detail::Extents &shape) {
  ingot_layout layout = detail::row_major(shape, data);
  return Array(detail::ArrayHandle::make(ingot_array_view, &layout));
}

/// Strides count elements, and may be zero or negative.
template <detail::Element T>
Array view(T *data, const detail::Extents &shape,
           const detail::Extents &strides) {
  ingot_layout layout = detail::make_layout(INGOT_DENSE, shape, data);
  detail::check_length(layout, "strides", strides.values.size(),
                       shape.values.size());
  std::copy_n(strides.values.begin(),
              std::min(strides.values.size(), shape.values.size()),
              layout.strides);
  return Array(detail::ArrayHandle::make(ingot_array_view, &layout));
}

// A sparse view's indices are checked by its first call, and must not change
// after it. Its values may.

template <detail::Index O, detail::Index I, detail::Element T>
Sparse view_csr(const detail::Extents &shape, int64_t entries, const O *offsets,
                const I *columns, T *values) {
  ingot_layout layout =
      detail::sparse(INGOT_CSR, shape, entries, offsets, columns, values);
  return Sparse(detail::ArrayHandle::make(ingot_array_view, &layout));
}

template <detail::Index O, detail::Index I, detail::Element T>
Sparse view_csc(const detail::Extents &shape, int64_t entries, const O *offsets,
                const I *rows, T *values) {
  ingot_layout layout =
      detail::sparse(INGOT_CSC, shape, entries, offsets, rows, values);
  return Sparse(detail::ArrayHandle::make(ingot_array_view, &layout));
}

template <detail::Index R, detail::Index C, detail::Element T>
Sparse view_coo(const detail::Extents &shape, int64_t entries, const R *rows,
                const C *columns, T *values) {
  ingot_layout layout =
      detail::sparse(INGOT_COO, shape, entries, rows, columns, values);
  return Sparse(detail::ArrayHandle::make(ingot_array_view, &layout));
}

/// Passes a kernel's argument by name: `ingot::arg("lr", 0.01)`.
template <typename T> auto arg(const char *name, const T &value) {
  using Held = std::decay_t<decltype(detail::terminated(value))>;
  return detail::Named<Held>{name, detail::terminated(value)};
}

class Kernel {
public:
  explicit Kernel(detail::KernelHandle handle) : handle_(std::move(handle)) {}

  ingot_kernel *get() const noexcept { return handle_.get(); }

  /// Enqueues the kernel. Arguments are arrays, numbers, strings and, after
  /// those, `ingot::arg`s. A number is weak: `0.1f` and `0.1` differ only in
  /// value. Several threads may call at once.
  template <typename... T> void operator()(const T &...arguments) const {
    call(detail::terminated(arguments)...);
  }

  /// Has the effect of a call for each set of arguments, in as few launches as
  /// it can: `adam.each(ws, ms, vs, gs, step)`. A range, such as a vector,
  /// gives an element to each set, and any other argument is shared. No set may
  /// write memory that another uses.
  template <typename... T> void each(const T &...arguments) const {
    call_each(detail::terminated(arguments)...);
  }

  /// A call for arrays that do not fit the device. It gives the same bits, and
  /// waits for them. Each `out` argument is an empty Array, which is filled on
  /// the "cpu" device; other arrays may be there too.
  template <typename... T> void in_batches(const T &...arguments) const {
    call_in_batches(detail::terminated(arguments)...);
  }

  /// A call for a product of sparse matrices that does not fit the device. The
  /// one `out` parameter takes no argument: `receive` gets each of its Panels
  /// in turn, and may throw to end the call.
  template <std::invocable<const Panel &> Receive, typename... T>
    requires std::is_void_v<std::invoke_result_t<Receive &, const Panel &>>
  void in_panels(Receive &&receive, const T &...arguments) const {
    call_in_panels(receive, detail::terminated(arguments)...);
  }

  /// This kernel, enqueued on your CUstream or cudaStream_t in place of the
  /// device's own: `descend.on(stream)(U, G)`.
  [[nodiscard]] Kernel on(void *stream) const {
    Kernel kernel = *this;
    kernel.stream_ = stream;
    return kernel;
  }

  /// The bytes that `with_workspace` needs for a call with these arguments.
  template <typename... T> size_t workspace_size(const T &...arguments) const {
    return measure(detail::terminated(arguments)...);
  }

  /// This kernel, with your device memory as the workspace of its plain calls.
  [[nodiscard]] Kernel with_workspace(void *memory, size_t bytes) const {
    Kernel kernel = *this;
    kernel.workspace_ = {memory, bytes};
    return kernel;
  }

private:
  template <typename... T> void call(const T &...arguments) const {
    std::array<ingot_argument, sizeof...(T)> list = {
        detail::to_argument(arguments)...};
    detail::check(workspace_ ? ingot_kernel_call_with_workspace(
                                   get(), list.data(), list.size(), stream_,
                                   workspace_->first, workspace_->second)
                             : ingot_kernel_call(get(), list.data(),
                                                 list.size(), stream_));
  }

  template <typename... T> size_t measure(const T &...arguments) const {
    std::array<ingot_argument, sizeof...(T)> list = {
        detail::to_argument(arguments)...};
    size_t bytes = 0;
    detail::check(
        ingot_kernel_workspace_size(get(), list.data(), list.size(), &bytes));
    return bytes;
  }

  template <typename... T> void call_in_batches(const T &...arguments) const {
    std::array<ingot_argument, sizeof...(T)> list = {
        detail::to_argument(arguments)...};
    detail::check(
        ingot_kernel_call_in_batches(get(), list.data(), list.size()));
  }

  template <typename Receive, typename... T>
  void call_in_panels(Receive &receive, const T &...arguments) const {
    std::array<ingot_argument, sizeof...(T)> list = {
        detail::to_argument(arguments)...};
    // No exception may pass through the C API.
    std::exception_ptr thrown;
    auto forward = [&](const ingot_panel &panel) {
      try {
        auto retain = [&](ingot_array **matrix) -> ingot_error * {
          ingot_array_retain(*matrix = panel.matrix);
          return nullptr;
        };
        receive(Panel{Sparse(detail::ArrayHandle::make(retain)),
                      panel.first_row, panel.total_rows, panel.total_entries});
      } catch (...) {
        thrown = std::current_exception();
      }
      return thrown ? 1 : 0;
    };
    detail::check(ingot_kernel_call_in_panels(
        get(), list.data(), list.size(),
        [](void *context, const ingot_panel *panel) {
          return (*static_cast<decltype(forward) *>(context))(*panel);
        },
        &forward));
    if (thrown)
      std::rethrow_exception(thrown);
  }

  template <typename... T> void call_each(const T &...arguments) const {
    std::optional<size_t> counted;
    (detail::count_sets(arguments, counted), ...);
    size_t sets = counted.value_or(1);
    std::vector<ingot_argument> list;
    list.reserve(sets * sizeof...(T));
    for (size_t set = 0; set < sets; ++set)
      (list.push_back(detail::pick(arguments, set)), ...);
    detail::check(ingot_kernel_call_each(get(), list.data(), sizeof...(T), sets,
                                         stream_));
  }

  detail::KernelHandle handle_;
  void *stream_ = nullptr;
  std::optional<std::pair<void *, size_t>> workspace_;
};

/// A kernel that was compiled ahead of time. It needs only the runtime.
inline Kernel load(const ingot_object &object, const Device &device) {
  return Kernel(
      detail::KernelHandle::make(ingot_kernel_load, &object, device.get()));
}

class Program {
public:
  explicit Program(detail::ProgramHandle handle) : handle_(std::move(handle)) {}

  ingot_program *get() const noexcept { return handle_.get(); }

  Kernel operator[](const std::string &name) const {
    return Kernel(
        detail::KernelHandle::make(ingot_program_kernel, get(), name.c_str()));
  }

private:
  detail::ProgramHandle handle_;
};

/// Parses and checks `source`. Code is generated by a kernel's first call with
/// each set of argument types. `file_name` labels diagnostics. `flags` is a
/// bitwise or of `ingot_compile_flag` values.
inline Program compile(std::string_view source, const Device &device,
                       const std::string &file_name = {}, uint32_t flags = 0) {
  return Program(detail::ProgramHandle::make(
      ingot_compile_with_flags, source.empty() ? "" : source.data(),
      source.size(), file_name.empty() ? nullptr : file_name.c_str(),
      device.get(), flags));
}

/// Compiles a `.ing` or `.mlir` file.
inline Program compile_file(const std::filesystem::path &path,
                            const Device &device, uint32_t flags = 0) {
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(
      std::fopen(path.c_str(), "rb"),
      [](std::FILE *f) { return std::fclose(f); });
  std::string source;
  std::array<char, 4096> chunk;
  while (file && !std::feof(file.get()) && !std::ferror(file.get()))
    source.append(chunk.data(),
                  std::fread(chunk.data(), 1, chunk.size(), file.get()));
  if (!file || std::ferror(file.get())) {
    std::string reason = std::generic_category().message(errno);
    throw Error(INGOT_ERROR_DATA,
                "cannot read '" + path.string() + "': " + reason);
  }
  return compile(source, device, path.string(), flags);
}

} // namespace ingot
// NOLINTEND(readability-identifier-naming)

#endif // INGOT_INGOT_HPP
