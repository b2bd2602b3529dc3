#include "logs/pending_frame.h"

#include <utility>

#include "base/text.h"

namespace inquest {
namespace {

/// Each further line makes the dialect examine the whole frame again.
constexpr int max_lines = 256;

/// The space at a line break is often lost, but it can be restored next to these words.
bool is_between_words(std::string_view before, std::string_view after) {
  return after.starts_with("at ") || after.starts_with("from ") || before.ends_with(" in") ||
         before.ends_with(") at") || before.ends_with(") from");
}

}  // namespace

void PendingFrame::start(const Dialect& dialect, const NumberedLine& line, std::uint64_t line_hash,
                         const std::optional<FrameCache::Entry>& cached) {
  dialect_ = &dialect;
  number_ = line.number;
  line_hash_ = line_hash;
  cached_ = cached;
  text_ = line.text.substr(0, max_frame_size);
  first_line_size_ = text_.size();
  lines_ = 1;
}

bool PendingFrame::extend(std::string_view line) {
  if (empty() || dialect_->continues_frame == nullptr || text_.size() >= max_frame_size || lines_ >= max_lines ||
      !dialect_->continues_frame(text_, line)) {
    return false;
  }
  // A tool wraps between words and indents the rest; a terminal wraps anywhere.
  if (is_space(line.front()) || is_between_words(text_, line)) text_ += ' ';
  text_ += trim(line).substr(0, max_frame_size);
  ++lines_;
  return true;
}

void PendingFrame::flush_to(StackBuilder& stack) {
  const Dialect& dialect = *std::exchange(dialect_, nullptr);
  const std::string_view first_line = std::string_view(text_).substr(0, first_line_size_);
  auto entry = cached_ && lines_ == 1 ? cached_ : cache_.read(dialect, text_, lines_ > 1);
  if (!entry && lines_ > 1) {
    // The later lines were not part of the frame after all.
    entry = cache_.read(dialect, first_line, false);
    unread_.add_if_frame_like(std::string_view(text_).substr(first_line_size_));
  }
  if (!entry) {
    unread_.add("#" + std::to_string(number_) + " " + std::string(first_line));
    return;
  }
  stack.add_frame(entry->frame);
  if (entry->takes_lock) {
    stack.add_lock(dialect, text_);
  } else if (!entry->may_continue && lines_ == 1 && line_hash_ != 0 && number_ <= INT32_MAX) {
    cache_.add_line({line_hash_, &dialect, static_cast<std::int32_t>(number_), entry->frame});
  }
}

}  // namespace inquest
