#pragma once

#include "collect/analyse_arrival.h"

namespace inquest {

/// Reads the dump in a child that has no privileges. The dump's descriptor is closed here as soon as the child has it.
Parsed parse_in_child(Arrival& arrival, const ParserJob& job);

}  // namespace inquest
