#include "server/note_request.h"

#include <ctime>
#include <map>
#include <optional>

#include "base/text.h"
#include "codec/json_reader.h"

namespace inquest {
namespace {

constexpr std::size_t max_body_size = 128 << 10;
constexpr std::size_t max_text_size = 16 << 10;
constexpr std::size_t max_short_field_size = 200;

using Members = std::map<std::string_view, JsonValue>;

/// Removes a field, and returns its trimmed text. A missing or null field gives an empty string.
std::string take_text(Members& fields, const std::string& name, std::size_t max_size) {
  const auto field = fields.extract(name);
  if (field.empty() || field.mapped().is_null()) return {};
  if (!field.mapped().is_string()) throw Refusal(400, name + " must be a string");
  const std::string_view text = trim(field.mapped().string());
  if (text.size() > max_size)
    throw Refusal(400, fmt::format("{} is longer than {} bytes", name, with_commas(max_size)));
  if (text.find('\0') != std::string_view::npos) throw Refusal(400, name + " contains a null character");
  return std::string(text);
}

}  // namespace

ClusterNote read_note(const Request& request) {
  std::string body = request.read_body(max_body_size);
  if (body.starts_with("\xef\xbb\xbf")) body.erase(0, 3);
  const std::optional<JsonDocument> document = JsonDocument::try_parse(body);
  if (!document || !document->root().is_object()) throw Refusal(400, "the body must be a JSON object");
  Members fields;
  for (const auto& [name, value] : document->root().members()) fields.insert_or_assign(name, value);
  ClusterNote note{.time = std::time(nullptr),
                   .author = take_text(fields, "author", max_short_field_size),
                   .text = take_text(fields, "text", max_text_size),
                   .build = take_text(fields, "build", max_short_field_size)};
  const std::string status = take_text(fields, "status", max_short_field_size);
  if (!fields.empty())
    throw Refusal(
        400, fmt::format("there is no field '{}'; a note has text, author, status and build", fields.begin()->first));
  for (const ClusterStatus known : {ClusterStatus::open, ClusterStatus::fixed, ClusterStatus::ignored}) {
    if (status == status_name(known)) note.status = known;
  }
  if (!status.empty() && !note.status) throw Refusal(400, "status must be 'open', 'fixed' or 'ignored'");
  if (!note.status && note.text.empty()) throw Refusal(400, "a note needs a text or a status");
  if (!note.build.empty() && note.status != ClusterStatus::fixed)
    throw Refusal(400, "a build can be given only with the status 'fixed'");
  return note;
}

}  // namespace inquest
