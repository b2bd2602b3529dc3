#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest {

/// One part of a multipart/form-data body (RFC 7578).
struct FormField {
  std::string name;
  bool is_file = false;
  std::string_view content;
};

bool is_form(std::string_view content_type);

/// The contents point into `body`.
std::vector<FormField> read_form(std::string_view content_type, std::string_view body);

}  // namespace inquest
