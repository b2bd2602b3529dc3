#pragma once

#include <string>
#include <vector>

#include "code/constant_texts.h"
#include "diagnose/crash.h"

namespace inquest {

/// What is known of a deliberate death before its helpers are looked for.
struct DeathFacts {
  /// What a library printed, if one did.
  std::string message;
  /// A library's check failed in the innermost of the program's frames.
  bool is_library_check = false;
  bool is_exception = false;
  /// Memory ran out, so functions that only allocate for their callers are helpers too.
  bool is_allocation = false;
};

struct Helper {
  /// An index into the crash's frames.
  std::size_t frame = 0;
  /// Why it is taken for a helper, as a clause.
  std::string reason;
  /// The function that the caller called, which may have reached the frame's own by a tail call.
  std::string name;
  bool allocates = false;
};

struct Blame {
  /// The index of the frame in which the failure was found; nothing if the program has no frame.
  std::optional<std::size_t> frame;
  /// Innermost first.
  std::vector<Helper> helpers;
};

/// Passes over the runtime's frames from `first` on, and then over the program's own die(), check() and xmalloc(),
/// which are recognised by their code and their callers.
Blame find_blame(const Crash& crash, std::size_t first, const DeathFacts& facts);

/// The constants of the call that a machine frame is in.
CallTexts texts_passed_by(const Crash& crash, std::size_t machine_frame);

}  // namespace inquest
