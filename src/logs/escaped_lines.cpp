#include "logs/escaped_lines.h"

#include <algorithm>

#include "base/terminal_codes.h"
#include "base/text.h"
#include "codec/json_reader.h"
#include "logs/json_records.h"
#include "logs/line_prefix.h"
#include "logs/macos_ips.h"
#include "logs/writer_parser.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

/// Each line repeats the prefix, so a text of line ends alone must not be multiplied by it.
std::string with_prefix(std::string_view prefix, std::string text) {
  constexpr std::size_t max_prefix_size = 400, max_size = 64 << 20;
  remove_terminal_codes(text);
  std::string lines;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    if (prefix.size() <= max_prefix_size && lines.size() < max_size) lines += prefix;
    lines.append(line.substr(0, line.find_last_not_of('\r') + 1)) += '\n';
  }
  return lines;
}

std::optional<std::string> unpack_record(std::string_view line) {
  const std::size_t open = line.ends_with('}') ? line.find("{\"") : npos;
  const auto document = open != npos ? JsonDocument::try_parse(line.substr(open)) : std::nullopt;
  const auto record = document ? read_log_record(document->root()) : std::nullopt;
  if (!record) return std::nullopt;
  const std::string_view outer = line.substr(0, logger_prefix_size(line.substr(0, open)));
  return with_prefix(std::string(outer) + record->prefix, record->text);
}

/// rsyslog writes a control character as "#" and three octal digits.
std::optional<std::string> unpack_octal(std::string_view line) {
  const std::size_t first = line.find("#012", 1);
  if (first == npos || line.substr(first).starts_with("#012 pc ")) return std::nullopt;
  const std::size_t prefix_size = logger_prefix_size(line.substr(0, first));
  std::string text;
  for (std::size_t i = prefix_size; i < line.size(); ++i) {
    const std::string_view code = line.substr(i, 4);
    const bool is_code = code.size() == 4 && code.starts_with("#0") && code[2] >= '1' && code[2] <= '3' &&
                         code[3] >= '0' && code[3] <= '7';
    text += is_code ? static_cast<char>((code[2] - '0') * 8 + (code[3] - '0')) : line[i];
    if (is_code) i += 3;
  }
  return with_prefix(line.substr(0, prefix_size), std::move(text));
}

/// The text from the quote before `inside` to the one after it, without its escapes.
std::string unescaped_string(std::string_view text, std::size_t inside) {
  std::size_t start = inside;
  while (start > 0 && (text[start - 1] != '"' || (start > 1 && text[start - 2] == '\\'))) --start;
  std::string plain;
  for (std::size_t i = start; i < text.size() && (text[i] != '"' || start == 0); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
      continue;
    }
    const char c = text[++i];
    const auto code = c == 'u' ? parse_hex(text.substr(i + 1, 4)) : std::nullopt;
    if (code && *code < 0x80) {
      plain += static_cast<char>(*code);
      i += 4;
    } else if (c == 'n' || c == 't' || c == 'r' || c == '"' || c == '\\' || c == '/') {
      plain += c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
    } else {
      plain.append(text.substr(i - 1, 2));
    }
  }
  return plain;
}

/// Debuggers print "\n" in a program's strings too, so this needs a frame or a header after one, in no such string.
std::optional<std::string> unpack_backslashes(std::string_view line) {
  const std::size_t first = line.find("\\n");
  if (first == npos) return std::nullopt;
  const std::string_view start = line.substr(0, first);
  if (contains(start, " = ") || (contains(start, "=0x") && contains(start, " \""))) return std::nullopt;
  const std::size_t prefix_size = logger_prefix_size(start);
  std::string text = unescaped_string(line.substr(prefix_size), first - prefix_size);
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto is_of_stack = [](std::string_view one) { return WriterParser::is_unmistakable(trim(one)); };
  if (lines.size() < 2 || std::none_of(lines.begin() + 1, lines.end(), is_of_stack)) return std::nullopt;
  return with_prefix(line.substr(0, prefix_size), std::move(text));
}

}  // namespace

std::optional<std::string> unpack_line(std::string_view line) {
  if (auto lines = unpack_record(line)) return lines;
  if (auto lines = unpack_octal(line)) return lines;
  return unpack_backslashes(line);
}

std::optional<std::string> unpack_document(std::string_view text) {
  const auto document = JsonDocument::try_parse(text);
  if (!document) return std::nullopt;
  if (auto report = report_of_ips(document->root())) return report;
  const auto record = read_log_record(document->root());
  return record ? std::optional(with_prefix(record->prefix, record->text)) : std::nullopt;
}

}  // namespace inquest
