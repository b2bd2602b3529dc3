#pragma once

#include <optional>
#include <string>

#include "unwind/unwinder.h"

namespace inquest {

/// A C++ exception, as libstdc++ lays it out.
struct CxxException {
  std::string type;
  Address object = 0;
  Address type_info = 0;
  /// What the search for a handler found: the code to resume at, and the number of the catch clause.
  Address landing_pad = 0;
  std::int32_t selector = 0;
};

/// Nothing unless `unwind_header` points at the _Unwind_Exception of a C++ exception.
std::optional<CxxException> read_exception(ProcessImage& image, Address unwind_header);

/// What its what() would return; empty if it is no std::exception, or if what() does more than fetch a pointer.
std::string exception_text(ProcessImage& image, const CxxException& exception);

struct ThreadExceptions {
  /// The one being handled. std::terminate counts as a handler.
  std::optional<CxxException> caught;
  /// How many have been thrown and not yet caught.
  std::uint32_t in_flight = 0;
};

/// Reads the runtime's thread-local record, which is found on x86-64 only.
std::optional<ThreadExceptions> read_thread_exceptions(ProcessImage& image, const Registers& registers);

/// The exception being handled, from the pointers to it that the runtime's frames at the top of `stack` still hold.
std::optional<CxxException> find_held_exception(ProcessImage& image, const RawStack& stack);

}  // namespace inquest
