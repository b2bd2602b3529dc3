// The headings that people and `tail` put between the listings of several processes.
//
//   ### Rank 2
//   === pid 4711 on node3 ===
//   ==> node07.log <==

#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

std::optional<Marker> parse_marker(std::string_view line) {
  constexpr std::string_view decoration = "#=-*<>: \t";
  constexpr std::size_t max_size = 100, max_words = 5;
  const std::size_t start = line.find_first_not_of(decoration);
  if (line.size() > max_size || start == std::string_view::npos) return std::nullopt;
  const std::string_view name = line.substr(start, line.find_last_not_of(decoration) + 1 - start);
  if (line.starts_with("==> ") && line.ends_with(" <=="))
    return Marker{.kind = Marker::Kind::new_listing, .reason = name};

  const std::string lower = to_lower(name);
  Scanner text(lower);
  text.skip("mpi ");
  const std::string_view kind = text.take_while(is_letter);
  text.take_while([](char c) { return c == ' ' || c == '=' || c == '#'; });
  const bool is_place = (kind == "host" || kind == "node" || kind == "pod") && start > 1 && !text.done();
  const auto number = kind == "rank" || kind == "pid" || kind == "process" ? text.number() : std::nullopt;
  // Without decoration, only the name itself may be on the line.
  const bool is_plain = start > 1 ? split_words(name).size() <= max_words
                                  : text.done() || matches_wildcards(" (*)", text.rest()) ||
                                        (text.skip(" on ") && !contains(text.rest(), " "));
  if ((!number && !is_place) || !is_plain || contains(name, ": ")) return std::nullopt;
  return Marker{.kind = Marker::Kind::new_listing, .reason = name, .rank = kind == "rank" ? number : std::nullopt};
}

}  // namespace

extern const Dialect heading = {
    .name = "headings",
    .initials = "#=-*RrPpM",
    .parse_marker = parse_marker,
};

}  // namespace inquest::dialects
