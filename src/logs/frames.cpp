#include "logs/frames.h"

#include <algorithm>

#include "base/scanner.h"
#include "binary/demangle.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

/// Cuts `text` at the last `separator`, and returns what followed it.
std::string_view cut_last(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  if (at == npos) return {};
  const std::string_view tail = text.substr(at + separator.size());
  text = text.substr(0, at);
  return trim(tail);
}

void set_function(Frame& frame, std::string_view name) {
  name = trim(name);
  const bool unknown = name.find_first_not_of("?() ") == npos || name == "n/a" || name == "(unknown)" ||
                       name == "<unknown function>" || name == "<nosymbols>" || name.starts_with("___lldb_unnamed") ||
                       name.starts_with("0x");
  if (!unknown) frame.function = name.starts_with("_Z") || name.starts_with("_R") ? demangle(name) : std::string(name);
}

/// Reads "file:line" or "file:line:column".
bool set_position(Frame& frame, std::string_view position) {
  auto line = parse_integer(cut_last(position, ":"));
  std::string_view file = position;
  if (const auto earlier = line ? parse_integer(cut_last(file, ":")) : std::nullopt) {
    line = earlier;
    position = file;
  }
  if (!line || contains(position, "\"")) return false;
  frame.file = position;
  frame.line = static_cast<int>(*line);
  return true;
}

/// Takes " at file:line" or " from module" off the end.
bool cut_location(std::string_view& text, Frame& frame) {
  std::string_view before = text;
  if (set_position(frame, cut_last(before, " at "))) {
    text = before;
    return true;
  }
  for (const std::string_view word : {") from ", ") at "}) {
    before = text;
    const std::string_view module = cut_last(before, word);
    if (module.empty() || module.find_first_of("\")") != npos) continue;
    frame.module = base_name(module);
    text = text.substr(0, before.size() + 1);
    return true;
  }
  return false;
}

/// A name can hold " (" too, but only gdb's arguments are empty at the end or start with "name=".
std::size_t find_arguments(std::string_view text) {
  for (std::size_t at = text.find(" ("); at != npos; at = text.find(" (", at + 1)) {
    Scanner inside(text.substr(at + 2));
    inside.skip_spaces();
    if (inside.done() || inside.rest() == ")" || inside.skip("...)")) return at;
    const bool named =
        !inside.take_while([](char c) { return is_word_char(c) || c == '#' || c == '@' || c == '$' || c == '.'; })
             .empty();
    if (named && (inside.skip("=") || inside.done())) return at;
  }
  return npos;
}

std::optional<ParsedFrame> parse_gdb(std::string_view text, Frame frame) {
  const bool located = cut_location(text, frame);
  const std::size_t arguments = find_arguments(text);
  if (!frame.address && !located && arguments == npos && !(text.starts_with('<') && text.ends_with('>')))
    return std::nullopt;
  set_function(frame, text.substr(0, arguments));
  return ParsedFrame{std::move(frame)};
}

/// eu-stack's "function - module  file:line", or coredumpctl's "function (module + 0x1f)".
ParsedFrame parse_elfutils(std::string_view text, Frame frame) {
  std::string_view before = text;
  const std::string_view last_word = text.substr(text.rfind(' ') + 1);
  if (!contains(last_word, "::") && set_position(frame, last_word))
    text = trim(text.substr(0, text.size() - last_word.size()));
  std::string_view module = cut_last(before, " (");
  if (text.starts_with("- ")) {
    frame.module = base_name(text.substr(2));
    text = {};
  } else if (contains(text, " - ")) {
    frame.module = base_name(cut_last(text, " - "));
  } else if (!module.empty() && (contains(module, " + 0x") || module.ends_with('>') ||
                                 (module.ends_with(')') && !contains(before, "<") && !contains(before, "(")))) {
    module.remove_suffix(1);
    frame.module_offset = parse_hex(cut_last(module, " + ")).value_or(0);
    if (module != "n/a") frame.module = base_name(module);
    text = before;
  }
  set_function(frame, text);
  return {std::move(frame)};
}

