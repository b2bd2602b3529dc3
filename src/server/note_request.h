#pragma once

#include "model/records.h"
#include "server/http/exchange.h"

namespace inquest {

/// Reads a new note from a JSON body. The note gets the current time; the caller sets its cluster.
ClusterNote read_note(const Request& request);

}  // namespace inquest
