#include "input/form_data.h"

#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t max_fields = 1000;
constexpr std::size_t max_header_size = 8 << 10;
constexpr std::size_t max_boundary_size = 200;

/// A parameter of a header such as `form-data; name="x"`.
std::optional<std::string> parameter(std::string_view header, std::string_view name) {
  for (const std::string_view part : split(header, ';')) {
    const std::size_t equals = part.find('=');
    if (equals == std::string_view::npos || to_lower(trim(part.substr(0, equals))) != name) continue;
    const std::string_view value = trim(part.substr(equals + 1));
    const bool is_quoted = value.size() > 1 && value.starts_with('"') && value.ends_with('"');
    return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
  }
  return std::nullopt;
}

/// `part` starts with the line end that follows its boundary.
FormField read_field(std::string_view part) {
  constexpr std::string_view blank_line = "\r\n\r\n";
  const std::size_t end = part.substr(0, max_header_size).find(blank_line);
  if (end == std::string_view::npos) fail("a part of the form has no end to its headers");
  FormField field{.content = part.substr(end + blank_line.size())};
  for (const std::string_view line : split(part.substr(0, end), '\n')) {
    if (!to_lower(line).starts_with("content-disposition:")) continue;
    field.name = parameter(line, "name").value_or("");
    field.is_file = parameter(line, "filename").has_value();
  }
  return field;
}

}  // namespace

bool is_form(std::string_view content_type) {
  return to_lower(content_type).starts_with("multipart/");
}

std::vector<FormField> read_form(std::string_view content_type, std::string_view body) {
  const std::string boundary = parameter(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > max_boundary_size) fail("the form's Content-Type has no valid boundary");
  const std::string separator = "\r\n--" + boundary;
  const std::size_t first = body.find(separator.substr(2));
  if (first == std::string_view::npos) fail("the form does not contain its boundary");
  std::vector<FormField> fields;
  for (body.remove_prefix(first + separator.size() - 2); !body.starts_with("--");) {
    const std::size_t end = body.find(separator);
    if (end == std::string_view::npos) fail("the form is truncated");
    if (fields.size() == max_fields) fail("the form has more than the limit of {} fields", max_fields);
    fields.push_back(read_field(body.substr(0, end)));
    body.remove_prefix(end + separator.size());
  }
  return fields;
}

}  // namespace inquest
