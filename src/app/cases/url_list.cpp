#include "app/cases/url_list.h"

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"
#include "input/remote_file.h"

namespace inquest {
namespace {

/// Spreadsheets, JSON and mail put these around a URL.
std::string_view without_punctuation(std::string_view line) {
  constexpr std::string_view before = " \t\"'<", after = " \t\"'>,;";
  line.remove_prefix(std::min(line.find_first_not_of(before), line.size()));
  return line.substr(0, line.find_last_not_of(after) + 1);
}

}  // namespace

std::vector<std::string> read_url_list(const std::string& path, std::vector<FailedInput>& failed) {
  constexpr std::uint64_t max_size = 512 << 20;
  const std::string text = decode_text(with_context(path, [&] { return read_file(path, max_size); }));
  std::vector<std::string> urls;
  std::size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = without_punctuation(line);
    if (is_url(line)) {
      urls.emplace_back(line);
    } else if (!line.empty() && !line.starts_with('#') && !line.starts_with("```")) {
      failed.push_back({path, fmt::format("line {} is not an http or https URL", number)});
    }
  }
  if (urls.empty()) fail("{}: it holds no http or https URL; write one on each line", path);
  return urls;
}

}  // namespace inquest
