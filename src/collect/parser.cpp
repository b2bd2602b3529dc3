#include "collect/parser.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "app/case_choice.h"
#include "app/dump_input.h"
#include "app/labelling.h"
#include "base/spool.h"
#include "base/text.h"
#include "collect/brief.h"
#include "collect/child.h"
#include "collect/host_facts.h"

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

/// A crash that is only counted is read this far. Its id is its true one if the core ends sooner.
constexpr std::uint64_t max_skimmed = 256 << 20;
constexpr rlim_t max_memory = 4ULL << 30;

/// Ends early at a limit, and tells whether the true end was reached.
class MeteredStream final : public Stream {
 public:
  MeteredStream(std::unique_ptr<Stream> source, std::uint64_t limit, bool& ended)
      : source_(std::move(source)), left_(limit), ended_(ended) {}

  std::size_t read(ByteSpan out) override {
    out = out.first(std::min(out.size(), left_));
    const std::size_t count = source_->read(out);
    left_ -= count;
    ended_ = ended_ || count < out.size();
    return count;
  }

  std::string damage() const override { return source_->damage(); }

 private:
  std::unique_ptr<Stream> source_;
  std::uint64_t left_;
  bool& ended_;
};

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
  for (std::string& file : analysis.runtime_frame_files) replace(file);
  analysis.paths.sysroot.clear();
}

Time from_local(Time written) {
  std::tm parts{};
  gmtime_r(&written, &parts);
  parts.tm_isdst = -1;
  return std::mktime(&parts);
}

Case skim(OpenInput input, const std::string& reason) {
  const std::shared_ptr<WrapperFacts> facts = input.facts;
  const Snapshot snapshot = read_wrapped_dump(std::move(input));
  const Process& process = snapshot.process;
  const auto program = std::ranges::find_if(process.modules, &Module::is_program);
  Case counted = unanalysed_case(
      snapshot.id, program != process.modules.end() ? std::string(base_name(program->path)) : process.command, reason);
  if (process.signal) counted.derived.signal = signal_name(process.signal->number);
  counted.circumstances.time = process.time ? process.time : facts->file_time;
  if (process.time) counted.circumstances.time_source = TimeSource::label;
  return counted;
}

Fields parse(Arrival& arrival, const ParserJob& job, const AnalysisOptions& analysis) {
  OpenInput input = open_input(std::move(arrival.dump), arrival.path);
  const std::shared_ptr<WrapperFacts> facts = input.facts;
  const bool skimming = !job.refusal.empty();
  bool ended = false;
  // With no draft, a pipe gets a spool that takes nothing, and what one pass did not keep cannot be read.
  const auto copy = job.draft != nullptr
                        ? std::make_shared<Spool>(File(job.draft->file().descriptor()), job.draft->max_size())
                        : std::make_shared<Spool>(File(), 0);
  if (skimming || job.draft != nullptr || !input.reopen) {
    input.stream = std::make_unique<PeekableStream>(
        std::make_unique<MeteredStream>(std::move(input.stream), skimming ? max_skimmed : UINT64_MAX, ended));
    input.plain.reset();
    input.spool = copy;
    if (skimming) input.reopen = nullptr;
  }
  Case crash = skimming ? skim(std::move(input), job.refusal)
                        : Analyser(analysis).analyse_dump(std::move(input), arrival.path.empty() ? "-" : arrival.path);
  copy->finish();
  const bool has_core = job.draft != nullptr && ended && copy->problem().empty();
  if (!skimming && job.draft != nullptr && !copy->problem().empty())
    crash.derived.warnings.push_back("the core was read in one pass, because " + copy->problem());
  if (facts->time_is_local && facts->time) crash.circumstances.time = from_local(*facts->time);
  add_circumstances(crash, arrival, job);

  const Warnings warnings = crash.derived.warnings;
  Measured measured = measured_from(std::move(crash));
  Fields fields = {measured.id,
                   measured.cluster,
                   measured.mechanism,
                   std::to_string(measured.time),
                   std::move(measured.line),
                   std::move(measured.brief_line),
                   has_core ? "y" : ""};
  fields.insert(fields.end(), warnings.begin(), warnings.end());
  for (std::size_t i = 0; i < analysis.paths.symbol_folders.size(); ++i) {
    if (access(analysis.paths.symbol_folders[i].c_str(), R_OK) != 0)
      fields.push_back(fmt::format("--symbols {}: the user {} cannot read it",
                                   job.settings.analysis.paths.symbol_folders[i], job.settings.user));
  }
  return fields;
}

/// The child has handled hostile input, and two of its fields go into file names.
Parsed checked_reply(Fields fields) {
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

void add_circumstances(Case& crash, const Arrival& arrival, const ParserJob& job) {
  Circumstances& known = crash.circumstances;
  const bool is_fresh = arrival.path.empty() && known.time_source != TimeSource::label;
  if (arrival.time || is_fresh || !known.time) known.time = arrival.time.value_or(std::time(nullptr));
  known.time_source = TimeSource::label;
  known.path = arrival.path;

  Labels facts = job.facts;
  // The kernel and the microcode may have changed with a restart since then.
  if (!arrival.path.empty() && known.time < boot_time())
    std::erase_if(facts, [](const auto& label) { return label.first != "host"; });
  for (const std::string& request : job.settings.analysis.environment_labels) {
    const std::string key = request.substr(0, request.find('='));
    if (known.labels.contains(key)) facts.erase(key);
  }
  add_labels(facts, known);
  merge_circumstances(known, labels_from_flags(job.settings.labels, "--label"));
}

Parsed parse_in_child(Arrival& arrival, const ParserJob& job) {
  const Account account = find_account(job.settings.user);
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
    const rlimit memory{max_memory, max_memory};
    setrlimit(RLIMIT_DATA, &memory);
    setpriority(PRIO_PROCESS, 0, std::max(10, getpriority(PRIO_PROCESS, 0)));
    give_up_privileges(account);
    analysis.paths.open_recorded = ask_parent;
    return parse(arrival, job, analysis);
  };
  return checked_reply(run_in_child(child));
}

}  // namespace inquest
