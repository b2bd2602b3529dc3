#include "study/counts/spellings.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "base/error.h"
#include "base/unicode.h"

namespace inquest {
namespace {

/// Normalizing takes quadratic time in the length of a run of accents.
constexpr std::size_t max_value_size = 1024;

/// One of two values that have the same normal form.
std::optional<std::string_view> find_equivalent(const std::set<std::string_view>& values) {
  std::set<std::string> normalized;
  for (const std::string_view value : values) {
    if (!normalized.insert(to_nfc(value)).second) return value;
  }
  return std::nullopt;
}

}  // namespace

void warn_of_split_spellings(const Population& population, const std::optional<Fleet>& fleet, Warnings& warnings) {
  std::map<std::string_view, std::set<std::string_view>> values_by_key;
  const auto add = [&](std::string_view key, std::string_view value) {
    const bool is_ascii = std::ranges::all_of(value, [](char c) { return (c & 0x80) == 0; });
    if (!is_ascii && value.size() <= max_value_size) values_by_key[key].insert(value);
  };
  for (const std::string& host : population.hosts) add("host", host);
  for (const Feature& feature : population.features) {
    if (feature.kind == Feature::Kind::label) add(feature.name, feature.value);
  }
  if (fleet) {
    for (const FleetEntry& entry : *fleet) {
      add("host", entry.host);
      for (const auto& [key, value] : entry.labels) add(key, value);
    }
  }
  for (const auto& [key, values] : values_by_key) {
    if (const auto value = find_equivalent(values)) {
      warnings.push_back(
          fmt::format("{} '{}' is written in two Unicode forms, which count as different; give the cases and the "
                      "fleet in one form, such as NFC",
                      key, *value));
    }
  }
}

}  // namespace inquest
