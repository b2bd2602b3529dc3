#include "collect/host_facts.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "base/file.h"
#include "base/text.h"
#include "collect/containers.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

/// For /proc/cpuinfo this covers the first CPU. Reading all of that file is slow on a large machine.
std::string start_of_file(const std::string& path) {
  const auto file = File::open_regular(path);
  Bytes start(4096);
  start.resize(file ? file->read(start) : 0);
  return std::string(as_text(start));
}

std::string value_in(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t at = line.find(separator);
    if (at != std::string_view::npos && trim(line.substr(0, at)) == key) return std::string(trim(line.substr(at + 1)));
  }
  return {};
}

std::int64_t seconds_since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec;
}

/// Lines are ID:CONTROLLERS:PATH. The line of the unified hierarchy (cgroup v2) names no controllers, and is last.
std::string cgroup_of(ThreadId pid) {
  constexpr std::size_t max_size = 512;
  std::string chosen;
  const std::string text = read_proc(pid, "cgroup");
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t second = line.find(':', line.find(':') + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view path = line.substr(second + 1, max_size);
    if (chosen.size() <= 1 || (line.starts_with("0::") && path != "/")) chosen = path;
  }
  return chosen;
}

}  // namespace

Labels host_labels() {
  utsname system{};
  uname(&system);
  const std::string cpu = start_of_file("/proc/cpuinfo");
  Labels labels = {{"host", system.nodename},
                   {"kernel", system.release},
                   {"system", value_in(start_of_file("/etc/os-release"), "PRETTY_NAME", '=')},
                   {"cpu_model", value_in(cpu, "model name", ':')},
                   {"microcode", value_in(cpu, "microcode", ':')}};
  std::erase(labels["system"], '"');
  if (const std::string part = value_in(cpu, "CPU part", ':'); !part.empty())
    labels["cpu_model"] = fmt::format("implementer {} part {}", value_in(cpu, "CPU implementer", ':'), part);
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

Labels process_labels(ThreadId pid) {
  const std::string cgroup = cgroup_of(live_thread_of(pid));
  Labels labels = container_labels(cgroup);
  labels["cgroup"] = cgroup;
  // A process's name may contain any character, so fields are counted from the last closing parenthesis.
  constexpr std::size_t start_time_field = 19;
  const std::string status = read_proc(pid, "stat");
  const std::vector<std::string_view> fields = split_words(std::string_view(status).substr(status.rfind(')') + 1));
  const auto started = fields.size() > start_time_field ? parse_integer(fields[start_time_field]) : std::nullopt;
  if (started) {
    labels["process_age_seconds"] =
        std::to_string(std::max<std::int64_t>(0, seconds_since_boot() - *started / sysconf(_SC_CLK_TCK)));
  }
  return labels;
}

Time boot_time() {
  return std::time(nullptr) - seconds_since_boot();
}

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace inquest
