#pragma once

#include "model/records.h"
#include "server/http/exchange.h"

namespace inquest {

/// Reads the JSON body of a new note, which is given the present time and no cluster.
ClusterNote read_note(const Request& request);

}  // namespace inquest
