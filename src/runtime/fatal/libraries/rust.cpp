// A Rust panic that aborts, and a failed allocation. The functions are in library/std/src/panicking.rs and alloc.rs.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// The panic hook has formatted the message into a String, or it is a constant; either way the payload is in the frame
/// of the function that called the hook.
std::string panic_message(DyingThread& dying) {
  const auto hook = dying.find("std::panicking::*panic_with_hook");
  if (!hook) return {};
  const std::size_t first = machine_frame_index(dying.frames, *hook) + 1;
  for (std::size_t frame = first; frame < first + 3; ++frame) {
    std::string longest;
    for (std::string& text : dying.search.counted_texts(frame, frame)) {
      if (!is_source_path(text) && text.size() > longest.size()) longest = std::move(text);
    }
    if (!longest.empty()) return longest;
  }
  return {};
}

Death read(DyingThread& dying) {
  if (dying.find("*::rust_oom*") || dying.find("alloc::alloc::handle_alloc_error*"))
    return {mechanisms::out_of_memory, "", "the allocator returned null"};
  return {mechanisms::panic, panic_message(dying)};
}

}  // namespace

const FatalLibrary fatal_libraries::rust = {
    "Rust",
    {"std::panicking::*panic_with_hook", "std::panicking::begin_panic*", "*rust_begin_unwind", "core::panicking::*",
     "std::alloc::rust_oom*", "alloc::alloc::handle_alloc_error*"},
    read};

}  // namespace inquest
