#pragma once

#include <set>
#include <string>
#include <vector>

namespace inquest {

/// The conditions that the --fail-on flags name, each of which may be a list. The flags must outlive the result.
std::set<std::string_view> chosen_conditions(const std::vector<std::string>& flags,
                                             const std::vector<std::string>& known);

}  // namespace inquest
