#include "input/systemd_coredump.h"

#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inquest {
namespace {

constexpr const char* host_attribute = "user.coredump.hostname";
constexpr const char* time_attribute = "user.coredump.timestamp";
constexpr const char* uid_attribute = "user.coredump.uid";

/// The unit is microseconds, but some versions of systemd wrote seconds, and some multiplied by a million twice.
std::optional<Time> read_timestamp(std::string_view digits) {
  constexpr std::size_t max_digits_of_seconds = 11;
  if (!std::all_of(digits.begin(), digits.end(), is_digit)) return std::nullopt;
  while (digits.size() > max_digits_of_seconds) digits.remove_suffix(6);
  return parse_integer(digits);
}

}  // namespace

Attributes extended_attributes(const File& file) {
  Attributes attributes;
  for (const char* name : {host_attribute, time_attribute, uid_attribute}) {
    std::array<char, 256> value{};
    const ssize_t size = fgetxattr(file.descriptor(), name, value.data(), value.size());
    if (size > 0) attributes[name].assign(value.data(), static_cast<std::size_t>(size));
  }
  return attributes;
}

WrapperFacts systemd_coredump_facts(std::string_view path, const Attributes& attributes) {
  constexpr std::size_t boot_id_digits = 32;
  WrapperFacts facts;
  // Dots and slashes in the command are escaped, as \x2e and \x2f.
  const std::vector<std::string_view> parts = split(path.substr(path.rfind('/') + 1), '.');
  if (parts.size() >= 6 && parts[0] == "core" && parse_integer(parts[2]) && parts[3].size() == boot_id_digits &&
      std::all_of(parts[3].begin(), parts[3].end(), is_hex_digit)) {
    facts.labels["uid"] = parts[2];
    facts.time = read_timestamp(parts[5]);
  }
  for (const auto& [name, value] : attributes) {
    if (name == host_attribute) facts.labels["host"] = value;
    if (name == uid_attribute) facts.labels["uid"] = value;
    if (name == time_attribute && read_timestamp(value)) facts.time = read_timestamp(value);
  }
  return facts;
}

}  // namespace inquest
