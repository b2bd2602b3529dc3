#include <algorithm>

#include "base/text.h"
#include "diagnose/rules.h"
#include "diagnose/site/deliberate_death.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// The compiler catches what a coroutine throws, and calls its promise's unhandled_exception, which may be inlined.
bool is_coroutine_handler(const Frame& frame) {
  return bare_name(frame.function).ends_with("::unhandled_exception") || contains(frame.function, ".Frame*") ||
         contains(frame.function, ".resume");
}

/// Whether the C++ runtime called std::terminate. The program may also call it, even while handling an exception.
bool runtime_called_terminate(const Crash& crash) {
  for (std::size_t i = 0; i < crash.frames.size(); ++i) {
    const std::string name(public_name(bare_name(crash.frames[i].function)));
    if (crash.runtimes.cxx->delivers_exceptions(name)) return true;
    if (is_fatal_function(FatalCause::terminate, name) && i + 1 < crash.frames.size() &&
        is_coroutine_handler(crash.frames[i + 1]))
      return true;
    // The search goes on past the program's own frames, which may be a terminate handler's. It ends only where the
    // program itself called std::terminate.
    if (is_fatal_function(FatalCause::terminate, name) &&
        (i + 1 == crash.frames.size() || !crash.runtime_frames.matches(crash.frames[i + 1])))
      break;
  }
  return false;
}

/// The index of the outermost std::terminate.
std::size_t above_terminate(const Crash& crash) {
  const auto terminate = std::find_if(crash.frames.rbegin(), crash.frames.rend(), [](const Frame& frame) {
    return is_fatal_function(FatalCause::terminate, bare_name(frame.function));
  });
  return terminate == crash.frames.rend() ? 0 : crash.frames.rend() - terminate - 1;
}

}  // namespace

std::optional<Diagnosis> rules::uncaught_exception(const Crash& crash) {
  if (!crash.aborted() || !crash.abort_message.empty() || !runtime_called_terminate(crash)) return std::nullopt;
  CxxAbi& cxx = *crash.runtimes.cxx;
  const auto state = cxx.thread_exceptions(crash.fault.registers);
  if (state && !state->caught) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::uncaught_exception,
                      .evidence = {"The C++ runtime called std::terminate while it was delivering an exception."}};
  const auto caught = state ? state->caught : cxx.exception_held_by(crash.fault.stack);
  if (caught) {
    const std::string text = cxx.what(*caught);
    diagnosis.message = text.empty() || text == caught->type ? caught->type : caught->type + ": " + text;
    diagnosis.check = caught->type;
    diagnosis.evidence.push_back(
        fmt::format("The thread's current exception is the {} at {}.", caught->type, hex(caught->object)));
    if (caught->type == "std::bad_alloc" && crash.may_be(mechanisms::out_of_memory))
      diagnosis.mechanism = mechanisms::out_of_memory;
  } else {
    diagnosis.confidence = Confidence::medium;
    diagnosis.evidence.emplace_back("The exception itself could not be read.");
  }
  const std::string site = blame_deliberate_death(crash, above_terminate(crash), diagnosis);
  diagnosis.summary = describe_death(diagnosis.mechanism, site);
  return diagnosis;
}

}  // namespace inquest
