#include "app/cases/analyser.h"
#include "codec/record_line.h"
#include "input/unpack.h"
#include "render/json/case_json.h"
#include "render/markdown/tickets.h"
#include "render/text/case_text.h"
#include "targets.h"

namespace inquest::fuzz {
namespace {

void analyse_all(Analyser& analyser, const std::string& path) {
  constexpr std::size_t max_members = 4;
  const UnpackedInputs inputs = unpack_in_this_process({path});
  for (const UnpackedInput& input : std::span(inputs.files).first(std::min(max_members, inputs.files.size()))) {
    const Case found = analyser.analyse_dump(input.open(), input.path);
    render_case(found);
    // A round trip through an export line and a second diagnosis doubles the time, so only some cases get one.
    if (found.id.front() == '0') analyser.analyse_stored(std::get<Case>(LineParser().parse(format_line(found))));
  }
}

}  // namespace

void render_case(const Case& shown) {
  case_markdown(shown, std::nullopt, {});
  render([&]<typename Out>(Out& out) {
    if constexpr (std::is_same_v<Out, TerminalText>) {
      write_case(out, shown, std::nullopt, {true, true, true, true, true, shown.id.back() % 2 == 0});
    } else {
      write_case(out, shown, true);
    }
  });
}

void read_as_dump(const Files& files) {
  if (files.size() == 1) {
    // The system's libraries are indexed once, as in a batch.
    static Analyser shared({});
    analyse_all(shared, files[0]);
    return;
  }
  AnalysisOptions options;
  options.paths.symbol_folders = {files.begin() + 1, files.end()};
  if (files[1].ends_with("/program")) options.paths.executable = files[1];
  Analyser analyser(options);
  analyse_all(analyser, files[0]);
}

}  // namespace inquest::fuzz
