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
  if (words.empty()) return;
  if (key == "DistroRelease") facts.labels["system"] = value;
  if (key == "Uname" && words.size() > 1) facts.labels["kernel"] = words[1];
  if (key == "Package") {
    facts.labels["package"] = words[0];
    if (words.size() > 1 && is_digit(words[1].front())) facts.labels["package_version"] = words[1];
  }
  if (key != "Date" || words.size() != 5) return;
  try {
    // "Sun Mar  1 10:00:00 2026", with no zone.
    facts.time = parse_time(fmt::format("{} {} {} {}", words[2], words[1], words[4], words[3]));
    facts.time_is_local = true;
  } catch (const Error&) {
    // Old versions wrote the date in the user's language; the file's time then stands in.
    facts.time.reset();
  }
}

/// A field is "Key: value", and goes on over lines that start with a space.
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
      if (!refill() || (line_start_ && pending_.front() != ' ')) {
        in_core_ = false;
        read_fields(false);
        break;
      }
      done += decode(out.subspan(done));
    }
    return done;
  }

  std::string damage() const override { return report_->damage(); }

 private:
  bool refill() {
    if (pending_.empty()) pending_ = ByteView(buffer_).first(report_->read(buffer_));
    return !pending_.empty();
  }

  /// Up to the end of a line. Each line is padded on its own.
  std::size_t decode(ByteSpan out) {
    std::size_t taken = 0;
    std::size_t made = 0;
    for (line_start_ = false; taken < pending_.size() && made < out.size() && !line_start_;) {
      const std::uint8_t c = pending_[taken++];
      if (const std::uint8_t value = base64_values[c]; value != not_base64) {
        bits_ = bits_ << 6 | value;
        bit_count_ += 6;
        if (bit_count_ < 8) continue;
        bit_count_ -= 8;
        out[made++] = static_cast<std::uint8_t>(bits_ >> bit_count_);
      } else {
        if (c == '=') bit_count_ = 0;
        line_start_ = c == '\n';
      }
    }
    pending_ = pending_.subspan(taken);
    return made;
  }

  /// Returns whether it stopped at the core.
  bool read_fields(bool before_core) {
    std::string line;
    while (refill()) {
      const std::string_view rest = as_text(pending_);
      const std::string_view part = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      pending_ = pending_.subspan(part.size());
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
  unsigned bits_ = 0;
  unsigned bit_count_ = 0;
};

}  // namespace

bool is_apport_report(std::string_view start) {
  return start.starts_with("ProblemType: ");
}

std::unique_ptr<Stream> core_in_apport_report(std::unique_ptr<Stream> report, std::shared_ptr<WrapperFacts> facts) {
  return std::make_unique<ApportStream>(std::move(report), std::move(facts));
}

}  // namespace inquest
