#pragma once

#include <vector>

#include "codec/json_writer.h"
#include "collect/collector.h"
#include "render/text/terminal_text.h"

namespace inquest {

struct CollectOutcome {
  std::vector<Collected> crashes;
  std::vector<FailedInput> failed;
  std::size_t sent = 0;
  std::size_t waiting = 0;
};

void write_outcome(TerminalText& page, const CollectOutcome& outcome);
void write_outcome(JsonWriter& json, const CollectOutcome& outcome);

}  // namespace inquest
