// A library or a language's runtime ended the process, and its frames and its message say why.

#include "base/text.h"
#include "diagnose/rules.h"
#include "diagnose/site/deliberate_death.h"
#include "diagnose/site/recursion.h"
#include "runtime/fatal/fatal_library.h"
#include "signature/function_name.h"

namespace inquest {

std::optional<Diagnosis> rules::library_death(const Crash& crash) {
  if (!crash.ended_itself()) return std::nullopt;
  auto death = find_library_death(crash.image, *crash.runtimes.libc, crash.thread(), crash.fault.stack, crash.frames,
                                  crash.runtime_frames);
  // A library's code can fail in the same ways as any other, and then the C library has the better account.
  if (!death || (!crash.abort_message.empty() && death->message != crash.abort_message)) return std::nullopt;
  Diagnosis diagnosis{
      .mechanism = death->mechanism, .message = std::move(death->message), .fault_address = death->fault_address};
  diagnosis.evidence.push_back(fmt::format("The process ended itself in {}, which is {}'s{}{}.",
                                           bare_label(crash.frames[death->outermost]), death->library,
                                           death->reason.empty() ? "" : ": ", death->reason));
  if (!death->has_site) {
    diagnosis.summary = fmt::format("The process ended because {}.", death->reason);
    diagnosis.site_is_unknown = diagnosis.blames_whole_program = true;
  } else if (diagnosis.mechanism == mechanisms::stack_overflow) {
    diagnosis.site_frames = recursing_functions(crash);
    diagnosis.summary = fmt::format("The stack overflowed in a recursion through {}.",
                                    list_in_words(distinct_labels(diagnosis.site_frames)));
  } else {
    const std::string site = blame_deliberate_death(crash, death->outermost + 1, diagnosis);
    diagnosis.summary = describe_death(diagnosis.mechanism, site);
  }
  return diagnosis;
}

}  // namespace inquest
