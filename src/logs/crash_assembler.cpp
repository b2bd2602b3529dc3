#include "logs/crash_assembler.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "logs/crashing_stack.h"
#include "logs/log_time.h"

namespace inquest {
namespace {

constexpr std::size_t max_recent_lines = 12, max_open_crashes = 256;

/// A program's own handler says "caught signal 11" or the like, in any words.
int signal_mentioned_in(std::string_view line) {
  const std::string lower = to_lower(line);
  if (contains(lower, "segfault") || contains(lower, "segmentation ")) return signals::segv;
  int number = 0;
  for (Scanner text(line); number == 0 && text.skip_past("SIG");) number = core_signal_named(text.rest());
  if (Scanner text(lower); number == 0 && text.skip_past("signal")) {
    text.take_while([](char c) { return contains(" :=#(", {&c, 1}); });
    number = is_digit(text.peek()) ? core_signal_numbered(text.number()) : core_signal_named(text.rest());
  }
  return number == signals::quit ? 0 : number;
}

/// Whether the prefixes after the first `depth` name a process of their own.
bool names_other_process(const RoutedLine& line, std::size_t depth) {
  return std::ranges::any_of(std::span(line.prefixes).subspan(depth), [](const LinePrefix& prefix) {
    return !prefix.program.empty() || !prefix.pid.empty() || prefix.is_surely_rank;
  });
}

}  // namespace

bool CrashAssembler::OpenCrash::has(CrashPart part) const {
  return std::ranges::count(parts, part) > 0;
}

bool CrashAssembler::OpenCrash::is_written_by(const LogWriter& other) const {
  return writer == &other || std::ranges::count(stack_writers, &other) > 0;
}

/// A failed check prints its message and perhaps a stack; then the handler of SIGABRT prints the time and another.
bool CrashAssembler::OpenCrash::is_continued_by(const Headline& headline, const CrashDraft& next) const {
  if (parts.empty() || has(CrashPart::signal) || (draft.pid && next.pid && draft.pid != next.pid)) return false;
  if (!has(CrashPart::cause)) return !draft.has_stack || headline.part == CrashPart::signal;
  if (draft.needs_stack && !draft.has_stack) return false;
  if (headline.part == CrashPart::preamble) return !has(CrashPart::preamble);
  const int number = next.signal ? next.signal->number : 0;
  return headline.part == CrashPart::signal &&
         (number == 0 || number == signals::abort || number == signals::trap || number == signals::illegal);
}

void CrashAssembler::StackSink::add_stack(const LoggedStack& stack) {
  constexpr std::size_t max_frames_of_stack = 10'000, max_frames_of_crash = 30'000;
  if (crash == nullptr || stack.frames.empty()) return;
  const bool may_be_crashing = stack.is_crashing || stack.number == 1 || (stack.id && stack.id == crash->draft.thread);
  if (crash->frames > max_frames_of_crash * (may_be_crashing ? 2 : 1)) {
    ++crash->dropped_stacks;
    return;
  }
  DraftStack kept{{stack.id, stack.name, {}, stack.incomplete},
                  stack.dialect,
                  stack.is_crashing,
                  stack.is_headerless,
                  stack.number};
  for (const FrameHandle frame : stack.frames | std::views::take(max_frames_of_stack)) {
    kept.frames.push_back(owner.frames_[frame]);
    // A long name counts as several frames.
    crash->frames += 1 + (kept.frames.back().function.size() + kept.frames.back().file.size()) / 512;
    if (crash->frames > 3 * max_frames_of_crash) break;
  }
  if (kept.frames.size() < stack.frames.size())
    kept.incomplete = fmt::format("the log has {} in all", counted(stack.frames.size(), "frame"));
  crash->draft.stacks.push_back(std::move(kept));
}

FrameHandle CrashAssembler::add_frame(ParsedFrame parsed) {
  const auto offset = parsed.frame.function.empty() ? std::nullopt : parse_hex(parsed.offset);
  frames_.push_back({std::move(parsed.frame), std::move(parsed.module_path), std::move(parsed.build_id), offset});
  return static_cast<FrameHandle>(frames_.size() - 1);
}

void CrashAssembler::start_line(std::uint64_t number) {
  line_number_ = number;
}

void CrashAssembler::mark_active(OpenCrash& crash) const {
  crash.idle_lines = 0;
  crash.last_active = lines_seen_;
  crash.draft.last_line = line_number_;
}

CrashAssembler::OpenCrash& CrashAssembler::open(const RoutedLine& line) {
  constexpr std::size_t max_headline_size = 1024;
  if (open_.size() >= max_open_crashes) close_if([&](const OpenCrash& crash) { return &crash == &open_.back(); });
  OpenCrash& crash = open_.emplace_front();
  crash.writer = line.levels.back().writer;
  crash.depth = line.levels.back().depth;
  CrashDraft& draft = crash.draft;
  draft.latest_time = latest_;
  draft.headline = line.text.substr(0, max_headline_size);
  draft.first_line = line_number_;
  if (!recent_lines_.empty()) draft.previous_line = recent_lines_.back();
  for (const std::string& earlier : recent_lines_ | std::views::reverse) {
    const auto time = draft.earlier_time ? std::nullopt : find_log_time(earlier, latest_);
    if (!time) continue;
    draft.earlier_time = time->time;
    draft.earlier_line = earlier;
  }
  const WriterFacts facts = facts_of(std::span(line.prefixes).first(crash.depth));
  if (!facts.host.empty()) draft.labels["host"] = facts.host;
  if (facts.rank) draft.labels["rank"] = std::to_string(*facts.rank);
  draft.writer_pid = facts.pid;
  draft.writer_program = facts.program;
  return crash;
}

void CrashAssembler::on_headline(const RoutedLine& line, const Headline& headline) {
  is_headline_ = true;
  LogWriter& writer = *line.levels.back().writer;
  for (OpenCrash& crash : open_) {
    if (!read_detail(crash, line)) continue;
    mark_active(crash);
    return;
  }
  if (std::ranges::any_of(open_, [&](const OpenCrash& crash) {
        return crash.draft.quotes_logs && crash.dialects.front() != headline.dialect && is_space(line.text.front());
      }))
    return;

  CrashDraft alone;
  headline.read(line.text, alone);
  const bool is_observation = headline.part == CrashPart::observation;
  const auto is_rival = [&](const OpenCrash& crash) {
    return crash.is_written_by(writer) && crash.has(CrashPart::observation) == is_observation;
  };
  const auto rival = std::ranges::find_if(open_, is_rival);
  const bool continues = rival != open_.end() && !is_observation && rival->is_continued_by(headline, alone);
  if (!continues) close_if(is_rival);
  if (!is_observation) writer.parser.end_stack();
  OpenCrash& crash = continues ? *rival : open(line);
  CrashDraft& draft = crash.draft;
  const bool was_certain = continues && !draft.needs_stack && crash.has(CrashPart::cause);
  draft.needs_stack = false;
  if (!draft.time) draft.set_time(line.text.substr(0, headline.phrase_start + 32));
  headline.read(line.text, draft);
  draft.needs_stack = draft.needs_stack && !was_certain;
  draft.is_seen_from_outside = is_observation;
  crash.parts.push_back(headline.part);
  if (std::ranges::count(crash.dialects, headline.dialect) == 0) crash.dialects.push_back(headline.dialect);
  mark_active(crash);
}

bool CrashAssembler::read_detail(OpenCrash& crash, const RoutedLine& line) {
  const RoutedLine::Level* own = nullptr;
  for (const RoutedLine::Level& level : line.levels) {
    if (crash.is_written_by(*level.writer) && (own == nullptr || own->depth < crash.depth)) own = &level;
  }
  if (own == nullptr && crash.writer->key.starts_with(line.levels.back().writer->key)) own = &line.levels.back();
  if (own == nullptr || crash.draft.is_complete || trim(own->rest).empty() ||
      (own->writer != crash.writer && names_other_process(line, own->depth)))
    return false;
  crash.draft.is_indented = is_space(own->rest.front());
  constexpr std::size_t max_detail_size = 8192;
  return std::ranges::any_of(crash.dialects | std::views::reverse, [&](const Dialect* dialect) {
    return dialect->read_detail != nullptr &&
           dialect->read_detail(trim(own->rest).substr(0, max_detail_size), crash.draft);
  });
}

/// A program's own handler may give the signal and the program's version, just before its trace.
void CrashAssembler::read_handlers_words(CrashDraft& draft) const {
  constexpr std::size_t max_lines = 4;
  const auto lines = recent_lines_ | std::views::reverse | std::views::take(draft.is_unannounced ? max_lines : 1);
  const auto line = std::ranges::find_if(lines, signal_mentioned_in);
  if (line == lines.end() || contains(*line, draft.headline)) return;
  if (!draft.signal) draft.set_signal(signal_mentioned_in(*line));
  if (draft.is_unannounced) draft.set_time(*line);
  if (Scanner text(*line); !draft.labels.contains("build") && text.skip_past("version ") && is_digit(text.peek()))
    draft.set_version(text.take_while([](char c) { return is_word_char(c) || contains(".-+~", {&c, 1}); }));
}

void CrashAssembler::bind_stack(const RoutedLine& line) {
  LogWriter& writer = *line.levels.back().writer;
  const Dialect& dialect = *writer.parser.stack().dialect();
  auto found = std::ranges::find_if(open_, [&](const OpenCrash& crash) {
    return crash.is_written_by(writer) && !crash.has(CrashPart::observation) && !crash.draft.is_complete;
  });
  // Each stack that a program prints unannounced may be a crash of its own, but a debugger lists many threads.
  if (found != open_.end() && found->parts.empty() && dialect.is_self_report && !writer.parser.stack().has_header()) {
    found->draft.is_complete = true;
    found = open_.end();
  }
  if (found == open_.end()) {
    found = std::ranges::find_if(open_, [&](const OpenCrash& crash) {
      constexpr std::uint64_t near = 4;
      const bool is_related = crash.writer->key.starts_with(writer.key) ||
                              (writer.key.starts_with(crash.writer->key) && lines_seen_ - crash.last_active <= near);
      return is_related && !crash.draft.has_stack && !crash.has(CrashPart::observation) && !crash.draft.is_complete;
    });
  }
  OpenCrash& crash = found != open_.end() ? *found : open(line);
  if (found == open_.end()) {
    crash.draft.reporters = {std::string(dialect.name)};
    crash.draft.is_unannounced = true;
    crash.draft.is_printed_by_handler = dialect.is_self_report;
    crash.draft.set_time(line.text);
  }
  if (!crash.draft.has_stack && (found == open_.end() || dialect.is_self_report)) read_handlers_words(crash.draft);
  crash.draft.has_stack = true;
  if (std::ranges::count(crash.stack_writers, &writer) == 0) crash.stack_writers.push_back(&writer);
  static_cast<StackSink&>(writer.sink).crash = &crash;
}

void CrashAssembler::on_line(const RoutedLine& line, bool is_of_stack, bool starts_stack) {
  const bool is_headline = std::exchange(is_headline_, false);
  LogWriter& writer = *line.levels.back().writer;
  ++lines_seen_;
  const StackBuilder& stack = writer.parser.stack();
  // Another program's handler has begun.
  if (!is_of_stack && stack.has_frames() && stack.dialect()->family == glibc_family &&
      signal_mentioned_in(line.text) != 0)
    writer.parser.end_stack();
  if (is_of_stack) last_stack_line_ = line_number_;
  if (starts_stack && writer.parser.stack().dialect() != nullptr) bind_stack(line);
  bool is_read = is_headline;
  for (OpenCrash& crash : open_) {
    const bool is_detail = !is_read && read_detail(crash, line);
    is_read = is_read || is_detail;
    if (is_detail || (is_of_stack && static_cast<const StackSink&>(writer.sink).crash == &crash)) {
      mark_active(crash);
    } else if (crash.is_written_by(writer) && !names_other_process(line, line.levels.back().depth)) {
      ++crash.idle_lines;
    }
  }
  close_if([&](const OpenCrash& crash) {
    // In a log that many processes share, their lines come between those of a report.
    constexpr std::uint64_t shared_lines = 100;
    return crash.draft.is_complete || crash.idle_lines > crash.draft.patience ||
           lines_seen_ - crash.last_active > shared_lines + 2 * static_cast<std::uint64_t>(crash.draft.patience);
  });

  constexpr std::size_t max_size = 300;
  if (is_of_stack) return;
  recent_lines_.emplace_back(line.text.substr(0, max_size));
  if (recent_lines_.size() > max_recent_lines) recent_lines_.pop_front();
}

void CrashAssembler::close_if(const std::function<bool(const OpenCrash&)>& should_close) {
  for (auto next = open_.end(); next != open_.begin();) {
    OpenCrash& crash = *--next;
    if (!should_close(crash)) continue;
    for (LogWriter* writer : crash.stack_writers) {
      auto& sink = static_cast<StackSink&>(writer->sink);
      if (sink.crash != &crash) continue;
      writer->parser.end_stack();
      sink.crash = nullptr;
    }
    CrashDraft draft = std::move(crash.draft);
    const bool is_only_preamble = !crash.parts.empty() && !crash.has(CrashPart::cause) &&
                                  !crash.has(CrashPart::signal) && !crash.has(CrashPart::observation);
    bool is_crash = !draft.stacks.empty() || !(draft.needs_stack || draft.is_unannounced);
    if (is_only_preamble && !draft.signal) draft.is_unannounced = true;
    is_crash = is_crash && (!draft.is_unannounced || !draft.stacks.empty());
    for (const Dialect* dialect : crash.dialects) {
      draft.reporters.emplace_back(dialect->name);
      is_crash = is_crash && (dialect->finish_crash == nullptr || dialect->finish_crash(draft));
    }
    if (crash.dropped_stacks > 0)
      draft.warnings.push_back(fmt::format("the report is too large to keep whole, so {} left out",
                                           counted(crash.dropped_stacks, "thread was", "threads were")));
    next = open_.erase(next);
    if (!is_crash) continue;
    choose_crashing_stack(draft);
    visit_(std::move(draft));
  }
}

void CrashAssembler::close_all() {
  close_if([](const OpenCrash&) { return true; });
}

}  // namespace inquest
