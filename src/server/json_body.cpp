#include "server/json_body.h"

#include <algorithm>
#include "base/text.h"
#include "base/unicode.h"
#include "codec/json_reader.h"

namespace inquest {

JsonBody::JsonBody(const Request& request, std::initializer_list<std::string_view> known) {
  constexpr std::size_t max_body_size = 128 << 10;
  std::string body = request.read_body(max_body_size);
  remove_byte_order_mark(body);
  const std::optional<JsonDocument> document = JsonDocument::try_parse(body);
  if (!document || !document->root().is_object()) throw Refusal(400, "the body must be a JSON object");
  for (const auto& [name, value] : document->root().members()) {
    if (std::ranges::count(known, name) == 0) {
      throw Refusal(400, fmt::format("there is no field '{}'; this route takes {}", name,
                                     list_in_words({known.begin(), known.end()})));
    }
    if (value.is_null()) continue;
    if (!value.is_string()) throw Refusal(400, fmt::format("{} must be a string", name));
    fields_[std::string(name)] = trim(value.string());
  }
}

std::optional<std::string> JsonBody::text(const std::string& name, std::size_t max_size) const {
  const auto field = fields_.find(name);
  if (field == fields_.end()) return std::nullopt;
  if (field->second.size() > max_size)
    throw Refusal(400, fmt::format("{} is longer than {} bytes", name, with_commas(max_size)));
  if (field->second.find('\0') != std::string::npos) throw Refusal(400, name + " contains a null character");
  return field->second;
}

}  // namespace inquest
