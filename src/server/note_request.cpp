#include "server/note_request.h"

#include <ctime>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t largest_body = 128 << 10;

std::string take_text(nlohmann::json& fields, const std::string& name, std::size_t longest) {
  const nlohmann::json value = std::move(fields[name]);
  fields.erase(name);
  if (value.is_null()) return {};
  if (!value.is_string()) throw Refusal(400, name + " must be a string");
  const std::string_view text = trim(value.get_ref<const std::string&>());
  if (text.size() > longest) throw Refusal(400, fmt::format("{} is longer than {} bytes", name, with_commas(longest)));
  if (text.find('\0') != std::string_view::npos) throw Refusal(400, name + " holds a null character");
  return std::string(text);
}

}  // namespace

ClusterNote read_note(const Request& request) {
  nlohmann::json fields = nlohmann::json::parse(request.read_body(largest_body), nullptr, false);
  if (!fields.is_object()) throw Refusal(400, "the body must be a JSON object");
  ClusterNote note{.time = std::time(nullptr),
                   .author = take_text(fields, "author", 200),
                   .text = take_text(fields, "text", 16 << 10),
                   .build = take_text(fields, "build", 200)};
  const std::string status = take_text(fields, "status", 200);
  if (!fields.empty())
    throw Refusal(
        400, fmt::format("there is no field '{}'; a note has text, author, status and build", fields.begin().key()));
  for (const ClusterStatus known : {ClusterStatus::open, ClusterStatus::fixed, ClusterStatus::ignored}) {
    if (status == status_name(known)) note.status = known;
  }
  if (!status.empty() && !note.status) throw Refusal(400, "status must be 'open', 'fixed' or 'ignored'");
  if (!note.status && note.text.empty()) throw Refusal(400, "a note needs a text or a status");
  if (!note.build.empty() && note.status != ClusterStatus::fixed)
    throw Refusal(400, "a build goes with the status 'fixed'");
  return note;
}

}  // namespace inquest
