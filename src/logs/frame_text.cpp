#include "logs/frame_text.h"

#include <algorithm>

#include <fmt/core.h>
#include "base/text.h"
#include "binary/demangle.h"
#include "logs/symbol_name.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

}  // namespace

std::optional<NumberedLine> split_numbered(std::string_view line) {
  Scanner text(line);
  const bool has_frame_word = text.peek() != '#' && (text.skip("frame ") || text.skip("* frame "));
  const bool has_hash = text.skip("#");
  const auto number = text.number();
  if (!number || (has_frame_word && !text.skip(":")) || !text.skip_spaces()) return std::nullopt;
  const NumberedLine numbered{*number, has_frame_word, text.rest()};
  // "#12 0.345 " is the prefix of a step in a Docker build.
  if (has_hash)
    return is_digit(text.peek()) && text.number() && text.peek() == '.' ? std::nullopt : std::optional(numbered);
  // A paste often loses the "#" of a gdb frame, which Markdown takes for a heading.
  if (has_frame_word) return std::nullopt;
  if (numbered.has_address())
    return numbered.after_address().starts_with("in ") ? std::optional(numbered) : std::nullopt;
  const std::size_t arguments = line.starts_with("0  ") ? find_arguments(numbered.text) : npos;
  const bool is_first_frame =
      arguments != npos && !contains(numbered.text.substr(0, arguments), " ") && numbered.text.front() != '#';
  return is_first_frame ? std::optional(numbered) : std::nullopt;
}

std::string_view cut_last(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  if (at == npos) return {};
  const std::string_view tail = text.substr(at + separator.size());
  text = text.substr(0, at);
  return trim(tail);
}

std::string_view between(std::string_view line, std::string_view open, char close) {
  const std::size_t start = line.find(open);
  if (start == npos) return {};
  line.remove_prefix(start + open.size());
  const std::size_t end = line.rfind(close);
  return end == npos ? std::string_view() : line.substr(0, end);
}

std::optional<ThreadId> number_after(std::string_view line, std::string_view label) {
  Scanner text(line);
  return text.skip_past(label) ? text.number() : std::nullopt;
}

std::optional<ThreadId> take_thread_id(Scanner& text) {
  if (!text.rest().starts_with("0x")) return text.number();
  const auto id = text.address();
  return id ? std::optional(static_cast<ThreadId>(*id)) : std::nullopt;
}

std::optional<Marker> new_listing_at(std::string_view line, std::initializer_list<std::string_view> openings) {
  const bool found = std::ranges::any_of(openings, [&](std::string_view opening) { return line.starts_with(opening); });
  return found ? std::optional(Marker{Marker::Kind::new_listing}) : std::nullopt;
}

void set_function(Frame& frame, std::string_view name) {
  name = trim(name);
  const bool unknown = name.find_first_not_of("?() ") == npos || name == "n/a" || name == "(unknown)" ||
                       name == "<unknown function>" || name == "<unknown>" || name == "<nosymbols>" ||
                       name == "<null>" || name.starts_with("___lldb_unnamed") || name.starts_with("0x");
  if (!unknown) frame.function = name.starts_with("_Z") || name.starts_with("_R") ? demangle(name) : std::string(name);
}

void set_module(ParsedFrame& parsed, std::string_view path) {
  parsed.frame.module = base_name(path);
  parsed.module_path = path;
}

bool cut_function_offset(std::string_view& name, ParsedFrame& parsed) {
  std::string_view before = name;
  const std::string_view digits = cut_last(before, "+0x");
  if (!parse_hex(digits)) return false;
  parsed.offset = digits;
  name = trim(before);
  return true;
}

bool set_position(Frame& frame, std::string_view position) {
  auto line = parse_integer(cut_last(position, ":"));
  std::string_view file = position;
  if (const auto before_column = line ? parse_integer(cut_last(file, ":")) : std::nullopt) {
    line = before_column;
    position = file;
  }
  if (!line || contains(position, "\"")) return false;
  frame.file = position;
  frame.line = static_cast<int>(*line);
  return true;
}

namespace {

/// People write after a frame that they paste: "at main.c:30 <-- here". A path may itself hold spaces.
std::string_view without_remark(std::string_view place) {
  for (std::size_t end = place.find(' '); end != npos; end = place.find(' ', end + 1)) {
    const std::string_view start = place.substr(0, end);
    if (Frame frame; set_position(frame, start) || contains(base_name(start), ".so")) return start;
  }
  return place;
}

}  // namespace

bool cut_location(std::string_view& text, Frame& frame) {
  std::string_view before = text;
  if (set_position(frame, cut_last(before, " at "))) {
    text = before;
    return true;
  }
  for (const std::string_view word : {") from ", ") at "}) {
    before = text;
    const std::string_view place = without_remark(cut_last(before, word));
    if (place.empty() || place.find_first_of("\")") != npos) continue;
    if (!set_position(frame, place)) frame.module = base_name(place);
    text = text.substr(0, before.size() + 1);
    return true;
  }
  return false;
}

