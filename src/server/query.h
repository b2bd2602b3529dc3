#pragma once

#include <initializer_list>

#include <span>
#include "model/selection.h"
#include "server/http/exchange.h"
#include "server/study_cache.h"

namespace inquest {

/// A request's query parameters. An invalid parameter causes a Refusal that names it.
class Query {
 public:
  /// Accepts only the filter parameters and `others`, so that a misspelt filter is not silently ignored.
  Query(const Request& request, std::initializer_list<std::string_view> others);

  /// From `since`, `until`, `label` and `host`.
  Selection selection() const;
  /// Empty if the parameter is absent.
  std::string text(std::string_view name) const;
  std::uint64_t count(std::string_view name, std::uint64_t fallback, std::uint64_t max_value) const;
  /// From `stale`.
  Freshness freshness() const;
  /// From `format`.
  bool wants_markdown() const;
  /// The index of the parameter's value among `values`; nothing if it is absent.
  std::optional<std::size_t> choice(std::string_view name, std::span<const std::string_view> values) const;

 private:
  std::optional<Time> time(std::string_view name) const;

  const Fields& fields_;
};

}  // namespace inquest
