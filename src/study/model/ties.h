#pragma once

#include <string>
#include <vector>

#include "study/model/rate_model.h"

namespace inquest {

/// The conditions that can take the place of one condition of a term: they raise the rate too, and fit about as well.
std::vector<Condition> find_ties(RateModel& model, const Terms& terms, std::size_t index, std::size_t condition);

/// Of each condition and its ties, takes the one to report: a module that the dumps point to, then a label of rolling
/// builds, then other modules, versions and labels.
Terms prefer_among_ties(RateModel& model, Terms terms, const std::string& suspect_module);

/// For each term, the features that look like causes only because of it: their raw rate ratio is significantly raised,
/// and their adjusted one is near 1, or nothing is left to estimate it from.
std::vector<std::vector<Index>> find_explained(RateModel& model, const Terms& terms);

}  // namespace inquest