std::size_t find_arguments(std::string_view text) {
  // A function name can contain " (" too, but is not followed by "name=".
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

std::optional<LockArgument> parse_lock_argument(std::string_view text) {
  for (const std::string_view key : {"mutex", "futex", "rwlock"}) {
    for (const std::string_view equals : {"=", "@entry="}) {
      Scanner value(text);
      const bool found = value.skip_past(std::string(key).append(equals).append("0x"));
      const auto address = found ? parse_hex(value.hex_digits()) : std::nullopt;
      if (!address) continue;
      const std::string_view name =
          value.skip(" <") ? value.rest().substr(0, std::min(value.rest().find(">,"), value.rest().find(">)"))) : "";
      return LockArgument{*address, std::string(name), key == "rwlock"};
    }
  }
  return std::nullopt;
}

std::optional<ModuleOffset> cut_module_offset(std::string_view& text) {
  std::string_view rest = text;
  std::string_view build_id;
  for (const bool after_build_id : {false, true}) {
    const std::size_t open = rest.ends_with(')') ? rest.rfind('(') : npos;
    if (open == npos || (open > 0 && rest[open - 1] != ' ')) break;
    std::string_view inside = rest.substr(open + 1, rest.size() - open - 2);
    rest = trim(rest.substr(0, open));
    if (!after_build_id && inside.starts_with("BuildId: ")) {
      build_id = cut_last(inside, " ");
      continue;
    }
    const auto offset = parse_hex(cut_last(inside, "+0x"));
    if (!offset && inside != "<unknown module>") break;
    text = rest;
    return offset ? ModuleOffset{inside, *offset, build_id} : ModuleOffset{};
  }
  return std::nullopt;
}

void ModuleOffset::apply_to(ParsedFrame& parsed) const {
  set_module(parsed, path);
  parsed.frame.module_offset = offset;
  parsed.build_id = build_id;
}

ParsedFrame HandlerLine::frame_named(std::string_view function) const {
  ParsedFrame parsed{.frame = {.address = address}, .is_interrupted_pc = is_pc};
  if (const auto module = cut_module_offset(function)) module->apply_to(parsed);
  set_function(parsed.frame, function);
  return parsed;
}

std::optional<HandlerLine> split_handler_line(std::string_view line) {
  Scanner text(line);
  const bool is_pc = text.skip("PC:");
  text.skip_spaces();
  if (!text.skip("@") || !text.skip_spaces()) return std::nullopt;
  const std::string_view word = text.word();
  const auto address = word.size() >= 8 || word.starts_with("0x") ? parse_hex(word) : std::nullopt;
  if (!address) return std::nullopt;
  return HandlerLine{*address, word.starts_with("0x"), is_pc, trim(text.rest())};
}

namespace {

/// A server that rewrites its arguments has that title in place of its path: "redis-server *:6379".
std::optional<std::string_view> path_in_title(std::string_view title) {
  const std::vector<std::string_view> words = split_words(title);
  if (words.size() < 2)
    return title.empty() || (title.front() != '[' && !contains(title, "=")) ? std::optional(title) : std::nullopt;
  if (words[0] == "postgres:") return "postgres";
  const bool is_server = words.size() <= 3 && words[0].ends_with("-server") && contains(words[1], ":");
  return is_server ? std::optional(words[0]) : std::nullopt;
}

}  // namespace

std::optional<ParsedFrame> parse_glibc_frame(std::string_view line) {
  constexpr std::size_t min_digits = 5;
  if (!line.ends_with(']')) return std::nullopt;
  line.remove_suffix(1);
  const std::string_view digits = cut_last(line, "[0x");
  ParsedFrame parsed{.frame = {.address = parse_hex(digits)}};
  if (!parsed.frame.address || digits.size() < min_digits) return std::nullopt;
  line = trim(line);
  const std::size_t open = line.ends_with(')') ? line.find('(') : npos;
  const auto path = path_in_title(line.substr(0, open));
  if (!path || (open == npos && !path->empty() && !contains(*path, "/"))) return std::nullopt;
  parsed.needs_open_stack = open == npos;
  // MariaDB puts what addr2line said in place of the module.
  if (!set_position(parsed.frame, *path)) set_module(parsed, *path);
  if (contains(parsed.module_path, ":")) return std::nullopt;
  std::string_view symbol = open == npos ? "" : line.substr(open + 1, line.size() - open - 2);
  const bool has_offset = cut_function_offset(symbol, parsed);
  if (!could_be_symbol_name(symbol) || (!has_offset && !symbol.empty() && parsed.frame.file.empty()))
    return std::nullopt;
  set_function(parsed.frame, symbol);
  if (has_offset && parsed.frame.function.empty()) parsed.frame.module_offset = parse_hex(parsed.offset).value_or(0);
  return parsed;
}

std::optional<ParsedFrame> parse_java_frame(std::string_view line) {
  Scanner text(line);
  if (!text.skip("at ")) return std::nullopt;
  std::string_view method = text.take_while([](char c) { return c != '(' && !is_space(c); });
  if (!text.skip("(") || !contains(method, ".") || !contains(text.rest(), ")")) return std::nullopt;
  std::string_view position = text.rest().substr(0, text.rest().find(')'));
  // A module comes before either part, as in "java.base/". A lambda's class has its address after the slash.
  if (!contains(method, "$$Lambda")) method = base_name(method);
  ParsedFrame parsed{.frame = {.function = std::string(method), .language = Language::java}};
  if (const std::size_t lambda = method.find("$$Lambda"); lambda != npos && method.rfind('.') > lambda)
    parsed.frame.function =
        fmt::format("{}$$Lambda{}", base_name(method.substr(0, lambda)), method.substr(method.rfind('.')));
  set_position(parsed.frame, base_name(position));
  return parsed;
}

std::optional<ParsedFrame> take_python_position(Scanner& text) {
  if (!text.skip("File \"")) return std::nullopt;
  const std::string_view file = text.take_while([](char c) { return c != '"'; });
  if (!text.skip("\", line ")) return std::nullopt;
  const std::int64_t line = text.number().value_or(0);
  text.skip("???");
  return ParsedFrame{{.file = std::string(file), .line = static_cast<int>(line), .language = Language::python}};
}

bool is_handler_message(std::string_view line) {
  return line.starts_with("*** ");
}

}  // namespace inquest
