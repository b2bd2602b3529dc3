#include "targets.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace inquest::fuzz {
namespace {

constexpr std::array targets = {Target{"core", Layout::offsets, read_as_dump},
                                Target{"wrapper", Layout::text, read_as_dump},
                                Target{"minidump", Layout::offsets, read_as_dump},
                                Target{"symbols", Layout::offsets, read_as_dump},
                                Target{"runtime", Layout::offsets, read_as_dump},
                                Target{"form-or-image", Layout::text, read_as_form_or_image},
                                Target{"log", Layout::text, read_as_log},
                                Target{"snippet", Layout::text, read_as_snippet},
                                Target{"listing", Layout::text, read_as_code},
                                Target{"binary", Layout::offsets, read_as_code},
                                Target{"csv", Layout::text, read_as_table},
                                Target{"jsonl", Layout::text, read_as_records},
                                Target{"crash-log", Layout::text, read_as_crash_log}};

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "inquest-fuzz-XXXXXX") {
    require(mkdtemp(path_.data()) != nullptr, "a scratch folder can be made");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string add(std::string_view name, std::string_view content) const {
    std::string path = fmt::format("{}/{}", path_, name);
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

 private:
  std::string path_;
};

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() < 64 && name.front() != '.' &&
         std::ranges::all_of(name, [](char c) { return is_word_char(c) || c == '.'; });
}

Files split_into_files(std::string_view input, const ScratchFolder& folder) {
  constexpr std::string_view open = "\n==> ";
  constexpr std::string_view close = " <==\n";
  constexpr std::size_t max_files = 4;
  Files files;
  std::string_view name = "input";
  while (files.size() + 1 < max_files) {
    const std::size_t start = input.find(open);
    const std::size_t end = start == std::string_view::npos ? start : input.find(close, start + open.size());
    if (end == std::string_view::npos) break;
    const std::string_view next = input.substr(start + open.size(), end - start - open.size());
    if (!is_plain_name(next)) break;
    files.push_back(folder.add(name, input.substr(0, start)));
    name = next;
    input.remove_prefix(end + close.size());
  }
  files.push_back(folder.add(name, input));
  return files;
}

}  // namespace

const Target& target_named(std::string_view name) {
  const auto* found = std::ranges::find(targets, name, &Target::name);
  if (found == targets.end()) fail("there is no fuzz target '{}'", name);
  return *found;
}

void run_target(const Target& target, std::string_view input) {
  const ScratchFolder folder;
  try {
    target.read(split_into_files(input, folder));
  } catch (const Error& refusal) {
    require(*refusal.what() != '\0', "a refusal gives its cause");
  }
}

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error(fmt::format("this does not hold: {}", property));
}

void require_sound_output(const TerminalText& page, const JsonWriter& json) {
  using namespace std::string_view_literals;
  require(simdjson::validate_utf8(page.text()), "the text is UTF-8");
  for (const char control : "\0\a\b\r\033"sv)
    require(page.text().find(control) == std::string::npos, "the text has no control codes");
  simdjson::dom::parser parser;
  require(parser.parse(json.output()).error() == simdjson::SUCCESS, "the JSON can be read");
}

}  // namespace inquest::fuzz
