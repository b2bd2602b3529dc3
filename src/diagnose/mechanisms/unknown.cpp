#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {

Diagnosis rules::unknown(const Crash& crash) {
  Diagnosis diagnosis{.mechanism = mechanisms::unknown, .confidence = Confidence::low};
  const auto& signal = crash.fault.signal;
  if (signal && signal->is_memory_error()) {
    diagnosis.summary = "The hardware reported a memory error that it could not correct.";
    diagnosis.evidence = {fmt::format(
        "The signal's code is {}; the program is not at fault. See the host's kernel log.", signal_code_name(*signal))};
    diagnosis.site_is_unknown = true;
    return diagnosis;
  }
  if (const auto& exception = crash.image.process().exception; exception && (!signal || !crash.instruction)) {
    const bool is_known = !exception->name.empty();
    diagnosis.summary = is_known
                            ? fmt::format("{} raised {}, for a reason that the dump does not show.",
                                          crash.own_function(), exception->name)
                            : "The dump's record of the crash is damaged, so neither its kind nor its thread is known.";
    diagnosis.evidence = {is_known ? fmt::format("The exception's code is {}.", hex(exception->code))
                                   : "The exception stream cannot be read."};
    diagnosis.site_is_unknown = !is_known;
    return diagnosis;
  }
  if (!signal) {
    diagnosis.summary = "The process had not crashed: this is a dump of a live process.";
    diagnosis.evidence = {"The dump records no fatal signal."};
    return diagnosis;
  }
  const std::string name =
      crash.image.process().exception ? crash.image.process().exception->name : signal_name(signal->number);
  if (signal->sender_pid == crash.image.process().pid) {
    diagnosis.summary = fmt::format("The process sent itself {}.", name);
    diagnosis.evidence = {fmt::format("The signal's code is {}, and no earlier fault was found on the stack.",
                                      signal_code_name(*signal))};
    return diagnosis;
  }
  if (signal->number == signals::segv && signal->code == signals::segv_wrong_tag_earlier) {
    diagnosis.summary = "An earlier access used a pointer whose tag was not the memory's.";
    diagnosis.evidence = {"Asynchronous tag checks do not say where; run with synchronous ones."};
    return diagnosis;
  }
  diagnosis.summary =
      fmt::format("{} received {}, for a reason that the dump does not show.", crash.own_function(), name);
  diagnosis.evidence = {crash.instruction
                            ? fmt::format("No known mechanism fits `{}` at {}.", crash.instruction_text, hex(crash.pc))
                            : fmt::format("The instruction at {} cannot be read without its binary.", hex(crash.pc))};
  return diagnosis;
}

}  // namespace inquest
