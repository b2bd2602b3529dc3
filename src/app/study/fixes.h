#pragma once

#include <map>
#include <string>

#include "model/finding.h"

namespace inquest {

class Store;

/// The fixes that the store's notes claim, by cluster id.
std::map<std::string, Fix> noted_fixes(Store& store, const Population& population);

}  // namespace inquest
