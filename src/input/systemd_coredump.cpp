#include "input/systemd_coredump.h"

#include <sys/utsname.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "input/inputs.h"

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

/// Dots and slashes in the command are escaped, as \x2e and \x2f. Empty for a name of another form.
std::vector<std::string_view> parts_of_name(std::string_view path) {
  constexpr std::size_t boot_id_digits = 32;
  std::vector<std::string_view> parts = split(path.substr(path.rfind('/') + 1), '.');
  if (parts.size() < 6 || parts[0] != "core" || !parse_integer(parts[2]) || parts[3].size() != boot_id_digits ||
      !std::ranges::all_of(parts[3], is_hex_digit))
    parts.clear();
  return parts;
}

std::string current_boot_id() {
  constexpr const char* boot_file = "/proc/sys/kernel/random/boot_id";
  std::string boot = path_exists(boot_file) ? read_file(boot_file, 64) : "";
  std::erase_if(boot, [](char c) { return !is_hex_digit(c); });
  return boot;
}

bool is_from_this_machine(std::string_view path) {
  if (absolute_path(std::string(path)).starts_with("/var/lib/systemd/coredump/")) return true;
  static const std::string boot = current_boot_id();
  return !boot.empty() && boot == boot_id_in(path);
}

/// systemd records the name that the process saw, which in a container is the container's.
void add_host(std::string_view path, const std::string& name, WrapperFacts& facts) {
  constexpr std::size_t container_id_digits = 12;
  utsname system{};
  if (is_from_this_machine(path) && uname(&system) == 0) {
    facts.labels["host"] = system.nodename;
    if (name != system.nodename) facts.labels["container"] = name;
  } else {
    facts.labels[name.size() == container_id_digits && std::ranges::all_of(name, is_hex_digit) ? "container" : "host"] =
        name;
  }
}

}  // namespace

std::string boot_id_in(std::string_view path) {
  const std::vector<std::string_view> parts = parts_of_name(path);
  return parts.empty() ? "" : std::string(parts[3]);
}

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
  WrapperFacts facts;
  if (const std::vector<std::string_view> parts = parts_of_name(path); !parts.empty()) {
    facts.labels["uid"] = parts[2];
    facts.time = read_timestamp(parts[5]);
  }
  for (const auto& [name, value] : attributes) {
    if (name == host_attribute) add_host(path, value, facts);
    if (name == uid_attribute) facts.labels["uid"] = value;
    if (name == time_attribute && read_timestamp(value)) facts.time = read_timestamp(value);
  }
  return facts;
}

}  // namespace inquest
