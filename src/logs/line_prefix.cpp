#include "logs/line_prefix.h"

#include <algorithm>

#include <array>
#include <vector>
#include "base/scanner.h"
#include "logs/dialect_table.h"

namespace inquest {
namespace {

using Kind = LinePrefix::Kind;

bool is_time_char(char c) {
  return is_digit(c) || c == ':' || c == '-' || c == '.' || c == ',' || c == '/' || c == '+' || c == 'T' || c == 'Z';
}

bool is_name_char(char c) {
  return is_word_char(c) || c == '-' || c == '.';
}

bool is_time_stamp(std::string_view word) {
  const auto count = [&](char c) { return std::count(word.begin(), word.end(), c); };
  return word.size() >= 5 && is_digit(word.front()) && std::all_of(word.begin(), word.end(), is_time_char) &&
         (count(':') >= 2 || count('-') >= 2 || count('/') == 2 || (count('.') == 1 && !word.ends_with(':')) ||
          (word.size() >= 10 && count('.') == 0));
}

bool skip_month_and_day(Scanner& text) {
  Scanner ahead = text;
  const std::string_view month = ahead.take_while(is_letter);
  if (month.size() != 3 || !contains("JanFebMarAprMayJunJulAugSepOctNovDec", month) || !ahead.skip_spaces() ||
      !ahead.number() || !ahead.skip(" ")) {
    return false;
  }
  text = ahead;
  return true;
}

LinePrefix prefix_before(Kind kind, std::string_view tag, Scanner text) {
  text.skip(":");
  text.skip(" ");
  return {kind, tag, text.rest()};
}

bool is_level_or_stream(std::string_view word) {
  constexpr auto words = std::to_array<std::string_view>({"trace", "debug", "info", "notice", "warn", "warning",
                                                          "error", "err", "critical", "crit", "fatal", "panic", "log",
                                                          "stdout", "stderr", "kernel", "traps"});
  return std::ranges::count(words, to_lower(word)) > 0;
}

/// "program[pid]: ", or "program: ".
std::optional<LinePrefix> take_process(Scanner text, Kind kind, std::string_view host) {
  const std::string_view program =
      text.take_while([](char c) { return is_name_char(c) || c == '/' || c == '@' || c == '(' || c == ')'; });
  const std::string_view pid = text.skip("[") ? text.digits() : "";
  if (program.empty() || !text.skip(pid.empty() ? ":" : "]:") || (pid.empty() && !text.done() && text.peek() != ' '))
    return std::nullopt;
  text.skip(" ");
  return LinePrefix{kind, host.empty() ? program : host, text.rest(), program, pid};
}

std::optional<LinePrefix> take_bracketed(Scanner text, char close) {
  const std::string_view inside = trim(text.take_while([close](char c) { return c != close; }));
  if (!text.skip({&close, 1}) || inside.empty() || inside.size() > 100) return std::nullopt;
  const auto rank = [&](std::string_view number, bool is_sure) {
    LinePrefix prefix = prefix_before(Kind::rank, number, text);
    prefix.is_surely_rank = is_sure;
    return prefix;
  };
  if (text.skip("<stdout>") || text.skip("<stderr>")) return rank(inside.substr(inside.find(',') + 1), true);
  for (Scanner words(inside); !words.done(); words.skip_spaces()) {
    if (is_time_stamp(words.word())) return prefix_before(Kind::noise, {}, text);
  }
  const std::string_view number = inside.substr(inside.starts_with("rank") ? 4 : 0);
  if (parse_integer(number)) return rank(number, number != inside);
  if (contains(inside, " ") && !contains(inside, "pid=")) return std::nullopt;
  return prefix_before(Kind::other, inside, text);
}

/// Reads Open MPI's "host:pid", kubectl's "pod/NAME/CONTAINER", Ray's "pid=N", and a rank among other words.
void read_tag(std::string_view tag, WriterFacts& facts) {
  Scanner text(tag);
  const bool is_pod = text.skip("pod/");
  const std::string_view name = text.take_while(is_name_char);
  const bool has_pid = text.skip(":") && text.rest().size() >= 5 && parse_integer(text.rest());
  if (is_pod || has_pid) facts.host = facts.source.host = name;
  if (has_pid) facts.pid = parse_integer(text.rest());
  if (text = Scanner(tag); text.skip_past("pid=")) facts.pid = text.number();
  const std::string lower = to_lower(tag);
  if (text = Scanner(lower); text.skip_past("rank")) {
    text.take_while([](char c) { return contains(" =:_-", {&c, 1}); });
    if (const auto rank = text.number()) facts.rank = facts.source.rank = rank;
  }
}

/// A debugger's prompt, such as "(gdb)", has the form of a tag.
bool is_prompt(std::string_view line) {
  return std::ranges::any_of(dialects_with_initial(line.front()), [&](const Dialect* dialect) {
    const auto marker = dialect->parse_marker != nullptr ? dialect->parse_marker(line) : std::nullopt;
    return marker && marker->kind == Marker::Kind::prompt;
  });
}

}  // namespace

std::optional<LinePrefix> take_prefix(std::string_view line, const LinePrefix* previous) {
  Scanner text(line);
  text.skip_spaces();
  if (skip_month_and_day(text)) {
    text.take_while(is_time_char);
    text.skip(" ");
    return LinePrefix{.rest = text.rest(), .precedes_host = true};
  }
  // A quotation, and the stream's name in a container's log file.
  if (text.skip("> ") || text.skip("stderr F ") || text.skip("stdout F ")) return LinePrefix{.rest = text.rest()};
  if (text.skip("[")) return take_bracketed(text, ']');
  if (text.peek() == '(' && is_prompt(text.rest())) return std::nullopt;
  if (text.skip("(")) return take_bracketed(text, ')');
  if (text.skip("==")) {
    const std::string_view pid = text.digits();
    if (pid.empty() || !text.skip("==") || !(text.skip(" ") || text.done())) return std::nullopt;
    return LinePrefix{.kind = Kind::other, .tag = pid, .rest = text.rest(), .pid = pid};
  }

  Scanner after_stamp = text;
  const std::string_view stamp = after_stamp.take_while(is_time_char);
  if (is_time_stamp(stamp) && (after_stamp.done() || after_stamp.peek() == ' ' || after_stamp.skip("\t"))) {
    LinePrefix prefix = prefix_before(Kind::noise, {}, after_stamp);
    prefix.precedes_host = contains(stamp, "T");
    return prefix;
  }
  const Scanner start = text;
  const std::string_view name = text.take_while(is_name_char);
  if (name.empty()) return std::nullopt;
  if (text.rest() == ":" || text.rest().starts_with(": "))
    return prefix_before(parse_integer(name) ? Kind::rank : Kind::host, name, text);
  if (text.peek() == '[') return take_process(start, Kind::other, {});
  if (!text.skip_spaces()) return std::nullopt;
  if (text.skip("|")) return prefix_before(Kind::host, name, text);
  const auto process = is_level_or_stream(name) ? std::nullopt : take_process(text, Kind::syslog, name);
  const bool may_lack_pid =
      process && (process->program == "kernel" || (previous != nullptr && previous->precedes_host));
  return process && (may_lack_pid || !process->pid.empty()) ? process : std::nullopt;
}

std::size_t logger_prefix_size(std::string_view line) {
  std::optional<LinePrefix> last;
  for (std::size_t count = 0; count < 8; ++count) {
    const auto next = take_prefix(last ? last->rest : line, last ? &*last : nullptr);
    if (!next || (next->kind != Kind::noise && next->program.empty() && !next->tag.starts_with("pod/"))) break;
    last = next;
  }
  return last ? line.size() - last->rest.size() : 0;
}

void append_to_key(std::string& key, const LinePrefix& prefix) {
  if (prefix.tag.empty()) return;
  if (prefix.kind != Kind::learned) {
    key.append(prefix.tag).append(" ").append(prefix.program).append(" ").append(prefix.pid) += '\n';
    return;
  }
  for (Scanner text(prefix.tag); !text.done();) {
    key += text.take_while([](char c) { return !is_digit(c); });
    const std::string_view numbers = text.take_while(is_time_char);
    if (!is_time_stamp(numbers.substr(0, numbers.find_last_not_of(":,") + 1))) key += numbers;
  }
  key += '\n';
}

WriterFacts facts_of(std::span<const LinePrefix> prefixes) {
  WriterFacts facts;
  std::vector<std::string> parts;
  for (const LinePrefix& prefix : prefixes) {
    const std::string_view tag = prefix.tag;
    if (tag.empty()) continue;
    if (prefix.kind == Kind::rank) facts.source.rank = parse_integer(tag);
    if (prefix.is_surely_rank) facts.rank = facts.source.rank;
    if (prefix.kind == Kind::host || prefix.kind == Kind::syslog) facts.source.host = tag;
    // "name: " is pdsh's form, but also a program's or a log level's.
    const bool is_like_host = prefix.kind == Kind::host && !is_level_or_stream(tag) && facts.host.empty() &&
                              parts.empty() && (std::ranges::any_of(tag, is_digit) || prefix.rest.starts_with('['));
    if (is_like_host || prefix.kind == Kind::syslog) facts.host = tag;
    // A JSON record's prefix has "-" and 0 for what it lacks.
    if (!prefix.program.empty() && prefix.program != "-") facts.program = prefix.program;
    if (!prefix.pid.empty() && prefix.pid != "0") facts.pid = parse_integer(prefix.pid);
    if (prefix.kind == Kind::other || prefix.kind == Kind::learned) read_tag(tag, facts);
    std::string part = prefix.kind == Kind::rank ? "rank" : "";
    if (prefix.kind == Kind::learned) {
      append_to_key(part, prefix);
      part.erase(part.find_last_not_of(" \t\n:|>-") + 1);
    } else {
      part += tag;
    }
    if (!part.empty()) parts.push_back(std::move(part));
  }
  facts.source.label = join(parts, ":");
  return facts;
}

}  // namespace inquest
