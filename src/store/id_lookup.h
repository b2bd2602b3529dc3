#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "store/store.h"

namespace inquest {

// Users give the start of an id. Each of these functions throws AmbiguousId if several ids start with it.

class AmbiguousId : public Error {
 public:
  using Error::Error;
};

/// The id that equals `prefix`, or else the only one that starts with it.
std::optional<std::string> only_id_starting(std::vector<std::string> ids, const std::string& prefix);

/// The full id of a stored case; empty if there is none.
std::string complete_case_id(Store& store, const std::string& prefix);

/// The full id of a cluster that has cases. If `rediagnose` has emptied the cluster, the id of its successor.
/// An empty prefix gives an empty id. An unknown prefix is an Error.
std::string whole_cluster_id(Store& store, const std::string& prefix);

/// The same among the `selected` clusters, but an unknown prefix gives nothing.
std::optional<std::string> find_selected_cluster(Store& store, const std::vector<std::string>& selected,
                                                 const std::string& prefix);

}  // namespace inquest
