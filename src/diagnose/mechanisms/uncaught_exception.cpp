#include "base/text.h"
#include "diagnose/cxx_exceptions.h"
#include "diagnose/rules.h"
#include "model/function_name.h"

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

}  // namespace

std::optional<Diagnosis> rules::uncaught_exception(const Crash& crash) {
  if (!crash.aborted() || !crash.abort_message.empty() || !runtime_gave_up(crash)) return std::nullopt;
  const auto state = read_thread_exceptions(crash.image, crash.fault.registers);
  if (state && !state->caught) return std::nullopt;

  // The thrower is the first of the program's frames above the runtime's last.
  std::vector<Frame> above = crash.frames;
  for (std::size_t i = 0; i < crash.frames.size(); ++i) {
    if (bare_name(crash.frames[i].function) == "std::terminate")
      above.assign(crash.frames.begin() + static_cast<std::ptrdiff_t>(i), crash.frames.end());
  }
  const Frame* thrower = crash.runtime.innermost_own(above);
  Diagnosis diagnosis{.mechanism = mechanisms::uncaught_exception,
                      .evidence = {"The C++ runtime called std::terminate while it was delivering an exception."},
                      .site = thrower != nullptr ? bare_label(*thrower) : ""};
  diagnosis.summary = fmt::format("An exception that came through {} was not caught.", diagnosis.site);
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
