#pragma once

#include "model/records.h"
#include "server/http/exchange.h"

namespace inquest {

/// Reads the JSON body of a new note, which is given the present time and no cluster.
ClusterNote read_note(const Request& request);

/// People name a build by its bare version. This gives KEY=VALUE or MODULE@VERSION, as a case of the cluster has it.
std::string qualified_build(const std::string& build, const Case& typical);

}  // namespace inquest
