#include "app/cases/log_cases.h"

#include <algorithm>
#include <ctime>
#include <deque>
#include <unordered_map>

#include "app/cases/dump_formats.h"
#include "base/hash.h"
#include "input/inputs.h"
#include "logs/crash_finder.h"
#include "logs/log_parser.h"
#include "model/without_memory.h"
#include "signature/accounts.h"
#include "signature/sighting.h"

namespace inquest {
namespace {

constexpr std::size_t id_digits = 24;

/// Holds the last cases of a log, so that the later lines of the same crashes can join them.
class RecentCases {
 public:
  explicit RecentCases(const std::function<void(Case)>& emit) : emit_(emit) {}

  void add(Case incoming) {
    constexpr std::size_t max_cases = 128, max_frames = 100'000;
    Sighting sighting = sighting_of(incoming.id, incoming.circumstances, incoming.derived);
    if (Held* same = find_same_crash(sighting)) {
      Circumstances& known = same->crash.circumstances;
      known.labels.merge(incoming.circumstances.labels);
      if (incoming.circumstances.time_source > known.time_source) merge_circumstances(known, incoming.circumstances);
      same->crash.derived = combine_accounts(std::move(same->crash.derived), std::move(incoming.derived));
      same->sightings.push_back(std::move(sighting));
      return;
    }
    Held& held = held_.emplace_back(Held{std::move(incoming), {std::move(sighting)}});
    for (const ThreadStack& thread : held.crash.derived.threads) held.frames += thread.frames.size();
    for (frames_ += held.frames; held_.size() > max_cases || (frames_ > max_frames && held_.size() > 1);) emit_oldest();
  }

  void flush() {
    while (!held_.empty()) emit_oldest();
  }

 private:
  struct Held {
    Case crash;
    std::vector<Sighting> sightings;
    std::size_t frames = 0;
  };

  Held* find_same_crash(const Sighting& sighting) {
    constexpr std::size_t max_accounts = 16;
    Held* best = nullptr;
    std::int64_t best_score = 1;
    for (Held& held : held_) {
      const auto is_distinct = [&](const Sighting& other) { return are_distinct(sighting, other); };
      if (held.sightings.size() == max_accounts || std::ranges::any_of(held.sightings, is_distinct)) continue;
      for (const Sighting& other : held.sightings) {
        const std::int64_t score = likeness(sighting, other);
        if (score < best_score) continue;
        best = &held;
        best_score = score;
      }
    }
    return best;
  }

  void emit_oldest() {
    frames_ -= held_.front().frames;
    emit_(std::move(held_.front().crash));
    held_.pop_front();
  }

  const std::function<void(Case)>& emit_;
  std::deque<Held> held_;
  std::size_t frames_ = 0;
};

/// Nothing in it comes from a binary, or from the lines after the report.
std::string content_of(const LoggedCrash& crash) {
  std::string content = fmt::format("{}\n{}\n{}\n{} {}", crash.time ? "" : crash.earlier_line, crash.headline,
                                    crash.message, crash.pid.value_or(0), crash.thread_pointer.value_or(0));
  for (const Frame& frame : crash.threads.empty() ? std::span<const LoggedFrame>() : crash.threads.front().frames)
    content += fmt::format("\n{} {} {}", frame.function, frame.line, frame.address.value_or(0));
  return content;
}

Circumstances circumstances_of(const LoggedCrash& crash, const WrapperFacts& facts, const std::string& path) {
  const std::optional<Time> time = crash.time           ? crash.time->time
                                   : crash.earlier_time ? crash.earlier_time
                                                        : facts.file_time;
  Circumstances circumstances{.path = path,
                              .time = time,
                              .time_source = crash.time ? TimeSource::label
                                             : time     ? TimeSource::file
                                                        : TimeSource::none};
  for (const auto& [key, value] : crash.labels) add_label(circumstances, key, value);
  return circumstances;
}

}  // namespace

bool looks_like_log(std::string_view start) {
  return !looks_like_dump(start) && !is_binary(start);
}

LogOutcome read_log_cases(Analyser& analyser, OpenInput input, const std::string& path, const LogReading& reading) {
  const std::string whole_path =
      path.starts_with("-/") || path == "-" || path.starts_with('(') ? path : absolute_path(path);
  const WrapperFacts& facts = *input.facts;
  RecentCases recent(reading.on_case);
  std::unordered_map<std::uint64_t, std::uint32_t> occurrences;
  LogScan scan{.on_progress = reading.on_progress,
               .latest = facts.file_time.value_or(std::time(nullptr)),
               .lines_before = reading.lines_before};
  scan.on_crash = [&](LoggedCrash crash) {
    // The same lines again are another crash, as a program can die twice in just the same way.
    const std::string content = content_of(crash) + (crash.time ? "" : std::to_string(reading.lines_before));
    Case made{
        .id = hash_in_hex(fmt::format("{}\n{}\n{}", whole_path, occurrences[hash64(content)]++, content), id_digits),
        .circumstances = circumstances_of(crash, facts, whole_path)};
    const bool has_time = crash.time.has_value();
    auto derived = analyser.analyse_logged(std::move(crash));
    if (!derived) return;
    if (derived->account && !has_time) derived->account->latest_time = facts.file_time;
    made.derived = std::move(*derived);
    recent.add(analyser.options().keep_memory ? std::move(made) : without_memory(std::move(made)));
  };
  const LogScanResult result = find_crashes(*input.stream, scan);
  recent.flush();
  LogOutcome outcome{.ends_within_report = result.ends_within_report};
  if (!result.unread.empty()) outcome.warnings.push_back("near a crash, " + result.unread.describe());
  if (const std::string damage = input.stream->damage(); !damage.empty())
    outcome.warnings.push_back(damage + "; the crashes before that point are counted");
  return outcome;
}

void add_host_to_id(std::string& id, const Circumstances& circumstances) {
  if (const auto host = circumstances.labels.find("host"); host != circumstances.labels.end())
    id = hash_in_hex(id + host->second, id_digits);
}

std::string why_no_crash() {
  return fmt::format(
      "it is not a dump, and no crash was found in its text; crashes are read as {} report them. `inquest stacks` "
      "reads backtraces without a crash",
      crash_reporters());
}

}  // namespace inquest
