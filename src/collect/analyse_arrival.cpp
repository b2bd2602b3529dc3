#include "collect/analyse_arrival.h"

#include <algorithm>
#include <ctime>
#include <memory>

#include "app/cases/dump_input.h"
#include "base/text.h"
#include "collect/child.h"
#include "collect/fallback_case.h"
#include "input/seekable_zstd_file.h"

namespace inquest {
namespace {

/// A crash that is only counted is read this far. Its id is its true one if the core ends sooner.
constexpr std::uint64_t max_skimmed = 256 << 20;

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

Case analyse(OpenInput input, const std::string& path, const AnalysisOptions& analysis) {
  Analyser analyser = preparing([&] { return Analyser(analysis); });
  return analyser.analyse_dump(std::move(input), path.empty() ? "-" : path);
}

}  // namespace

Parsed read_arrival(Arrival& arrival, const ParserJob& job, const AnalysisOptions& analysis) {
  OpenInput input = open_input(std::move(arrival.dump), arrival.path);
  const std::shared_ptr<WrapperFacts> facts = input.facts;
  const bool skimming = !job.refusal.empty();
  bool ended = false;
  // With no draft, a pipe gets a spool that takes nothing, and what one pass did not keep cannot be read.
  const auto copy = job.draft != nullptr ? std::make_shared<SeekableZstdFile>(File(job.draft->file().descriptor()),
                                                                              job.draft->max_size())
                                         : std::make_shared<SeekableZstdFile>(File(), 0);
  if (skimming || job.draft != nullptr || !input.reopen) {
    input.stream = std::make_unique<PeekableStream>(
        std::make_unique<MeteredStream>(std::move(input.stream), skimming ? max_skimmed : UINT64_MAX, ended));
    input.plain.reset();
    input.spool = copy;
    if (skimming) input.reopen = nullptr;
  }
  Case crash = skimming ? skim(std::move(input), job.refusal) : analyse(std::move(input), arrival.path, analysis);
  copy->finish();
  const bool has_core = job.draft != nullptr && ended && copy->problem().empty();
  if (!skimming && job.draft != nullptr && !copy->problem().empty())
    crash.derived.warnings.push_back("the core was read in one pass, because " + copy->problem());
  if (facts->time_is_local && facts->time) crash.circumstances.time = from_local(*facts->time);
  add_circumstances(crash, arrival, job.facts, job.settings);

  Warnings warnings = crash.derived.warnings;
  return {measured_from(std::move(crash)), has_core, std::move(warnings)};
}

}  // namespace inquest
