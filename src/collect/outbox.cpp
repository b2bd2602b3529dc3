#include "collect/outbox.h"

#include <unistd.h>

#include <algorithm>

#include "base/hash.h"
#include "codec/record_line.h"
#include "collect/fallback_case.h"

namespace inquest {
namespace {

constexpr const char* lock_name = ".lock";
constexpr std::string_view open_counter_suffix = ".counting";
/// Half of the quota is reserved for clusters with fewer cases than this, so a crash loop cannot crowd out a rare
/// crash.
constexpr std::size_t few_cases = 10;
constexpr std::size_t max_counters = 1000;

}  // namespace

bool Outbox::add(const SerializedCase& crash) const {
  const File lock = directory_.lock(lock_name);
  const std::string name = fmt::format("{}.{}.jsonl", crash.cluster, crash.id);
  const std::string counter = crash.cluster + std::string(open_counter_suffix);
  std::uint64_t used = crash.line.size();
  std::size_t of_cluster = 0;
  std::size_t counters = 0;
  bool is_repeat = false;
  for (const Directory::Entry& entry : directory_.list()) {
    used += entry.size;
    of_cluster += entry.name.starts_with(crash.cluster) ? 1 : 0;
    counters += entry.name.ends_with(".jsonl") ? 0 : 1;
    is_repeat = is_repeat || entry.name == name;
  }
  if (is_repeat || used <= (of_cluster < few_cases ? quota_ : quota_ / 2)) {
    directory_.write_durably(name, crash.line + "\n");
    return true;
  }
  if (counters < max_counters || directory_.open(counter)) {
    count(counter, crash);
  } else {
    count("other" + std::string(open_counter_suffix), catch_all_case(crash));
  }
  return false;
}

void Outbox::count(const std::string& name, const SerializedCase& crash) const {
  const std::optional<File> file = directory_.open(name);
  OverflowCounter header = file ? read_record<OverflowCounter>(*file) : OverflowCounter();
  ++header.crashes;
  header.last_time = crash.time;
  if (!file) {
    directory_.write_durably(name, std::string(as_text(writable_bytes(header))) + crash.fallback_line);
  } else if (!write_at_start(*file, writable_bytes(header)) || fdatasync(file->descriptor()) != 0) {
    fail("{}: {}", directory_.path_of(name), system_error_text());
  }
}

void Outbox::add(const HostReport& report) const {
  const File lock = directory_.lock(lock_name);
  std::uint64_t used = 0;
  for (const Directory::Entry& entry : directory_.list()) used += entry.size;
  // Past the quota, each report replaces the one before.
  const std::string line = format_line(SideRecord(report));
  directory_.write_durably(fmt::format("host.{}.jsonl", used < quota_ ? hash_in_hex(line, 16) : "latest"), line + "\n");
}

std::vector<std::string> Outbox::seal() const {
  const File lock = directory_.lock(lock_name);
  std::vector<std::string> names;
  std::vector<Directory::Entry> entries = directory_.list();
  const bool backlog =
      std::any_of(entries.begin(), entries.end(), [](const auto& e) { return is_sealed_counter(e.name); });
  for (Directory::Entry& entry : entries) {
    if (entry.name.ends_with(open_counter_suffix)) {
      // Otherwise each attempt would add a file while the server is unreachable.
      if (backlog) continue;
      const std::string sealed = entry.name.substr(0, entry.name.size() - open_counter_suffix.size()) + ".counted";
      directory_.move(entry.name, directory_, sealed);
      entry.name = sealed;
    }
    names.push_back(std::move(entry.name));
  }
  return names;
}

}  // namespace inquest
