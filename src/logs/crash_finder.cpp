#include "logs/crash_finder.h"

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "logs/crash_assembler.h"
#include "logs/dialect_table.h"
#include "logs/line_reader.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t lines_before_phrase = 16, lines_after_phrase = 8, max_kept_size = 16 << 10;

/// The compiler vectorises a sum of bytes, but not std::count's wide counter.
std::uint64_t count_lines(std::string_view text) {
  constexpr std::size_t chunk = 128;
  std::uint64_t total = 0;
  for (; text.size() >= chunk; text.remove_prefix(chunk)) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < chunk; ++i) count = static_cast<std::uint8_t>(count + (text[i] == '\n' ? 1 : 0));
    total += count;
  }
  return total + static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
}

/// Where to start parsing in the whole lines of `text`, which come before the line with a phrase.
std::size_t start_of_context(std::string_view text, std::string_view line) {
  const std::size_t document = trim(line).starts_with('"') ? text.rfind("{\n") : npos;
  if (document != npos && (document == 0 || text[document - 1] == '\n')) return document;
  std::size_t start = text.size();
  for (std::size_t count = 0; count < lines_before_phrase && start > 0; ++count)
    start = start > 1 ? text.rfind('\n', start - 2) + 1 : 0;
  return start;
}

class CrashFinder {
 public:
  explicit CrashFinder(const LogScan& scan) : scan_(scan), lines_(scan.lines_before) {}

  void take(std::string_view block) {
    crash_phrase_finder().find_all(block, phrases_);
    auto phrase = phrases_.begin();
    for (std::size_t at = 0; at < block.size();) {
      if (!stretch_) {
        const std::size_t next = phrase == phrases_.end() ? block.size() : block.rfind('\n', phrase->position) + 1;
        skip(block.substr(at, next - at));
        at = next;
        if (at == block.size()) break;
      }
      const std::size_t end = block.find('\n', at);
      const std::string_view line = block.substr(at, end - at);
      if (!stretch_) start_stretch(line);
      for (; phrase != phrases_.end() && phrase->position < end; ++phrase) last_phrase_line_ = lines_ + 1;
      parse(line);
      if (stretch_is_over()) end_stretch();
      at = end + 1;
    }
  }

  LogScanResult finish() {
    result_.ends_within_report = stretch_ && stretch_->assembler.has_open_crash();
    if (stretch_) end_stretch();
    return result_;
  }

 private:
  /// Nothing is kept from one stretch of lines to the next, so memory does not grow with the log.
  struct Stretch {
    Stretch(const LogScan& scan, UnreadLines& unread)
        : assembler(scan.on_crash, scan.latest), router(assembler, unread, &assembler) {}
    CrashAssembler assembler;
    LineRouter router;
  };

  void skip(std::string_view text) {
    lines_ += count_lines(text);
    skipped_ += text.substr(saturating_sub(text.size(), max_kept_size + 1));
    if (skipped_.size() > max_kept_size)
      skipped_.erase(0, skipped_.find('\n', skipped_.size() - max_kept_size - 1) + 1);
  }

  void start_stretch(std::string_view first) {
    stretch_ = std::make_unique<Stretch>(scan_, result_.unread);
    std::string_view context = std::string_view(skipped_).substr(start_of_context(skipped_, first));
    lines_ -= count_lines(context);
    for (std::size_t end = 0; !context.empty(); context.remove_prefix(end + 1))
      parse(context.substr(0, end = context.find('\n')));
    skipped_.clear();
  }

  void parse(std::string_view line) {
    stretch_->assembler.start_line(++lines_);
    stretch_->router.take(line);
  }

  bool stretch_is_over() const {
    constexpr std::size_t usual_limit = 50'000;
    const CrashAssembler& assembler = stretch_->assembler;
    if (assembler.size() > 4 * usual_limit) return true;
    if (assembler.has_open_crash() || stretch_->router.is_in_document()) return false;
    return lines_ >= last_phrase_line_ + lines_after_phrase || assembler.size() > usual_limit;
  }

  void end_stretch() {
    stretch_->router.finish();
    stretch_->assembler.close_all();
    stretch_.reset();
  }

  const LogScan& scan_;
  LogScanResult result_;
  std::unique_ptr<Stretch> stretch_;
  std::vector<PhraseFinder::Found> phrases_;
  /// The last whole lines that were not parsed.
  std::string skipped_;
  std::uint64_t lines_;
  std::uint64_t last_phrase_line_ = 0;
};

}  // namespace

LogScanResult find_crashes(PeekableStream& stream, const LogScan& scan) {
  CrashFinder finder(scan);
  LineReader reader(stream, {});
  while (const auto block = reader.next_block()) {
    finder.take(*block);
    if (scan.on_progress) scan.on_progress();
  }
  return finder.finish();
}

std::string crash_reporters() {
  return names_of_dialects([](const Dialect& dialect) { return !dialect.crash_phrases.empty(); });
}

}  // namespace inquest
