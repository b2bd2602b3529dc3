#include "app/cases/log_cases.h"
#include "codec/record_line.h"
#include "input/unpack.h"
#include "signature/sighting.h"
#include "targets.h"

namespace inquest::fuzz {

void read_as_crash_log(const Files& files) {
  static Analyser analyser({});
  // An input may repeat one line thousands of times.
  int cases_left = 20;
  const auto on_case = [&](const Case& found) {
    if (cases_left-- <= 0) return;
    render_case(found);
    const Case stored = std::get<Case>(LineParser().parse(format_line(found)));
    require(stored.derived.mechanism == found.derived.mechanism, "a case's line keeps its mechanism");
    marks_to_look_up(sighting_of(stored.id, stored.circumstances, stored.derived));
  };
  const UnpackedInputs inputs = unpack_in_this_process({files[0]});
  for (const UnpackedInput& input : inputs.files)
    read_log_cases(analyser, input.open(), input.path, {.on_case = on_case});
}

}  // namespace inquest::fuzz
