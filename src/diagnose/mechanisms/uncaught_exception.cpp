#include <algorithm>

#include "base/text.h"
#include "diagnose/cxx_exceptions.h"
#include "diagnose/rules.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// The program may also call std::terminate itself while it happens to be handling an exception.
bool runtime_gave_up(const Crash& crash) {
  for (std::size_t i = 0; i < crash.frames.size(); ++i) {
    const std::string name = bare_name(crash.frames[i].function);
    if (name == "__cxa_throw" || name == "__cxa_rethrow" || name == "std::rethrow_exception" ||
        name == "__gxx_personality_v0" || name == "__clang_call_terminate" || name == "__cxa_call_terminate") {
      return true;
    }
    // A terminate handler of the program's own lies under these, so the search passes over it.
    if (name == "std::terminate" && (i + 1 == crash.frames.size() || !crash.runtime.matches(crash.frames[i + 1])))
      break;
  }
  return false;
}

/// The first of the program's frames above the outermost std::terminate.
Frame find_thrower(const Crash& crash) {
  const auto terminate = std::find_if(crash.frames.rbegin(), crash.frames.rend(),
                                      [](const Frame& frame) { return bare_name(frame.function) == "std::terminate"; });
  const std::vector<Frame> above(terminate == crash.frames.rend() ? crash.frames.begin() : terminate.base() - 1,
                                 crash.frames.end());
  const Frame* thrower = crash.runtime.innermost_own(above);
  return thrower != nullptr ? *thrower : above.front();
}

}  // namespace

std::optional<Diagnosis> rules::uncaught_exception(const Crash& crash) {
  if (!crash.aborted() || !crash.abort_message.empty() || !runtime_gave_up(crash)) return std::nullopt;
  const auto state = read_thread_exceptions(crash.image, crash.fault.registers);
  if (state && !state->caught) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::uncaught_exception,
                      .evidence = {"The C++ runtime called std::terminate while it was delivering an exception."},
                      .site_frames = {find_thrower(crash)}};
  diagnosis.summary =
      fmt::format("An exception that came through {} was not caught.", bare_label(diagnosis.site_frames.front()));
  const auto caught = state ? state->caught : find_held_exception(crash.image, crash.fault.stack);
  if (!caught) {
    diagnosis.confidence = Confidence::medium;
    diagnosis.evidence.emplace_back("The exception itself could not be read.");
    return diagnosis;
  }
  const CxxException& exception = *caught;
  const std::string text = exception_text(crash.image, exception);
  diagnosis.message = text.empty() ? exception.type : exception.type + ": " + text;
  diagnosis.evidence.push_back(
      fmt::format("The thread's current exception is the {} at {}.", exception.type, hex(exception.object)));
  return diagnosis;
}

}  // namespace inquest
