#include "collect/sandbox.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "collect/child.h"

namespace inquest {
namespace {

enum Field : std::uint8_t {
  id_field,
  cluster_field,
  mechanism_field,
  time_field,
  line_field,
  brief_field,
  has_core_field,
  first_warning_field
};

constexpr rlim_t max_memory = 4ULL << 30;
constexpr int min_niceness = 10;

/// On top of what the process has, which under a sanitizer is terabytes that are never touched.
void limit_memory() {
  constexpr std::size_t data_field = 5;
  const std::string sizes = read_file("/proc/self/statm", 1024);
  const auto pages = static_cast<rlim_t>(parse_integer(split_words(sizes).at(data_field)).value_or(0));
  const rlim_t most = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + max_memory;
  const rlimit limit{most, most};
  setrlimit(RLIMIT_DATA, &limit);
}

/// The child may be unable to walk to what the settings name, so it reaches those through descriptors.
void open_named_paths(AnalysisOptions& analysis, std::vector<File>& held) {
  const auto replace = [&](std::string& path) {
    File handle(open(path.c_str(), O_PATH | O_CLOEXEC));
    path = handle.descriptor() >= 0 ? fmt::format("/proc/self/fd/{}", handle.descriptor()) : "";
    held.push_back(std::move(handle));
  };
  replace(analysis.paths.executable);
  replace(analysis.paths.store);
  for (std::string& folder : analysis.paths.symbol_folders) replace(folder);
  for (std::string& file : analysis.runtime_frame_files) {
    // One that is missing keeps its name, for the error.
    if (path_exists(file)) replace(file);
  }
  analysis.paths.sysroot.clear();
}

Warnings unreadable_symbols(const AnalysisOptions& analysis, const CollectSettings& settings) {
  Warnings warnings;
  for (std::size_t i = 0; i < analysis.paths.symbol_folders.size(); ++i) {
    if (access(analysis.paths.symbol_folders[i].c_str(), R_OK) != 0)
      warnings.push_back(fmt::format("--symbols {}: it is missing, or the user {} cannot read it",
                                     settings.analysis.paths.symbol_folders[i], settings.user));
  }
  return warnings;
}

/// In the order of `Field`.
ChildReply reply_for(Parsed parsed) {
  SerializedCase& crash = parsed.crash;
  ChildReply fields = {crash.id,
                       crash.cluster,
                       crash.mechanism,
                       std::to_string(crash.time),
                       std::move(crash.line),
                       std::move(crash.brief_line),
                       parsed.has_core ? "y" : ""};
  fields.insert(fields.end(), parsed.warnings.begin(), parsed.warnings.end());
  return fields;
}

/// The child has handled hostile input, and two of its fields go into file names.
Parsed checked_reply(ChildReply fields) {
  const auto is_id = [](const std::string& text) {
    return !text.empty() && text.size() <= 64 && std::all_of(text.begin(), text.end(), is_hex_digit);
  };
  if (fields.size() < first_warning_field || !is_id(fields[id_field]) || !is_id(fields[cluster_field]) ||
      contains(fields[line_field], "\n") || contains(fields[brief_field], "\n"))
    fail("the parser's reply is malformed");
  return {
      {fields[id_field], fields[cluster_field], fields[mechanism_field], parse_integer(fields[time_field]).value_or(0),
       std::move(fields[line_field]), std::move(fields[brief_field])},
      !fields[has_core_field].empty(),
      {fields.begin() + first_warning_field, fields.end()}};
}

}  // namespace

Parsed parse_in_child(Arrival& arrival, const ParserJob& job) {
  const Account account = preparing([&] { return find_account(job.settings.user); });
  AnalysisOptions analysis = job.settings.analysis;
  analysis.keep_memory = analysis.keep_memory && !arrival.is_privileged;
  std::vector<File> held;
  open_named_paths(analysis, held);

  ChildJob child{.descriptors = {arrival.dump.descriptor()}, .seconds = job.settings.timeout_seconds};
  for (const File& file : held) child.descriptors.push_back(file.descriptor());
  if (job.draft != nullptr) child.descriptors.push_back(job.draft->file().descriptor());
  child.open_for_child = [&](const std::string& path) { return job.files.open(path); };
  // The kernel holds the dying process until the last reader has gone.
  child.on_start = [&] { arrival.dump = File(); };
  child.work = [&](const OpenFile& ask_parent) {
    preparing([&] {
      limit_memory();
      setpriority(PRIO_PROCESS, 0, std::max(min_niceness, getpriority(PRIO_PROCESS, 0)));
      give_up_privileges(account);
    });
    analysis.paths.open_recorded = ask_parent;
    const Warnings unreadable = unreadable_symbols(analysis, job.settings);
    std::erase(analysis.paths.symbol_folders, std::string());
    Parsed parsed = read_arrival(arrival, job, analysis);
    parsed.warnings.insert(parsed.warnings.end(), unreadable.begin(), unreadable.end());
    return reply_for(std::move(parsed));
  };
  return checked_reply(run_in_child(child));
}

}  // namespace inquest
