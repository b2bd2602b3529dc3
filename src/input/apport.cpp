#include "input/apport.h"

#include <algorithm>

#include "base/base64.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t max_text_size = 64 << 20;
constexpr std::size_t max_field_size = 1024;

void take_field(std::string_view line, WrapperFacts& facts) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return;
  const std::string_view key = line.substr(0, colon);
  const std::string_view value = trim(line.substr(colon + 1));
  const std::vector<std::string_view> words = split_words(value);
  add_apport_label(key, value, facts.labels);
  if (key != "Date" || words.size() != 5) return;
  try {
    // "Sun Mar  1 10:00:00 2026", with no zone.
    facts.time = parse_time(fmt::format("{} {} {} {}", words[2], words[1], words[4], words[3]));
    facts.time_is_local = true;
  } catch (const Error&) {
    // Old versions wrote the date in the user's language; the file's time is then used.
    facts.time.reset();
  }
}

/// A field is "Key: value", and continues on lines that start with a space.
class ApportStream final : public Stream {
 public:
  ApportStream(std::unique_ptr<Stream> report, std::shared_ptr<WrapperFacts> facts)
      : report_(std::move(report)), facts_(std::move(facts)) {
    in_core_ = read_fields(true);
    if (in_core_) text_ = std::string();
  }

  std::size_t read(ByteSpan out) override {
    if (!in_core_) {
      const std::size_t count = text_.copy(reinterpret_cast<char*>(out.data()), out.size(), text_position_);
      text_position_ += count;
      return count;
    }
    std::size_t done = 0;
    while (done < out.size()) {
      if (unread_.empty() && !decode_more()) {
        in_core_ = false;
        read_fields(false);
        break;
      }
      const std::size_t count = std::min(unread_.size(), out.size() - done);
      std::copy_n(unread_.data(), count, out.data() + done);
      unread_ = unread_.subspan(count);
      done += count;
    }
    return done;
  }

  std::string damage() const override { return damage_.empty() ? report_->damage() : damage_; }

 private:
  bool refill() {
    if (pending_.empty()) pending_ = ByteView(buffer_).first(report_->read(buffer_));
    return !pending_.empty();
  }

  /// The buffered part of the current line, with its line end if that is buffered.
  std::string_view take_line_part() {
    const std::string_view rest = as_text(pending_);
    const std::string_view part = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    pending_ = pending_.subspan(part.size());
    return part;
  }

  /// Returns false at the end of the core. apport pads each line separately, and a line can be megabytes long.
  bool decode_more() {
    if (!refill() || (line_start_ && pending_.front() != ' ')) return false;
    const std::string_view part = take_line_part();
    line_start_ = part.ends_with('\n');
    encoded_ += trim(part);
    const std::size_t size = line_start_ ? encoded_.size() : encoded_.size() / 4 * 4;
    try {
      decoded_ = from_base64(std::string_view(encoded_).substr(0, size));
    } catch (const Error&) {
      damage_ = "the compressed data in the apport report is damaged: it is not base64";
      return false;
    }
    encoded_.erase(0, size);
    unread_ = decoded_;
    return true;
  }

  /// Returns true if it stopped at the CoreDump field.
  bool read_fields(bool before_core) {
    std::string line;
    while (refill()) {
      const std::string_view part = take_line_part();
      if (before_core) text_ += part;
      if (text_.size() > max_text_size) fail("the apport report's text is larger than the limit of 64 MiB");
      line += part.substr(0, max_field_size - line.size());
      if (!part.ends_with('\n')) continue;
      if (before_core && !line.starts_with(' ') && trim(line) == "CoreDump: base64") return true;
      take_field(line, *facts_);
      line.clear();
    }
    return false;
  }

  std::unique_ptr<Stream> report_;
  std::shared_ptr<WrapperFacts> facts_;
  Bytes buffer_ = Bytes(64 << 10);
  ByteView pending_;
  std::string text_;
  std::size_t text_position_ = 0;
  bool in_core_ = false;
  bool line_start_ = true;
  /// Base64 that does not yet make a group of four characters.
  std::string encoded_;
  Bytes decoded_;
  ByteView unread_;
  std::string damage_;
};

}  // namespace

void add_apport_label(std::string_view key, std::string_view value, std::map<std::string, std::string>& labels) {
  const std::vector<std::string_view> words = split_words(value);
  if (words.empty()) return;
  if (key == "DistroRelease") labels["system"] = value;
  if (key == "Uname" && words.size() > 1) labels["kernel"] = words[1];
  if (key == "Package") {
    labels["package"] = words[0];
    if (words.size() > 1 && is_digit(words[1].front())) labels["package_version"] = words[1];
  }
}

bool is_apport_report(std::string_view start) {
  return start.starts_with("ProblemType: ");
}

std::unique_ptr<Stream> core_in_apport_report(std::unique_ptr<Stream> report, std::shared_ptr<WrapperFacts> facts) {
  return std::make_unique<ApportStream>(std::move(report), std::move(facts));
}

}  // namespace inquest
