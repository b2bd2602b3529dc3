#pragma once

#include "model/wait.h"
#include "runtime/waiting/parked_thread.h"

namespace inquest {

/// A kind of wait that the functions on a stack show.
struct LibraryWait {
  Wait::Kind kind = Wait::Kind::condition;
  std::string_view label;
  /// It is not one of the C library's locks, however its memory may look.
  bool is_foreign = false;
  /// The machine frame that called the library, and the function that it called.
  std::size_t caller = 0;
  std::string entry;
  /// The machine frame of the lock's own method. Abseil's and TBB's waiters each sleep on a word of their own, so
  /// only its argument shows the lock.
  std::optional<std::size_t> method;
};

/// Nothing if no function that is known to wait is above the program's own frames.
std::optional<LibraryWait> library_wait_of(ProcessImage& image, const ParkedThread& thread);

/// Whether two of the C library's functions take the same one of its internal locks.
bool share_a_lock(std::string_view function, std::string_view other);

}  // namespace inquest
