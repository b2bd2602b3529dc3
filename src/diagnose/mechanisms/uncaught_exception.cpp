#include <algorithm>

#include "base/text.h"
#include "diagnose/rules.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// Whether the C++ runtime called std::terminate. The program may also call it, even while handling an exception.
bool runtime_called_terminate(const Crash& crash) {
  for (std::size_t i = 0; i < crash.frames.size(); ++i) {
    const std::string name = bare_name(crash.frames[i].function);
    if (crash.runtimes.cxx->delivers_exceptions(name)) return true;
    // The search goes on past the program's own frames, which may be a terminate handler's. It ends only where the
    // program itself called std::terminate.
    if (is_fatal_function(FatalCause::terminate, name) &&
        (i + 1 == crash.frames.size() || !crash.runtime_frames.matches(crash.frames[i + 1])))
      break;
  }
  return false;
}

/// The first of the program's frames above the outermost std::terminate.
Frame find_thrower(const Crash& crash) {
  const auto terminate = std::find_if(crash.frames.rbegin(), crash.frames.rend(), [](const Frame& frame) {
    return is_fatal_function(FatalCause::terminate, bare_name(frame.function));
  });
  const std::vector<Frame> above(terminate == crash.frames.rend() ? crash.frames.begin() : terminate.base() - 1,
                                 crash.frames.end());
  const Frame* thrower = crash.runtime_frames.innermost_own(above);
  return thrower != nullptr ? *thrower : above.front();
}

}  // namespace

std::optional<Diagnosis> rules::uncaught_exception(const Crash& crash) {
  if (!crash.aborted() || !crash.abort_message.empty() || !runtime_called_terminate(crash)) return std::nullopt;
  CxxAbi& cxx = *crash.runtimes.cxx;
  const auto state = cxx.thread_exceptions(crash.fault.registers);
  if (state && !state->caught) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::uncaught_exception,
                      .evidence = {"The C++ runtime called std::terminate while it was delivering an exception."},
                      .site_frames = {find_thrower(crash)}};
  diagnosis.summary =
      fmt::format("An exception that came through {} was not caught.", bare_label(diagnosis.site_frames.front()));
  const auto caught = state ? state->caught : cxx.exception_held_by(crash.fault.stack);
  if (!caught) {
    diagnosis.confidence = Confidence::medium;
    diagnosis.evidence.emplace_back("The exception itself could not be read.");
    return diagnosis;
  }
  const CxxException& exception = *caught;
  const std::string text = cxx.what(exception);
  diagnosis.message = text.empty() ? exception.type : exception.type + ": " + text;
  diagnosis.evidence.push_back(
      fmt::format("The thread's current exception is the {} at {}.", exception.type, hex(exception.object)));
  return diagnosis;
}

}  // namespace inquest
