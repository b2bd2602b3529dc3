#include "render/json/frames_json.h"

namespace inquest {

void write_frames(JsonWriter& json, const std::vector<Frame>& frames, bool with_trust,
                  std::size_t frames_with_variables) {
  json.objects(frames, [&](const Frame& frame) {
    json.key("address").address(frame.address);
    json.key("module").text(frame.module);
    json.key("module_offset").address(frame.module_offset != 0 ? std::optional(frame.module_offset) : std::nullopt);
    json.key("function").text(frame.function);
    if (!frame.aliases.empty()) json.key("aliases").strings(frame.aliases);
    json.key("language").text(language_name(frame.language));
    json.key("file").text(frame.file);
    json.key("line").integer(frame.line > 0 ? std::optional(frame.line) : std::nullopt);
    json.key("inlined").boolean(frame.inlined);
    json.key("trust").text(with_trust ? trust_name(frame) : "");
    if (static_cast<std::size_t>(&frame - frames.data()) >= frames_with_variables) return;
    json.key("variables").objects(frame.variables, [&](const Variable& variable) {
      json.key("name").text(variable.name);
      json.key("kind").text(variable.is_argument ? "argument" : "local");
      json.key("type").text(variable.type);
      json.key("value").text(variable.value.value_or(""));
      json.key("points_to").text(variable.points_to);
    });
  });
}

}  // namespace inquest
