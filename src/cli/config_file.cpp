#include "cli/config_file.h"

#include <algorithm>
#include <climits>

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

int read_number(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number > INT_MAX) fail("'{}' is not a whole number, 0 or more", text);
  return static_cast<int>(*number);
}

bool read_switch(std::string_view text) {
  const std::string word = to_lower(text);
  if (word != "yes" && word != "no" && word != "true" && word != "false") fail("'{}' is neither yes nor no", text);
  return word == "yes" || word == "true";
}

/// Refuses a trailing comment, which would otherwise silently become part of the value.
std::string_view unquoted(std::string_view text) {
  if (text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front())
    return text.substr(1, text.size() - 2);
  if (contains(text, " #") || contains(text, "\t#"))
    fail("a comment needs a line of its own; quote a value that contains #");
  return text;
}

/// Stores the value of a number or text option.
void assign(const Option& option, std::string_view value) {
  if (int* const* number = std::get_if<int*>(&option.target)) **number = read_number(value);
  if (std::string* const* text = std::get_if<std::string*>(&option.target)) **text = value;
}

bool is_switch_or_list_set(const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) return **flag;
  const auto* list = std::get_if<std::vector<std::string>*>(&option.target);
  return list != nullptr && !(*list)->empty();
}

}  // namespace

void ConfigFile::govern(std::vector<Option>& options) {
  for (Option& option : options) {
    Setting& setting = settings_.emplace_back();
    setting.option = option;
    if (std::holds_alternative<int*>(option.target) || std::holds_alternative<std::string*>(option.target))
      option.target = &setting.flag_value;
  }
}

void ConfigFile::read_line(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) fail("it contains a NUL");
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) fail("write it as NAME = VALUE");
  const std::string name(trim(line.substr(0, equals)));
  const std::string_view value = unquoted(trim(line.substr(equals + 1)));
  const auto setting = std::ranges::find_if(settings_, [&](const Setting& s) { return s.option.name == "--" + name; });
  if (setting == settings_.end()) fail("there is no setting '{}'", name);
  const auto& target = setting->option.target;
  if (!setting->file_values.empty() && !std::holds_alternative<std::vector<std::string>*>(target))
    fail("'{}' is set twice", name);
  setting->file_values.emplace_back(value);
  assign(setting->option, value);
  if (bool* const* flag = std::get_if<bool*>(&target)) **flag = read_switch(value) || **flag;
}

void ConfigFile::apply(const std::string& path) {
  for (const Setting& setting : settings_) {
    if (!setting.flag_value.empty() || is_switch_or_list_set(setting.option))
      flags_given_.push_back(setting.option.name);
  }
  const std::string content =
      path.empty() ? "" : decode_text(with_context(path, [&] { return read_file(path, 1 << 20); }));
  std::size_t number = 0;
  for (const std::string_view line : split(content, '\n')) {
    ++number;
    if (!trim(line).empty() && !trim(line).starts_with('#'))
      with_context(fmt::format("{}: line {}", path, number), [&] { read_line(trim(line)); });
  }
  for (const Setting& setting : settings_) {
    if (!setting.flag_value.empty())
      with_context(setting.option.name, [&] { assign(setting.option, setting.flag_value); });
    if (const auto* list = std::get_if<std::vector<std::string>*>(&setting.option.target))
      (*list)->insert((*list)->begin(), setting.file_values.begin(), setting.file_values.end());
  }
}

}  // namespace inquest