/// lldb's "module`function(arguments) + 63 at file:line".
ParsedFrame parse_lldb(std::string_view text, Frame frame) {
  const std::size_t tick = text.find('`');
  frame.module = text.substr(0, tick);
  text = tick == npos ? "" : text.substr(tick + 1);
  if (text.ends_with(" [opt]")) text.remove_suffix(6);
  cut_location(text, frame);
  if (std::string_view before = text; parse_integer(cut_last(before, " + "))) text = before;
  if (const std::size_t inlined = text.find(" [inlined] "); inlined != npos) {
    text.remove_prefix(inlined + 11);
    frame.inlined = true;
  }
  for (std::size_t at = text.find('('); at != npos; at = text.find('(', at + 1)) {
    Scanner inside(text.substr(at + 1));
    if (!inside.take_while(is_word_char).empty() && inside.skip("=")) text = text.substr(0, at);
  }
  set_function(frame, text);
  return {std::move(frame)};
}

/// PyTorch's "function + 0x42 (0x7f10 in module)".
std::optional<ParsedFrame> parse_pytorch(std::string_view text) {
  Scanner place(cut_last(text, " (0x"));
  Frame frame{.address = parse_hex(place.hex_digits())};
  if (!frame.address || !place.skip(" in ")) return std::nullopt;
  frame.module = base_name(place.rest().substr(0, place.rest().rfind(')')));
  cut_last(text, " + 0x");
  set_function(frame, text);
  return ParsedFrame{std::move(frame)};
}

std::optional<Address> windows_word(std::string_view word) {
  std::string digits(word);
  std::erase(digits, '`');
  return digits.size() == 8 || digits.size() == 16 ? parse_hex(digits) : std::nullopt;
}

std::optional<ParsedFrame> parse_windows(Scanner text, Dialect dialect) {
  ParsedFrame parsed;
  if (Scanner ahead = text; ahead.hex_digits().size() <= 4 && ahead.skip_spaces()) text = ahead;
  parsed.frame.inlined = text.skip("(Inline Function)") || text.skip("(Inline)");
  text.skip_spaces();
  std::size_t columns = 0;
  for (Scanner ahead = text;; text = ahead) {
    const std::string_view word = ahead.word();
    const auto value = windows_word(word);
    if (!value && word != ":" && !word.starts_with("--------")) break;
    if (++columns == 2 && dialect == Dialect::dr_watson) parsed.return_address = value;
    ahead.skip_spaces();
  }
  if (columns < (dialect == Dialect::dr_watson ? 6 : parsed.frame.inlined ? 1 : 2)) return std::nullopt;
  std::string_view site = trim(text.rest());
  std::string_view position = site.ends_with(']') ? cut_last(site, " [") : "";
  if (!position.empty()) {
    position.remove_suffix(1);
    parsed.frame.line = static_cast<int>(parse_integer(cut_last(position, " @ ")).value_or(0));
    parsed.frame.file = position;
  }
  cut_last(site, " (FPO:");
  if (site.starts_with("0x")) {
    parsed.frame.address = Scanner(site).address();
    return parsed;
  }
  parsed.offset = cut_last(site, "+0x");
  const std::size_t bang = site.find('!');
  parsed.frame.module = site.substr(0, bang);
  if (bang == npos) parsed.frame.module_offset = parse_hex(parsed.offset).value_or(0);
  if (bang != npos) set_function(parsed.frame, site.substr(bang + 1));
  return bang != npos || !parsed.offset.empty() ? std::optional(parsed) : std::nullopt;
}

std::optional<ParsedFrame> parse_apple(Scanner text) {
  if (!text.number() || !text.skip_spaces()) return std::nullopt;
  const std::string_view rest = text.rest();
  const std::size_t at = std::min(rest.find(" 0x"), rest.find("\t0x"));
  if (at == npos) return std::nullopt;
  text = Scanner(rest.substr(at + 1));
  Frame frame{.address = text.address(), .module = std::string(trim(rest.substr(0, at)))};
  std::string_view name = trim(text.rest());
  if (std::string_view before = name; name.ends_with(')')) {
    const std::string_view position = cut_last(before, " (");
    if (set_position(frame, position.substr(0, position.size() - 1))) name = before;
  }
  const auto offset = parse_integer(cut_last(name, " + "));
  if (name.starts_with("0x")) frame.module_offset = offset.value_or(0);
  set_function(frame, name);
  return frame.address ? std::optional(ParsedFrame{std::move(frame)}) : std::nullopt;
}

