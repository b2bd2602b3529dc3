#include "cli/config_file.h"

#include <algorithm>
#include <climits>

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

constexpr int not_set = INT_MIN;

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

/// A remark after a value would otherwise become part of it, unseen.
std::string_view unquoted(std::string_view text) {
  if (text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front())
    return text.substr(1, text.size() - 2);
  if (contains(text, " #") || contains(text, "\t#"))
    fail("a comment needs a line of its own; quote a value that holds #");
  return text;
}

bool is_set(const Option& option) {
  return std::visit(
      []<typename T>(const T* target) {
        if constexpr (std::is_same_v<T, int>) {
          return *target != not_set;
        } else {
          return *target != T();
        }
      },
      option.target);
}

}  // namespace

void ConfigFile::govern(const std::vector<Option>& options) {
  for (const Option& option : options) {
    Setting& setting = settings_.emplace_back(Setting{option});
    if (int* const* number = std::get_if<int*>(&option.target))
      setting.default_number = std::exchange(**number, not_set);
    if (std::string* const* text = std::get_if<std::string*>(&option.target))
      setting.default_text = std::exchange(**text, {});
  }
}

void ConfigFile::read_line(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) fail("write it as NAME = VALUE");
  const std::string name(trim(line.substr(0, equals)));
  const std::string_view value = unquoted(trim(line.substr(equals + 1)));
  const auto setting = std::ranges::find_if(settings_, [&](const Setting& s) { return s.option.name == "--" + name; });
  if (setting == settings_.end()) fail("there is no setting '{}'", name);
  const auto& target = setting->option.target;
  if (!setting->values.empty() && !std::holds_alternative<std::vector<std::string>*>(target))
    fail("'{}' is set twice", name);
  setting->values.emplace_back(value);
  if (std::holds_alternative<int*>(target)) setting->default_number = read_number(value);
  if (std::holds_alternative<std::string*>(target)) setting->default_text = value;
  if (bool* const* flag = std::get_if<bool*>(&target)) **flag = read_switch(value) || **flag;
}

void ConfigFile::apply(const std::string& path) {
  for (const Setting& setting : settings_) {
    if (is_set(setting.option)) flags_given_.push_back(setting.option.name);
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
    std::visit(
        [&]<typename T>(T* target) {
          if constexpr (std::is_same_v<T, int>) {
            if (*target == not_set) *target = setting.default_number;
            if (*target < 0) fail("{} must be 0 or more", setting.option.name);
          } else if constexpr (std::is_same_v<T, std::string>) {
            if (target->empty()) *target = setting.default_text;
          } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
            target->insert(target->begin(), setting.values.begin(), setting.values.end());
          }
        },
        setting.option.target);
  }
}

}  // namespace inquest
