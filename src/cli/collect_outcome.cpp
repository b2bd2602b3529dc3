#include "cli/collect_outcome.h"

#include "base/text.h"
#include "render/json/results_json.h"
#include "render/text/results_text.h"

namespace inquest {

void write_outcome(TerminalText& page, const CollectOutcome& outcome) {
  for (const Collected& crash : outcome.crashes)
    page.line(fmt::format("{}  {}{}", crash.id, crash.mechanism, crash.core.empty() ? "" : "  " + crash.core));
  page.line(fmt::format("{} sent, {} waiting.", counted(outcome.sent, "record"), counted(outcome.waiting, "file")));
  write_failures(page, outcome.failed);
}

void write_outcome(JsonWriter& json, const CollectOutcome& outcome) {
  json.key("crashes").objects(outcome.crashes, [&](const Collected& crash) {
    json.key("id").string(crash.id);
    json.key("cluster").string(crash.cluster);
    json.key("mechanism").string(crash.mechanism);
    json.key("analysed").boolean(crash.analysed);
    json.key("whole").boolean(crash.whole);
    json.key("core").text(crash.core);
  });
  json.key("sent").integer(outcome.sent);
  json.key("waiting").integer(outcome.waiting);
  write_failures(json, outcome.failed);
}

}  // namespace inquest
