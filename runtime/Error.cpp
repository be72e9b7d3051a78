//===- Error.cpp - Failures, and how they cross the C API -----------------===//

#include "runtime/Error.h"

#include "runtime/Message.h"

#include <algorithm>
#include <new>

struct ingot_error {
  ingot_error_kind kind;
  const char *message;
};

namespace {

/// Reporting that the host has no memory left must not need any.
ingot_error hostOutOfMemory = {INGOT_ERROR_OUT_OF_MEMORY,
                               "the host is out of memory"};

ingot_error *makeError(ingot_error_kind kind, std::string_view message) {
  ingot_text text = ingot::rt::makeText(message);
  if (auto *error = new (std::nothrow) ingot_error{kind, text.data})
    return error;
  ingot_text_release(&text);
  return &hostOutOfMemory;
}

ingot_error *translateCurrentException() {
  try {
    throw;
  } catch (const ingot::rt::Error &error) {
    return makeError(error.getKind(), error.what());
  } catch (const std::bad_alloc &) {
    return &hostOutOfMemory;
  } catch (const std::exception &error) {
    return makeError(INGOT_ERROR_INTERNAL,
                     ingot::rt::concat("internal error: ", error.what()));
  } catch (...) {
    return makeError(INGOT_ERROR_INTERNAL, "internal error: unknown exception");
  }
}

} // namespace

namespace ingot::rt {

ingot_error *wrapCurrentException() noexcept {
  try {
    return translateCurrentException();
  } catch (...) {
    return &hostOutOfMemory;
  }
}

void requireNonNull(const void *pointer, const char *name) {
  if (!pointer)
    fail(INGOT_ERROR_USAGE, "'", name, "' must not be null");
}

ingot_text makeText(std::string_view bytes) {
  char *data = new char[bytes.size() + 1];
  *std::copy(bytes.begin(), bytes.end(), data) = '\0';
  return {data, bytes.size()};
}

} // namespace ingot::rt

ingot_error_kind ingot_error_get_kind(const ingot_error *error) {
  return error ? error->kind : INGOT_ERROR_USAGE;
}

const char *ingot_error_message(const ingot_error *error) {
  return error ? error->message : "";
}

void ingot_error_release(ingot_error *error) {
  if (!error || error == &hostOutOfMemory)
    return;
  delete[] error->message;
  delete error;
}

void ingot_text_release(ingot_text *text) {
  if (!text)
    return;
  delete[] text->data;
  *text = {};
}
