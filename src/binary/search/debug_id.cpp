#include "binary/search/debug_id.h"

#include <array>

#include "base/text.h"

namespace inquest {

std::string debug_id_of_guid(ByteView guid, std::uint32_t age) {
  ByteReader reader(guid, "a GUID");
  std::string id;
  for (const int size : {4, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1})
    id += fmt::format("{:0{}X}", reader.read_word(size), 2 * size);
  return id + fmt::format("{:X}", age);
}

std::string debug_id_of_build_id(std::string_view build_id) {
  if (build_id.empty()) return {};
  std::array<std::uint8_t, 16> guid{};
  for (std::size_t i = 0; i < guid.size() && 2 * i < build_id.size(); ++i) {
    guid[i] = static_cast<std::uint8_t>(parse_hex(build_id.substr(2 * i, 2)).value_or(0));
  }
  return debug_id_of_guid(guid, 0);
}

std::string code_id_of_image(std::uint32_t timestamp, std::uint32_t size) {
  return fmt::format("{:08X}{:x}", timestamp, size);
}

}  // namespace inquest
