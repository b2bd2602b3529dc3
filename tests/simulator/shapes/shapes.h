#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../scores.h"

namespace inquest::simulator {

std::vector<std::string> shape_names();

/// Studies one fleet of a shape, with and without its fleet file if it has one, and adds to each method's scores.
void score_shape(const std::string& name, std::uint64_t seed, std::map<std::string, Scores>& by_method);

/// As `inquest import` reads them, to standard output. Without `cases`, the shape has its usual number.
void print_shape(const std::string& name, std::uint64_t seed, std::optional<std::size_t> cases);

}  // namespace inquest::simulator
