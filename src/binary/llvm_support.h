#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/ErrorHandling.h>

#include <mutex>

#include "base/bytes.h"

namespace inquest {

/// Throws an llvm::Error as an inquest Error.
inline void check(llvm::Error error) {
  if (error) fail("it is damaged: {}", llvm::toString(std::move(error)));
}

/// LLVM's readers end the process on some kinds of damage. This makes them throw instead.
inline void throw_on_fatal_errors() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { fail("it is damaged: {}", reason); });
  });
}

template <typename T>
T checked(llvm::Expected<T> value) {
  check(value.takeError());
  return std::forward<T>(*value);
}

}  // namespace inquest
