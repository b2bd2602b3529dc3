#include "logs/kernel_mapping.h"

#include <utility>

#include "logs/crash_draft.h"

namespace inquest {

std::optional<LoggedMapping> parse_kernel_mapping(std::string_view text) {
  Scanner rest(text);
  if (!rest.skip("in ") && !rest.skip_past(" in ")) return std::nullopt;
  std::string_view name = rest.rest().substr(0, rest.rest().rfind(']'));
  Scanner numbers(cut_last(name, "["));
  auto start = parse_hex(numbers.hex_digits());
  const auto offset = numbers.skip(",") ? std::exchange(start, parse_hex(numbers.hex_digits())) : std::nullopt;
  const auto size = numbers.skip("+") ? parse_hex(numbers.hex_digits()) : std::nullopt;
  if (!start || !size) return std::nullopt;
  cut_ending(name, " (deleted)");
  return LoggedMapping{{*start, saturating_add(*start, *size)}, std::string(name), offset};
}

}  // namespace inquest
