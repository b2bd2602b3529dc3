#include "stacks/log.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <set>
#include "base/text.h"
#include "base/text_decoder.h"
#include "base/unicode.h"
#include "logs/dialect_table.h"
#include "logs/log_parser.h"
#include "stacks/activity.h"
#include "stacks/listings.h"
#include "stacks/saved.h"

namespace inquest {
namespace {

/// Stores what the parser finds in a ThreadTable.
class TableSink final : public LogSink {
 public:
  explicit TableSink(ThreadTable& table) : table_(table), loader_(table) {}

  FrameHandle add_frame(ParsedFrame parsed) override {
    return table_.add_frame(std::move(parsed.frame), std::move(parsed.offset));
  }

  bool takes_lock(FrameHandle frame) const override { return is_lock_function(table_.frame(frame).plain_name); }

  WriterSink& add_writer(const WriterFacts& facts) override {
    limits_.add_writer();
    Source source = facts.source;
    // One host's syslog has the lines of many processes.
    if (!labels_.insert(source.label).second && facts.pid) source.label += fmt::format(":{}", *facts.pid);
    return writers_.emplace_back(std::move(source), table_, limits_);
  }

  std::string_view record_mark() const override { return saved_mark; }

  void add_record(std::string_view line) override {
    limits_.add_process();
    limits_.add_stacks(saved_.emplace_back(loader_.load(line)).threads.size());
  }

  std::vector<ProcessRow> take_processes() {
    std::vector<ProcessRow> processes = std::move(saved_);
    for (Listings& writer : writers_) writer.move_to(processes);
    return processes;
  }

  std::size_t repeated_stacks() const {
    std::size_t count = 0;
    for (const Listings& writer : writers_) count += writer.repeated_stacks();
    return count;
  }

 private:
  ThreadTable& table_;
  LogLimits limits_;
  SavedStacksLoader loader_;
  std::deque<Listings> writers_;
  std::set<std::string> labels_;
  std::vector<ProcessRow> saved_;
};

std::string why_no_backtrace(const UnreadLines& unread) {
  const std::string formats = names_of_dialects([](const Dialect& dialect) { return dialect.parse_frame != nullptr; });
  return fmt::format("{}; the supported formats are those of {}",
                     unread.empty() ? "no backtrace was found in it" : "it has no backtrace in a supported format",
                     formats);
}

}  // namespace

Source source_of_file(const std::string& path) {
  return {.name = path, .label = path};
}

void read_log(PeekableStream& stream, const std::string& path, ThreadTable& table, Warnings& warnings) {
  if (is_binary(stream.start())) throw WrongKind("it is neither a backtrace log nor a core dump");
  TableSink sink(table);
  const UnreadLines unread = parse_log(stream, sink);
  if (!unread.empty()) warnings.push_back(path + ": " + unread.describe());
  if (const std::size_t repeats = sink.repeated_stacks(); repeats > 0) {
    warnings.push_back(fmt::format("{}: {} a thread that was already listed, and not counted again", path,
                                   counted(repeats, "stack is of", "stacks are of")));
  }
  std::vector<ProcessRow> processes = sink.take_processes();
  if (processes.empty() && !stream.damage().empty()) throw Error(stream.damage());
  if (processes.empty()) throw WrongKind(why_no_backtrace(unread));
  if (!stream.damage().empty())
    warnings.push_back(fmt::format("{}: {}; the threads before that point are counted", path, stream.damage()));

  for (ProcessRow& process : processes) {
    Source& source = process.source;
    const bool has_writer = !source.label.empty() && !source.label.starts_with('#');
    source.name = processes.size() == 1 ? path : path + (has_writer ? ":" : "") + source.label;
    if (!has_writer) source.label = source.name;
    table.processes.push_back(std::move(process));
  }
}

}  // namespace inquest
