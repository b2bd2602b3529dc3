#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codec/json_writer.h"
#include "model/case.h"
#include "render/text/terminal_text.h"

namespace inquest::fuzz {

/// The paths of one input's files; the first is the main one.
using Files = std::vector<std::string>;

/// Text is mutated freely. In a format of offsets, bytes are mostly changed in place.
enum class Layout : std::uint8_t { text, offsets };

struct Target {
  std::string_view name;
  Layout layout;
  /// May refuse the input by throwing Error. Any other exception is a fault.
  void (*read)(const Files& files);
};

const Target& target_named(std::string_view name);

/// Writes the input to a scratch folder and gives it to the target. A line "==> NAME <==" starts a further file.
void run_target(const Target& target, std::string_view input);

void read_as_log(const Files& files);
void read_as_crash_log(const Files& files);
void read_as_snippet(const Files& files);
void read_as_code(const Files& files);
void read_as_dump(const Files& files);
void read_as_form_or_image(const Files& files);
void read_as_table(const Files& files);
void read_as_records(const Files& files);

void render_case(const Case& shown);

/// Throws std::logic_error unless `holds`.
void require(bool holds, std::string_view property);
void require_sound_output(const TerminalText& page, const JsonWriter& json);

/// Writes a result in both forms, and checks that no input's text has escaped from either.
template <typename Write>
void render(const Write& write) {
  TerminalText page({.width = 80});
  write(page);
  JsonWriter json;
  json.object([&] { write(json); });
  require_sound_output(page, json);
}

}  // namespace inquest::fuzz
