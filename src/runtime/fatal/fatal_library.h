#pragma once

// How a library ends a process on purpose: which of the frames are its own, why it died, and what it said.
// Each library is one file in libraries/.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "code/constant_texts.h"
#include "model/mechanism.h"
#include "runtime/fatal/text_search.h"
#include "runtime/libc/libc.h"
#include "signature/death_messages.h"

namespace inquest {

/// A thread that is ending its process, inside one library's fatal functions.
struct DyingThread {
  ProcessImage& image;
  Libc& libc;
  const Thread& thread;
  const RawStack& stack;
  const std::vector<Frame>& frames;
  /// The outermost of the library's frames, as an index into `frames`.
  std::size_t outermost;
  TextSearch search;

  /// The index of the outermost frame, up to that one, whose bare name matches the pattern.
  std::optional<std::size_t> find(std::string_view pattern) const;
  /// The constants that the code outside the library passed to it.
  CallTexts texts_passed() const;
};

struct Death {
  std::string_view mechanism;
  std::string message;
  /// Completes "The process ended because ...". It may be left empty for a failed check.
  std::string reason;
  /// False if the stack says nothing of where the bug is, as when a managed heap is full.
  bool has_site = true;
  std::optional<Address> fault_address;
};

struct FatalLibrary {
  /// For a sentence: "glog".
  std::string_view name;
  /// Patterns for the bare names of the functions that it dies through.
  std::vector<std::string_view> functions;
  Death (*read)(DyingThread& dying);
  /// The functions also serve for warnings, so they count only if no code of the program's runs inside them.
  bool may_return = false;
};

struct LibraryDeath : Death {
  std::string_view library;
  /// As `DyingThread::outermost`.
  std::size_t outermost = 0;
};

class RuntimeFrames;

struct FatalFrame {
  const FatalLibrary* library = nullptr;
  /// As `DyingThread::outermost`.
  std::size_t outermost = 0;
};

/// The library that is nearest to the program's own code on this stack, if one is dying there.
std::optional<FatalFrame> find_fatal_library(const std::vector<Frame>& frames, const RuntimeFrames& runtime);

/// The same, with what the process's memory says of why.
std::optional<LibraryDeath> find_library_death(ProcessImage& image, Libc& libc, const Thread& thread,
                                               const RawStack& stack, const std::vector<Frame>& frames,
                                               const RuntimeFrames& runtime);

/// The text of a fatal line in the format that glog and Abseil share: "F0301 10:00:00.000000 77 a.cc:12] text".
std::string find_fatal_log_line(TextSearch& search);

namespace fatal_libraries {
extern const FatalLibrary abseil, cpython, cxx_assertions, folly, fortify, glib, glib_log, glog, go, jvm, node, rust,
    sanitizers;
}

}  // namespace inquest
