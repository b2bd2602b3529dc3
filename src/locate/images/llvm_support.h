#pragma once

#include <llvm/Support/Error.h>

#include "base/bytes.h"

namespace inquest {

/// Turns LLVM's failures into ours.
inline void check(llvm::Error error) {
  if (error) fail("it is damaged: {}", llvm::toString(std::move(error)));
}

template <typename T>
T checked(llvm::Expected<T> value) {
  check(value.takeError());
  return std::forward<T>(*value);
}

}  // namespace inquest
