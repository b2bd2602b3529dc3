#pragma once

#include <vector>

#include "codec/json_writer.h"
#include "model/frame.h"

namespace inquest {

void write_frames(JsonWriter& json, const std::vector<Frame>& frames, bool with_trust,
                  std::size_t frames_with_variables = 0);

}  // namespace inquest
