#include "logs/frame_text.h"

#include <algorithm>

#include "base/text.h"
#include "binary/demangle.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

}  // namespace

std::optional<NumberedLine> split_numbered(std::string_view line) {
  Scanner text(line);
  const bool has_frame_word = text.peek() != '#' && (text.skip("frame ") || text.skip("* frame "));
  const auto number = text.skip("#") ? text.number() : std::nullopt;
  if (!number || (has_frame_word && !text.skip(":")) || !text.skip_spaces()) return std::nullopt;
  return NumberedLine{*number, has_frame_word, text.rest()};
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
                       name == "<unknown function>" || name == "<nosymbols>" || name == "<null>" ||
                       name.starts_with("___lldb_unnamed") || name.starts_with("0x");
  if (!unknown) frame.function = name.starts_with("_Z") || name.starts_with("_R") ? demangle(name) : std::string(name);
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
  for (const bool after_build_id : {false, true}) {
    const std::size_t open = rest.ends_with(')') ? rest.rfind('(') : npos;
    if (open == npos || (open > 0 && rest[open - 1] != ' ')) break;
    std::string_view inside = rest.substr(open + 1, rest.size() - open - 2);
    rest = trim(rest.substr(0, open));
    if (!after_build_id && inside.starts_with("BuildId: ")) continue;
    const auto offset = parse_hex(cut_last(inside, "+0x"));
    if (!offset && inside != "<unknown module>") break;
    text = rest;
    return offset ? ModuleOffset{inside, *offset} : ModuleOffset{};
  }
  return std::nullopt;
}

ParsedFrame HandlerLine::frame_named(std::string_view function) const {
  ParsedFrame parsed{.frame = {.address = address}, .is_interrupted_pc = is_pc};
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

bool is_handler_message(std::string_view line) {
  return line.starts_with("*** ");
}

}  // namespace inquest
