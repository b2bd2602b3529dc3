#pragma once

#include <map>
#include <optional>
#include <string>
#include "server/http/exchange.h"

namespace inquest {

/// A request's body that is a small JSON object of texts. Whatever is wrong with it causes a Refusal that names it.
class JsonBody {
 public:
  static constexpr std::size_t max_name_size = 200;

  /// Accepts only these fields.
  JsonBody(const Request& request, std::initializer_list<std::string_view> known);

  /// Trimmed. A missing or null field gives nothing.
  std::optional<std::string> text(const std::string& name, std::size_t max_size = max_name_size) const;

 private:
  std::map<std::string, std::string> fields_;
};

}  // namespace inquest
