// Py_FatalError and its kin, in CPython's Python/pylifecycle.c and Objects/object.c. They print their arguments to
// stderr.

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  Death death{dying.find("_PyObject_AssertFailed") ? mechanisms::assertion : mechanisms::abort};
  if (death.mechanism == mechanisms::abort) death.reason = "the interpreter reported a fatal error";
  // The Py_FatalError macro passes the name of its caller first.
  std::vector<std::string> passed = dying.texts_passed().arguments;
  std::erase_if(passed, is_source_path);
  if (passed.empty()) {
    // The text is not a constant, or the call came through ctypes.
    const std::size_t frame = machine_frame_index(dying.frames, dying.outermost);
    for (std::string& text : dying.search.terminated_texts(frame, frame + 2)) {
      if (passed.empty() && contains(text, " ") && !contains(text, "\n")) passed.push_back(std::move(text));
    }
  }
  if (!passed.empty() && literal_parts(passed.back()).size() > 1) {
    if (std::string formatted = dying.search.find_formatted(passed.back()); !formatted.empty())
      passed.back() = std::move(formatted);
  }
  if (!passed.empty()) death.message = "Fatal Python error: " + join(passed, ": ");
  return death;
}

}  // namespace

const FatalLibrary fatal_libraries::cpython = {
    "CPython",
    {"Py_FatalError", "_Py_FatalError*", "_Py_FatalRefcountError*", "_PyObject_AssertFailed", "Py_ExitStatusException"},
    read};

}  // namespace inquest
