#include "runtime/language/cpython_objects.h"

#include <utf8proc.h>
#include <array>
#include <bit>

namespace inquest {

/// A compact string's characters follow the header, in 1, 2 or 4 bytes each.
std::string CPythonObjects::text_of(Address object) {
  constexpr std::uint64_t max_length = 1024;
  const std::uint32_t state =
      image_.value<std::uint32_t>(object + layout_.text_state).value_or(0) >> layout_.text_kind_bit;
  const std::size_t width = state & 7;
  const bool is_compact = (state & 8) != 0, is_ascii = (state & 16) != 0;
  // PyCompactUnicodeObject adds the UTF-8 form and its length, and before 3.12 the length of the wide form.
  const std::uint64_t header = layout_.text_data + (is_ascii ? 0 : layout_.minor < 12 ? 24 : 16);
  Bytes bytes(std::min(field(object, layout_.object_size), max_length) * width);
  if (!is_compact || !std::has_single_bit(width) || image_.read(object + header, bytes) != ReadStatus::ok) return {};
  std::string text;
  for (ByteReader reader(bytes, ""); reader.remaining() > 0;) {
    std::array<std::uint8_t, 4> encoded{};
    text += as_text(ByteView(encoded).first(
        utf8proc_encode_char(static_cast<std::int32_t>(reader.read_word(width)), encoded.data())));
  }
  return text;
}

const std::string& CPythonObjects::type_name(Address object) {
  constexpr std::size_t max_size = 40;
  const Address type = object % 8 == 0 && image_.is_writable(object) ? field(object, layout_.object_type) : 0;
  const auto [name, is_new] = type_names_.try_emplace(type);
  if (is_new && type != 0) name->second = image_.text(field(type, layout_.object_size + 8), max_size).value_or("");
  return name->second;
}

/// Thread.__init__ sets `_name`, `_args` and `_kwargs` in that order, and an object keeps its attributes in order.
std::string CPythonObjects::name_among(Address values, std::uint64_t stride) {
  constexpr std::uint64_t max_words = 96;
  for (Address at = values; values != 0 && at < values + 8 * max_words; at += 8) {
    if (type_name(field(at, 0)) != "str" || type_name(field(at, 2 * stride)) != "dict") continue;
    const std::string& arguments = type_name(field(at, stride));
    if (arguments == "tuple" || arguments == "list") return text_of(field(at, 0));
  }
  return {};
}

/// Each version keeps an object's attributes elsewhere (Include/internal/pycore_object.h).
std::string CPythonObjects::name_of_thread(Address object) {
  constexpr std::uint64_t dict_keys = 16, dict_values = 24;
  const Address managed = field(object - (layout_.object_type > 8 ? 8 : 24), 0);
  const Address dict = layout_.minor <= 10 ? field(object, header_size()) : managed;
  if (type_name(dict) == "dict") {
    const Address values = field(dict, header_size() + dict_values);
    const std::uint64_t entry_size = layout_.minor <= 10 ? 24 : 16;
    return values != 0 ? name_among(values, 8) : name_among(field(dict, header_size() + dict_keys), entry_size);
  }
  return name_among(layout_.minor == 11   ? field(object - 32, 0)
                    : layout_.minor == 12 ? managed + 1
                                          : object + header_size(),
                    8);
}

}  // namespace inquest
