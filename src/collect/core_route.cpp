#include "collect/core_route.h"

#include <algorithm>
#include <filesystem>

#include "app/study/fleet_reports.h"
#include "base/file.h"
#include "base/text.h"

namespace inquest {
namespace {

/// The folder in which the cores end up; empty if that is not known.
std::string_view folder_of_cores(std::string_view pattern) {
  if (pattern.starts_with('/')) return directory_name(pattern);
  if (!pattern.starts_with('|') && !pattern.starts_with('@')) return {};
  if (contains(pattern, "systemd")) return "/var/lib/systemd/coredump";
  return contains(pattern, "apport") ? "/var/crash" : "";
}

bool runs_collector(std::string_view pattern) {
  const std::vector<std::string_view> words = split_words(pattern.substr(std::min<std::size_t>(1, pattern.size())));
  return pattern.starts_with('|') && !words.empty() &&
         (contains(base_name(words[0]), "inquest") || (words.size() > 1 && words[1] == "collect"));
}

/// In a container, the host's folder may be mounted under a prefix.
bool is_same_folder(const std::string& watched, std::string_view folder) {
  std::error_code missing;
  return !folder.empty() && (std::filesystem::equivalent(watched, folder, missing) || watched.ends_with(folder) ||
                             watched.ends_with(fmt::format("{}/", folder)));
}

}  // namespace

std::string CoreRoute::describe() const {
  if (brings_cores()) return fmt::format("cores reach the collector again: kernel.core_pattern is '{}'", pattern);
  return fmt::format(
      "kernel.core_pattern is '{}', which leads neither to the collector nor to a watched folder, so {}{}", pattern,
      name == "logs" ? "only crashes in logs are collected" : "this host's crashes are not collected",
      contains(pattern, "apport") ? "; apport sets it when it starts, so disable apport.service or watch /var/crash"
                                  : "");
}

CoreRoute current_core_route(const CollectSettings& settings) {
  constexpr const char* path = "/proc/sys/kernel/core_pattern";
  const std::string pattern(trim(with_context(path, [] { return read_file(path, 4096); })));
  const auto holds_cores = [&](const std::string& watched) {
    return is_same_folder(watched, folder_of_cores(pattern));
  };
  if (runs_collector(pattern)) return {"kernel", pattern};
  if (std::ranges::any_of(settings.watched, holds_cores)) return {"watched", pattern};
  return {settings.followed.empty() ? std::string(no_core_route) : "logs", pattern};
}

}  // namespace inquest
