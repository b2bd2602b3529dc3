#pragma once

#include <initializer_list>

#include "model/selection.h"
#include "server/http/exchange.h"

namespace inquest {

/// A request's parameters. Whatever is wrong with them is a Refusal that names the parameter.
class Query {
 public:
  /// Refuses any but the filter's and `others`: a misspelt filter must not pass for no filter.
  Query(const Request& request, std::initializer_list<std::string_view> others);

  /// From `since`, `until`, `label` and `host`.
  Selection selection() const;
  /// Empty if it is not given.
  std::string text(std::string_view name) const;
  std::uint64_t count(std::string_view name, std::uint64_t fallback, std::uint64_t most) const;
  bool stale_will_do() const;

 private:
  std::optional<Time> time(std::string_view name) const;

  const Fields& fields_;
};

}  // namespace inquest
