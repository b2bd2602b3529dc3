#include "base/name_ranges.h"

#include <map>

#include "base/text.h"

namespace inquest {
namespace {

using Numbers = std::map<std::pair<std::int64_t, std::size_t>, std::string>;

std::string runs_of(const Numbers& numbers, std::size_t max_runs) {
  std::vector<std::string> runs;
  for (auto first = numbers.begin(); first != numbers.end();) {
    if (runs.size() == max_runs) return join(runs, ",") + ",...";
    auto last = first;
    while (std::next(last) != numbers.end() && std::next(last)->first.first == last->first.first + 1) ++last;
    runs.push_back(first == last ? first->second : first->second + "-" + last->second);
    first = std::next(last);
  }
  return join(runs, ",");
}

}  // namespace

std::string as_ranges(const std::vector<std::string>& names, std::size_t max_runs) {
  constexpr std::string_view digits = "0123456789";
  std::map<std::pair<std::string, std::string>, Numbers> groups;
  for (const std::string& name : names) {
    // In "node07.dc1.example", the number that tells hosts apart is the last one before the first dot.
    std::size_t last = name.find_last_of(digits, name.find('.'));
    if (last == std::string::npos) last = name.find_last_of(digits);
    const std::size_t first = last == std::string::npos ? 0 : name.find_last_not_of(digits, last) + 1;
    const std::string written = name.substr(first, last + 1 - first);
    if (const auto number = written.size() < 18 ? parse_integer(written) : std::nullopt) {
      groups[{name.substr(0, first), name.substr(last + 1)}][{*number, written.size()}] = written;
    } else {
      groups[{name, ""}];
    }
  }
  std::vector<std::string> parts;
  for (const auto& [affixes, numbers] : groups) {
    if (parts.size() == max_runs) return join(parts, ", ") + ", ...";
    const bool bracketed = numbers.size() > 1 && !(affixes.first.empty() && affixes.second.empty());
    parts.push_back(affixes.first + (bracketed ? "[" + runs_of(numbers, max_runs) + "]" : runs_of(numbers, max_runs)) +
                    affixes.second);
  }
  return join(parts, ", ");
}

}  // namespace inquest
