#include "stacks/log.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "logs/line_prefix.h"
#include "logs/line_reader.h"
#include "stacks/logs/log_channel.h"
#include "stacks/saved.h"

namespace inquest {
namespace {

/// Sends each line to the channel of the rank or host that wrote it.
class Demultiplexer {
 public:
  explicit Demultiplexer(ThreadTable& table)
      : table_(table), cache_(table), loader_(table), plain_(&open("", {}).channel) {}

  void take(std::string_view line) {
    if (line.starts_with('#') && plain_->take_known_frame(line)) return;
    const std::string_view content = trim(line);
    // On some CPUs gdb says this of every thread, and trying each dialect on it is slow.
    if (content.starts_with("warning: Section ")) {
      plain_->take_other(line);
      return;
    }
    // gdb announces each thread so before it lists them.
    if (content.empty() || content.starts_with("[New ") || take_saved(content) || plain_->take(content)) return;
    take_prefixed(line);
  }

  void take_prefixed(std::string_view line) {
    constexpr int max_prefixes = 5;
    LogChannel* channel = plain_;
    std::string_view for_channel = line;
    std::vector<LinePrefix> prefixes;
    key_.clear();
    for (auto prefix = take_prefix(line); prefix && prefixes.size() < max_prefixes;
         prefix = take_prefix(prefix->rest)) {
      // Taking out a pager's prompt joins two lines, and so can leave the same tag twice.
      if (std::any_of(prefixes.begin(), prefixes.end(),
                      [&](const LinePrefix& earlier) { return earlier.tag == prefix->tag; }))
        prefix->tag = {};
      prefixes.push_back(*prefix);
      if (!prefix->tag.empty()) key_.append(key_.empty() ? "" : ":").append(prefix->tag);
      const std::string_view rest = trim(prefix->rest);
      if (rest.empty() || take_saved(rest)) return;
      // "warning: " looks like a host's tag too, so only a stack can open a channel.
      const auto known = writers_.find(key_);
      if (known == writers_.end() && !LogChannel::can_start_with(rest)) continue;
      channel = &(known != writers_.end() ? known->second : open(key_, prefixes)).channel;
      for_channel = prefix->rest;
      if (channel->take(rest)) return;
    }
    channel->take_other(for_channel);
  }

  std::vector<ProcessRow> finish(const std::string& path, Warnings& warnings) {
    std::vector<ProcessRow> processes = std::move(saved_);
    std::size_t not_understood = 0;
    std::size_t repeats = 0;
    for (Writer* writer : in_order_) {
      writer->channel.finish();
      not_understood += writer->channel.not_understood;
      repeats += writer->channel.snapshots.repeats;
      auto& snapshots = writer->channel.snapshots.finished;
      for (std::size_t i = 0; i < snapshots.size(); ++i) {
        snapshots[i].source = writer->source;
        if (snapshots.size() > 1) snapshots[i].source.label += fmt::format("#{}", i + 1);
        processes.push_back(std::move(snapshots[i]));
      }
    }
    if (not_understood > 0)
      warnings.push_back(fmt::format("{}: {} like a frame, but could not be read", path,
                                     counted(not_understood, "line looks", "lines look")));
    if (repeats > 0)
      warnings.push_back(fmt::format("{}: {} a thread that was already listed, and not counted again", path,
                                     counted(repeats, "stack is of", "stacks are of")));
    return processes;
  }

 private:
  struct Writer {
    Source source;
    LogChannel channel;
  };

  Writer& open(const std::string& key, const std::vector<LinePrefix>& prefixes) {
    tally_.add_writer();
    Source source;
    std::vector<std::string> parts;
    for (const LinePrefix& prefix : prefixes) {
      if (prefix.kind == LinePrefix::Kind::rank) source.rank = parse_integer(prefix.tag);
      if (prefix.kind == LinePrefix::Kind::host) source.host = prefix.tag;
      if (!prefix.tag.empty())
        parts.push_back((prefix.kind == LinePrefix::Kind::rank ? "rank" : "") + std::string(prefix.tag));
    }
    source.label = join(parts, ":");
    return *in_order_.emplace_back(&writers_.try_emplace(key, Writer{source, {table_, cache_, tally_}}).first->second);
  }

  bool take_saved(std::string_view content) {
    if (content.front() != saved_mark.front() || !content.starts_with(saved_mark)) return false;
    tally_.add_process();
    tally_.add_stacks(saved_.emplace_back(loader_.load(content)).threads.size());
    return true;
  }

  ThreadTable& table_;
  FrameCache cache_;
  LogLimits tally_;
  ProcessLoader loader_;
  std::map<std::string, Writer> writers_;
  std::vector<Writer*> in_order_;
  LogChannel* plain_;
  std::vector<ProcessRow> saved_;
  std::string key_;
};

}  // namespace

Source source_of_file(const std::string& path) {
  return {.name = path, .label = path};
}

void read_log(PeekableStream& stream, const std::string& path, ThreadTable& table, Warnings& warnings) {
  const std::string_view start = stream.start();
  const bool is_binary = detect_encoding(start).encoding == Encoding::bytes &&
                         std::count(start.begin(), start.end(), '\0') * 8 > std::ssize(start);
  if (is_binary || start.starts_with("\177ELF")) throw WrongKind("it is neither a backtrace log nor a core dump");
  Demultiplexer lines(table);
  LineReader reader(stream);
  while (auto block = reader.next_block()) {
    while (!block->empty()) {
      const std::size_t end = block->find('\n');
      lines.take(block->substr(0, end));
      block->remove_prefix(end + 1);
    }
  }
  std::vector<ProcessRow> processes = lines.finish(path, warnings);
  if (processes.empty() && !stream.damage().empty()) throw Error(stream.damage());
  if (processes.empty()) throw WrongKind("no backtrace was found in it");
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