std::optional<ParsedFrame> parse_signal_handler(Scanner text) {
  if (text.skip("PC:")) text.skip_spaces();
  if (!text.skip("@") || !text.skip_spaces()) return std::nullopt;
  const std::string_view address = text.word();
  Frame frame{.address = address.size() >= 8 || address.starts_with("0x") ? parse_hex(address) : std::nullopt};
  text.skip_spaces();
  // Abseil puts the frame's size before the name.
  if (Scanner ahead = text; (ahead.number() || ahead.skip("(unknown)")) && ahead.skip_spaces()) text = ahead;
  set_function(frame, text.rest());
  return frame.address ? std::optional(ParsedFrame{std::move(frame)}) : std::nullopt;
}

}  // namespace

std::optional<NumberedLine> split_numbered(std::string_view line) {
  Scanner text(line);
  const bool says_frame = text.peek() != '#' && (text.skip("frame ") || text.skip("* frame "));
  const auto number = text.skip("#") ? text.number() : std::nullopt;
  if (!number || (says_frame && !text.skip(":")) || !text.skip_spaces()) return std::nullopt;
  return NumberedLine{*number, text.rest(), says_frame};
}

std::optional<ParsedFrame> parse_numbered_frame(std::string_view rest, bool says_frame) {
  Scanner text(trim(rest));
  Frame frame{.address = text.address()};
  if (frame.address && !text.done() && !text.skip_spaces()) return std::nullopt;
  if (says_frame) return frame.address ? parse_lldb(text.rest(), frame) : parse_pytorch(text.rest());
  if (!frame.address || text.skip("in ") || text.rest() == "in")
    return parse_gdb(text.rest() == "in" ? "" : trim(text.rest()), frame);
  // With -a, eu-stack marks return addresses.
  if (text.skip("- 1 ")) text.skip_spaces();
  return parse_elfutils(text.rest(), frame);
}

std::optional<ParsedFrame> parse_plain_frame(std::string_view line, Dialect dialect) {
  if (dialect == Dialect::apple) return parse_apple(Scanner(line));
  if (dialect == Dialect::signal_handler) return parse_signal_handler(Scanner(line));
  return dialect == Dialect::windbg || dialect == Dialect::dr_watson ? parse_windows(Scanner(line), dialect)
                                                                     : std::nullopt;
}

bool continues_frame(std::string_view start, std::string_view line) {
  const std::string_view content = trim(line);
  if (start.ends_with(')') || start.ends_with('>')) {
    if (content.starts_with("at ") || content.starts_with("from ")) return true;
  }
  Scanner text(start);
  Frame ignored;
  // eu-stack -s puts the position on a line of its own.
  if (text.address() && !text.rest().starts_with(" in"))
    return line.starts_with("    ") && !contains(content, " ") && set_position(ignored, content);
  if (start.ends_with(')') && find_arguments(start) != npos) return line.starts_with("    ") && start.ends_with(",");
  if (std::string_view located = start; cut_location(located, ignored) || start.starts_with("<signal")) return false;
  return !line.starts_with("        ") || find_arguments(start) == npos;
}

std::optional<ShownLock> parse_lock_argument(std::string_view frame) {
  for (const std::string_view key : {"mutex", "futex", "rwlock"}) {
    for (const std::string_view equals : {"=", "@entry="}) {
      Scanner text(frame);
      const auto address =
          text.skip_past(std::string(key).append(equals).append("0x")) ? parse_hex(text.hex_digits()) : std::nullopt;
      if (!address) continue;
      const std::string_view name =
          text.skip(" <") ? text.rest().substr(0, std::min(text.rest().find(">,"), text.rest().find(">)"))) : "";
      return ShownLock{*address, name, key == "rwlock"};
    }
  }
  return std::nullopt;
}

}  // namespace inquest
