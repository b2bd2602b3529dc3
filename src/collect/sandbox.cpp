#include "collect/sandbox.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/disk_cache.h"
#include "base/text.h"
#include "codec/worker_message.h"
#include "collect/child.h"
#include "collect/confinement.h"
#include "collect/host_facts.h"

namespace inquest {

static auto message_fields(AnalysedLog& v) {
  return std::tie(v.crashes, v.warnings, v.ends_within_report);
}
static auto message_fields(AnalysedArrival& v) {
  return std::tie(v.crash, v.has_core, v.is_truncated, v.warnings);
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

std::string path_of(const File& handle) {
  return handle.descriptor() >= 0 ? fmt::format("/proc/self/fd/{}", handle.descriptor()) : "";
}

/// The child's user may lack access to the parent folders of the configured paths, so it gets descriptors for them.
void open_named_paths(AnalysisOptions& analysis, std::vector<File>& held) {
  const auto replace = [&](std::string& path) {
    File handle(open(path.c_str(), O_PATH | O_CLOEXEC));
    path = path_of(handle);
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
void validate(const SerializedCase& crash) {
  const auto is_id = [](const std::string& text) {
    return !text.empty() && text.size() <= 64 && std::all_of(text.begin(), text.end(), is_hex_digit);
  };
  if (!is_id(crash.id) || !is_id(crash.cluster) || contains(crash.line, "\n") || contains(crash.fallback_line, "\n"))
    fail("the reply of the process that read it is malformed");
}

/// Completes `child`, so that it gives up its privileges and then calls `analyse` with the options that it may use.
template <typename Analysed, typename Analyse>
Analysed run_in_sandbox(ChildJob child, const CollectSettings& settings, const ProcessFiles& files, const File& cache,
                        const Analyse& analyse) {
  const Account account = as_setup([&] { return find_account(settings.user); });
  AnalysisOptions analysis = settings.analysis;
  std::vector<File> held;
  open_named_paths(analysis, held);
  child.options = {.timeout_seconds = settings.timeout_seconds};
  for (const File& file : held) child.descriptors.push_back(file.descriptor());
  child.descriptors.push_back(cache.descriptor());
  child.open_for_child = [&](const std::string& path) { return files.open(path); };
  child.work = [&](const OpenFile& ask_parent) {
    as_setup([&] {
      limit_memory();
      setpriority(PRIO_PROCESS, 0, std::max(min_niceness, getpriority(PRIO_PROCESS, 0)));
      give_up_privileges(account);
    });
    DiskCache::relocate(path_of(cache), static_cast<std::uint64_t>(settings.cache_quota_mib) << 20);
    analysis.paths.open_recorded = ask_parent;
    const Warnings unreadable = unreadable_symbols(analysis, settings);
    std::erase(analysis.paths.symbol_folders, std::string());
    Analysed analysed = analyse(analysis);
    analysed.warnings.insert(analysed.warnings.end(), unreadable.begin(), unreadable.end());
    return encode_message(analysed);
  };
  return decode_message<Analysed>(run_in_child(child));
}

}  // namespace

AnalysedArrival analyse_in_sandbox(Arrival& arrival, const AnalysisJob& job, const Directory& spool) {
  const File cache = job.settings.cache_quota_mib > 0
                         ? spool.subdirectory_for("cache", as_setup([&] { return find_account(job.settings.user); }))
                         : File();
  ChildJob child{.descriptors = {arrival.dump.descriptor()}};
  if (job.draft != nullptr) child.descriptors.push_back(job.draft->file().descriptor());
  // The kernel keeps the dying process until every reader has closed the pipe.
  child.on_start = [&] { arrival.dump = File(); };
  auto analysed = run_in_sandbox<AnalysedArrival>(
      std::move(child), job.settings, job.files, cache,
      [&](const AnalysisOptions& analysis) { return analyse_arrival(arrival, job, analysis); });
  validate(analysed.crash);
  return analysed;
}

AnalysedLog analyse_log_in_sandbox(const LogChunk& chunk, const CollectSettings& settings) {
  const ProcessFiles files(0, settings.analysis.paths.sysroot);
  const Labels host_facts = host_labels();
  auto analysed = run_in_sandbox<AnalysedLog>(
      {.on_start = [] {}}, settings, files, File(),
      [&](const AnalysisOptions& analysis) { return analyse_log(chunk, host_facts, settings, analysis); });
  std::ranges::for_each(analysed.crashes, validate);
  return analysed;
}

SerializedCase analyse_upload_in_sandbox(const UploadedDump& upload, const CollectSettings& settings,
                                         const File& cache) {
  // The dump's paths are another machine's, where a link here may have been a file.
  const ProcessFiles files(0, settings.analysis.paths.sysroot.empty() ? "/" : settings.analysis.paths.sysroot);
  auto analysed = run_in_sandbox<AnalysedArrival>({}, settings, files, cache, [&](const AnalysisOptions& analysis) {
    // A server that is not root cannot change its user, and that user can read the store and the tokens.
    std::vector<std::string> readable = analysis.paths.symbol_folders;
    readable.insert(readable.end(), {analysis.paths.executable, analysis.paths.store, "/usr/lib/debug"});
    as_setup([&] { confine_to(readable, path_of(cache)); });
    return AnalysedArrival{analyse_upload(upload, analysis)};
  });
  validate(analysed.crash);
  return std::move(analysed.crash);
}

}  // namespace inquest
