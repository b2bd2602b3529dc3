#include "server/query.h"

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

constexpr std::size_t max_parameters = 100;

}  // namespace

Query::Query(const Request& request, std::initializer_list<std::string_view> others) : fields_(request.query) {
  std::vector<std::string> known = {"since", "until", "label", "host"};
  known.insert(known.end(), others.begin(), others.end());
  if (fields_.size() > max_parameters) throw Refusal(400, fmt::format("more than {} parameters", max_parameters));
  for (const auto& [name, value] : fields_) {
    if (std::ranges::find(known, name) == known.end())
      throw Refusal(400,
                    fmt::format("there is no parameter '{}'; this route takes {}", name, list_in_words(known, 10)));
    if (name != "label" && name != "host" && std::ranges::count(fields_, name, &Fields::value_type::first) > 1)
      throw Refusal(400, name + " is given twice");
    if (value.find('\0') != std::string::npos) throw Refusal(400, name + " contains a null character");
  }
}

std::string Query::text(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Fields::value_type::first);
  return found == fields_.end() ? "" : found->second;
}

std::optional<Time> Query::time(std::string_view name) const {
  const std::string given = text(name);
  try {
    return given.empty() ? std::nullopt : std::optional(parse_time(given));
  } catch (const Error& error) {
    throw Refusal(400, fmt::format("{}: {}", name, error.what()));
  }
}

Selection Query::selection() const {
  Selection selection{.since = time("since"), .until = time("until")};
  if (selection.since && selection.until && selection.since >= selection.until)
    throw Refusal(400, "since must be earlier than until");
  for (const auto& [name, value] : fields_) {
    if (name != "host" && name != "label") continue;
    try {
      selection.add_label(name == "host" ? "host=" + value : value);
    } catch (const Error& error) {
      throw Refusal(400, fmt::format("{} '{}': {}", name, to_valid_utf8(value), error.what()));
    }
  }
  std::ranges::sort(selection.labels);
  return selection;
}

std::uint64_t Query::count(std::string_view name, std::uint64_t fallback, std::uint64_t max_value) const {
  const std::string given = text(name);
  if (given.empty()) return fallback;
  const std::int64_t value = parse_integer(given).value_or(-1);
  if (value < 0 || std::cmp_greater(value, max_value))
    throw Refusal(400, fmt::format("{} must be a number from 0 to {}", name, with_commas(max_value)));
  return value;
}

std::optional<std::size_t> Query::choice(std::string_view name, std::span<const std::string_view> values) const {
  const std::string given = text(name);
  if (given.empty()) return std::nullopt;
  const auto found = std::ranges::find(values, given);
  if (found == values.end())
    throw Refusal(400, fmt::format("{} can only be '{}'", name, join({values.begin(), values.end()}, "' or '")));
  return found - values.begin();
}

Freshness Query::freshness() const {
  const std::optional<std::size_t> chosen = choice("stale", std::to_array<std::string_view>({"ok", "any"}));
  return !chosen ? Freshness::current : chosen == 0U ? Freshness::recent : Freshness::any;
}

bool Query::wants_markdown() const {
  return choice("format", std::to_array<std::string_view>({"json", "markdown"})) == 1U;
}

}  // namespace inquest
