#include "locate/images/linker_map.h"

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {

bool is_linker_map(std::string_view start) {
  const std::string text = decode_text(start);
  return contains(text, "Timestamp is ") && contains(text, "Preferred load address is ");
}

LinkerMap read_linker_map(const std::string& path) {
  constexpr std::size_t max_size = std::size_t{1} << 30;
  const std::string text = decode_text(read_file(path, max_size));
  LinkerMap map;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split_words(line);
    if (map.program.empty()) map.program = trim(line);
    if (words.size() < 3) continue;
    if (words[0].starts_with("0001:") && words[1].size() == 9 && words[1].ends_with('H')) {
      map.code_size = parse_hex(words[0].substr(5)).value_or(0) + parse_hex(words[1].substr(0, 8)).value_or(0);
    }
    if (words[0] == "Timestamp") map.timestamp = parse_hex(words[2]).value_or(0);
    // "0001:00000010  name  00401010 f  file.obj". Section 0 holds absolute constants, not addresses.
    const bool is_symbol = words[0].size() == 13 && words[0][4] == ':' && !words[0].starts_with("0000");
    const auto address = is_symbol && words.size() > 3 ? parse_hex(words[2]) : std::nullopt;
    if (address && !words[1].starts_with('$') && !words[1].starts_with('.')) map.symbols.emplace(*address, words[1]);
  }
  return map;
}

}  // namespace inquest
