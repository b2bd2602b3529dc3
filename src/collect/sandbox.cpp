#include "collect/sandbox.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "codec/worker_message.h"
#include "collect/child.h"

namespace inquest {

static auto message_fields(SerializedCase& v) {
  return std::tie(v.id, v.cluster, v.mechanism, v.time, v.line, v.fallback_line);
}
static auto message_fields(AnalysedArrival& v) {
  return std::tie(v.crash, v.has_core, v.warnings);
}

namespace {

constexpr rlim_t max_memory = 4ULL << 30;
constexpr int min_niceness = 10;

/// The limit is added to the current data size, which under a sanitizer is terabytes of reserved address space.
void limit_memory() {
  constexpr std::size_t data_field = 5;
  const std::string sizes = read_file("/proc/self/statm", 1024);
  const auto pages = static_cast<rlim_t>(parse_integer(split_words(sizes).at(data_field)).value_or(0));
  const rlim_t max_size = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + max_memory;
  const rlimit limit{max_size, max_size};
  setrlimit(RLIMIT_DATA, &limit);
}

/// The child's user may lack access to the parent folders of the configured paths, so it gets descriptors for them.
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
    // A missing file keeps its path, so that the error names it.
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

/// The child has parsed untrusted input, and may be compromised. Its ids become file names, and its lines are sent.
AnalysedArrival validated(AnalysedArrival reply) {
  const auto is_id = [](const std::string& text) {
    return !text.empty() && text.size() <= 64 && std::all_of(text.begin(), text.end(), is_hex_digit);
  };
  const SerializedCase& crash = reply.crash;
  if (!is_id(crash.id) || !is_id(crash.cluster) || contains(crash.line, "\n") || contains(crash.fallback_line, "\n"))
    fail("the reply of the process that read it is malformed");
  return reply;
}

}  // namespace

AnalysedArrival analyse_in_sandbox(Arrival& arrival, const AnalysisJob& job) {
  const Account account = as_setup([&] { return find_account(job.settings.user); });
  AnalysisOptions analysis = job.settings.analysis;
  std::vector<File> held;
  open_named_paths(analysis, held);

  ChildJob child{.descriptors = {arrival.dump.descriptor()},
                 .options = {.timeout_seconds = job.settings.timeout_seconds}};
  for (const File& file : held) child.descriptors.push_back(file.descriptor());
  if (job.draft != nullptr) child.descriptors.push_back(job.draft->file().descriptor());
  child.open_for_child = [&](const std::string& path) { return job.files.open(path); };
  // The kernel keeps the dying process until every reader has closed the pipe.
  child.on_start = [&] { arrival.dump = File(); };
  child.work = [&](const OpenFile& ask_parent) {
    as_setup([&] {
      limit_memory();
      setpriority(PRIO_PROCESS, 0, std::max(min_niceness, getpriority(PRIO_PROCESS, 0)));
      give_up_privileges(account);
    });
    analysis.paths.open_recorded = ask_parent;
    const Warnings unreadable = unreadable_symbols(analysis, job.settings);
    std::erase(analysis.paths.symbol_folders, std::string());
    AnalysedArrival analysed = analyse_arrival(arrival, job, analysis);
    analysed.warnings.insert(analysed.warnings.end(), unreadable.begin(), unreadable.end());
    return encode_message(analysed);
  };
  return validated(decode_message<AnalysedArrival>(run_in_child(child)));
}

}  // namespace inquest
