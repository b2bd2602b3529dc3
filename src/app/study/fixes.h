#pragma once

#include <map>
#include <string>

#include "model/finding.h"

namespace inquest {

class Store;

/// Reads "KEY=VALUE" for a label, or "MODULE@VERSION". Nothing if the text has neither sign.
std::optional<Feature> parse_feature(std::string_view text);

/// The fixes that the store's notes claim, by cluster id.
std::map<std::string, Fix> noted_fixes(Store& store, const Population& population);

}  // namespace inquest
