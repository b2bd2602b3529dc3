#include "collect/analyse_arrival.h"

#include <algorithm>
#include <ctime>
#include <memory>

#include "app/cases/dump_input.h"
#include "base/text.h"
#include "collect/child.h"
#include "collect/fallback_case.h"
#include "collect/privileged_dump.h"
#include "input/seekable_zstd_file.h"

namespace inquest {
namespace {

/// A crash that is only counted is read this far. A larger core may get another id than a full analysis would give.
constexpr std::uint64_t max_size_to_identify = 256 << 20;

/// Stops at a limit, and records whether the source's real end was reached.
class LimitedStream final : public Stream {
 public:
  LimitedStream(std::unique_ptr<Stream> source, std::uint64_t limit, bool& reached_end)
      : source_(std::move(source)), left_(limit), reached_end_(reached_end) {}

  std::size_t read(ByteSpan out) override {
    out = out.first(std::min(out.size(), left_));
    const std::size_t count = source_->read(out);
    left_ -= count;
    reached_end_ = reached_end_ || count < out.size();
    return count;
  }

  std::string damage() const override { return source_->damage(); }

 private:
  std::unique_ptr<Stream> source_;
  std::uint64_t left_;
  bool& reached_end_;
};

/// Corrects a local time that was parsed as UTC.
Time from_local_time(Time parsed) {
  std::tm parts{};
  gmtime_r(&parsed, &parts);
  parts.tm_isdst = -1;
  return std::mktime(&parts);
}

Case identify(OpenInput input, const std::string& reason) {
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

/// Calls `privilege_of`, and leaves `input` ready to be read from its start.
std::string check_privilege(OpenInput& input, DumpMode mode) {
  // The analyser refuses such an input, and says what it is.
  if (!looks_like_dump(input.stream->start())) return {};
  const std::shared_ptr<WrapperFacts> facts = input.facts;
  const std::shared_ptr<ByteSource> dump = random_access(std::move(input));
  input = input_over(dump, facts);
  return privilege_of(dump, mode);
}

Case analyse(OpenInput input, const std::string& path, AnalysisOptions options, const std::string& privilege) {
  if (!privilege.empty()) {
    options.keep_memory = false;
    options.environment_labels.clear();
  }
  Analyser analyser = as_setup([&] { return Analyser(options); });
  Case crash = analyser.analyse_dump(std::move(input), path.empty() ? "-" : path);
  if (!privilege.empty()) return without_private_data(std::move(crash), privilege);
  return crash;
}

}  // namespace

AnalysedArrival analyse_arrival(Arrival& arrival, const AnalysisJob& job, const AnalysisOptions& analysis) {
  OpenInput input = open_input(std::move(arrival.dump), arrival.path);
  const std::shared_ptr<WrapperFacts> facts = input.facts;
  const bool only_identify = !job.refusal.empty();
  bool reached_end = false;
  // Without a draft the copy has no space, so a pipe is read in one pass and never written to disk.
  const auto copy = job.draft != nullptr ? std::make_shared<SeekableZstdFile>(File(job.draft->file().descriptor()),
                                                                              job.draft->max_size())
                                         : std::make_shared<SeekableZstdFile>(File(), 0);
  if (only_identify || job.draft != nullptr || !input.reopen) {
    input.stream = std::make_unique<PeekableStream>(std::make_unique<LimitedStream>(
        std::move(input.stream), only_identify ? max_size_to_identify : UINT64_MAX, reached_end));
    input.plain.reset();
    input.copy = copy;
    if (only_identify) input.reopen = nullptr;
  }

  const std::string privilege = only_identify ? "" : check_privilege(input, arrival.dump_mode);
  if (!privilege.empty()) copy->stop_writing();
  Case crash = only_identify ? identify(std::move(input), job.refusal)
                             : analyse(std::move(input), arrival.path, analysis, privilege);
  copy->finish();
  const bool wants_core = job.draft != nullptr && privilege.empty();
  if (wants_core && !copy->problem().empty())
    crash.derived.warnings.push_back("the core was read in one pass, because " + copy->problem());
  if (facts->time_is_local && facts->time) crash.circumstances.time = from_local_time(*facts->time);
  add_circumstances(crash, arrival, job.host_facts, job.settings);

  Warnings warnings = crash.derived.warnings;
  return {serialize_case(std::move(crash)), wants_core && reached_end && copy->problem().empty(),
          facts->is_truncated || !facts->damage.empty(), std::move(warnings)};
}

}  // namespace inquest
