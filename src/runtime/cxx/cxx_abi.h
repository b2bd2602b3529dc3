#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/process.h"
#include "unwind/unwinder.h"

namespace inquest {

struct CxxException {
  std::string type;
  /// The thrown object, and its std::type_info.
  Address object = 0;
  Address type_info = 0;
  /// What the search for a handler found: the code to resume at, and the number of the catch clause.
  Address landing_pad = 0;
  std::int32_t selector = 0;
};

struct ThreadExceptions {
  /// The exception that is being handled. std::terminate counts as a handler.
  std::optional<CxxException> caught;
  /// How many have been thrown and not yet caught.
  std::uint32_t in_flight = 0;
};

/// The C++ exceptions of one process. Every answer is empty unless an implementation knows better.
class CxxAbi {
 public:
  virtual ~CxxAbi() = default;

  /// Returns nothing unless `unwind_header` points at the _Unwind_Exception of a C++ exception.
  virtual std::optional<CxxException> exception_at(Address /*unwind_header*/) { return std::nullopt; }

  /// Reads the runtime's own record for the thread with these registers.
  virtual std::optional<ThreadExceptions> thread_exceptions(const Registers& /*registers*/) { return std::nullopt; }

  /// For when that record cannot be found: the exception that the runtime's innermost frames still point at.
  virtual std::optional<CxxException> exception_held_by(const RawStack& /*stack*/) { return std::nullopt; }

  /// What `what()` would return; empty if the exception is not a std::exception, or `what()` has to compute its text.
  virtual std::string what(const CxxException& /*exception*/) { return {}; }

  /// The type and text of a C++ exception that the operating system reported as its own kind of exception.
  virtual std::string describe(const SystemException& /*exception*/) { return {}; }

  /// Whether this function calls std::terminate when an exception cannot be delivered.
  virtual bool delivers_exceptions(std::string_view /*function*/) const { return false; }
};

}  // namespace inquest
