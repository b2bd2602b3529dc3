#include "app/cases/search.h"

#include "base/unicode.h"

namespace inquest {
namespace {

void say_what_holds(const std::string& text, const Case& example, FoundCluster& cluster) {
  const auto try_field = [&](std::string_view field, const std::string& value) {
    if (!cluster.field.empty() || !contains_in_any_case(value, text)) return;
    cluster.field = field;
    cluster.value = value;
  };
  const Derived& derived = example.derived;
  for (const Frame& frame : derived.crashing_frames()) try_field("function", frame.function);
  try_field("message", derived.message);
  try_field("site", cluster.site);
  try_field("mechanism", cluster.mechanism);
  try_field("program", derived.program);
  for (const auto& [key, value] : example.circumstances.labels) {
    if (contains(text, "=") || contains_in_any_case(value, text)) try_field("label", fmt::format("{}={}", key, value));
  }
  for (const ModuleIdentity& module : derived.modules) {
    try_field("module", module.name);
    try_field("module", fmt::format("{}@{}", module.name, module.version));
    try_field("module", fmt::format("{}@{}", module.name, module.build_id));
  }
  for (const Frame& frame : derived.crashing_frames()) try_field("module", frame.module);
  try_field("cluster id", cluster.id);
  try_field("case id", example.id);
}

}  // namespace

SearchResult search(Store& store, SearchQuery query) {
  constexpr std::size_t max_explained = 25;
  replace_no_break_spaces(query.text);
  query.text = to_lower_unicode(trim(query.text));
  if (query.text.empty()) fail("give some text to search for");
  if (query.text.size() > max_search_size) fail("the text is longer than {} bytes", with_commas(max_search_size));
  SearchResult result = store.search(query);
  for (FoundCluster& cluster : std::span(result.clusters).first(std::min(result.clusters.size(), max_explained)))
    say_what_holds(query.text, store.load(cluster.newest_case), cluster);
  return result;
}

}  // namespace inquest
