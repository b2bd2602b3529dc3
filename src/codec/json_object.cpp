#include "codec/json_object.h"

#include <algorithm>

#include "base/unicode.h"

namespace inquest {

void append_json_string(std::string& out, std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c >= 0x20 && c < 0x7f && c != '"' && c != '\\'; };
  out += '"';
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out += text;
  } else {
    const std::string valid = to_valid_utf8(text);
    for (std::size_t i = 0; i < valid.size(); ++i) {
      const auto c = static_cast<unsigned char>(valid[i]);
      // A terminal acts on U+0080 to U+009F too.
      if (c == 0xc2 && static_cast<unsigned char>(valid[i + 1]) < 0xa0) {
        out += fmt::format("\\u{:04x}", static_cast<unsigned char>(valid[++i]));
      } else if (c < 0x20 || c == 0x7f) {
        out += fmt::format("\\u{:04x}", c);
      } else {
        if (c == '"' || c == '\\') out += '\\';
        out += valid[i];
      }
    }
  }
  out += '"';
}

}  // namespace inquest
