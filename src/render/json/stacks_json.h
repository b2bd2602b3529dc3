#pragma once

#include "codec/json_writer.h"
#include "model/folded.h"

namespace inquest {

/// The members for deadlocks, outliers and contended locks, which the HTML page also uses.
void write_answers(JsonWriter& json, const FoldedStacks& stacks);
void write_stacks(JsonWriter& json, const FoldedStacks& stacks);

}  // namespace inquest
