#include "render/text/locating/places_text.h"

#include "base/short_name.h"
#include "base/text.h"

namespace inquest {
namespace {

std::string position(const SourcePlace& place) {
  if (place.line == 0) return {};
  return place.file.empty() ? fmt::format("line {}", place.line) : fmt::format("{}:{}", place.file, place.line);
}

}  // namespace

std::string signed_hex(std::int64_t value) {
  return fmt::format("{:+#x}", value);
}

std::string short_position(SourcePlace place) {
  place.file = std::string(base_name(place.file));
  return position(place);
}

std::string routine_label(const std::string& function, std::optional<Address> address) {
  if (!function.empty()) return short_name(function, 100);
  return address ? "unnamed code at " + hex(*address) : "unnamed code";
}

void write_chain(TerminalText& out, std::string_view label, const std::vector<SourcePlace>& chain) {
  for (std::size_t i = 0; i < chain.size(); ++i) {
    if (chain.size() == 1 && chain[i].line == 0) return;
    out.add(fmt::format("  {:<7}", i == 0 ? label : ""), Style::faint)
        .add(i == 0 ? "" : "inlined at ")
        .add(position(chain[i]));
    out.line(chain.size() > 1 ? " in " + short_name(chain[i].function) : "");
  }
}

}  // namespace inquest
