#include <algorithm>
#include <array>

#include "base/text.h"
#include "render/text/locate_text.h"

namespace inquest {
namespace {

/// With more matches than this, each gets one line.
constexpr std::size_t max_in_full = 3;

std::string signed_hex(std::int64_t value) {
  return fmt::format("{:+#x}", value);
}

std::string position(const SourcePlace& place) {
  if (place.line == 0) return {};
  return place.file.empty() ? fmt::format("line {}", place.line) : fmt::format("{}:{}", place.file, place.line);
}

std::string short_position(SourcePlace place) {
  place.file = std::string(base_name(place.file));
  return position(place);
}

std::string title(const Match& match) {
  // A paste may start in the previous routine. The fault's offset is then shown instead of a negative one.
  const std::int64_t offset = match.offset.value_or(0);
  if (!match.function.empty())
    return match.function + signed_hex(offset < 0 ? match.fault_offset.value_or(offset) : offset);
  return match.address ? "unnamed code at " + hex(*match.address) : "unnamed code";
}

void write_chain(TerminalText& out, std::string_view label, const std::vector<SourcePlace>& chain) {
  for (std::size_t i = 0; i < chain.size(); ++i) {
    if (chain.size() == 1 && chain[i].line == 0) return;
    out.add(fmt::format("  {:<7}", i == 0 ? label : ""), Style::faint)
        .add(i == 0 ? "" : "inlined at ")
        .add(position(chain[i]));
    out.line(chain.size() > 1 ? " in " + chain[i].function : "");
  }
}

void write_listing(TerminalText& out, const std::vector<ListingLine>& listing) {
  if (!listing.empty()) out.line();
  std::size_t width = 0;
  for (const ListingLine& line : listing) width = std::max(width, 3 * line.bytes.size());
  for (const ListingLine& line : listing) {
    if (line.place.line != 0) {
      std::string source = line.source_text;
      std::ranges::replace(source, '\t', ' ');
      out.add("      ").add(short_position(line.place), Style::name).line("  " + source);
    }
    const Style style = line.faulting ? Style::alarm : line.matched ? Style::plain : Style::faint;
    out.line(fmt::format("  {:<3} {:>7}  {:<{}} {}",
                         line.faulting  ? "=>"
                         : line.matched ? "|"
                                        : "",
                         signed_hex(line.offset), hex_bytes(line.bytes, " "), width, line.text),
             style);
  }
}

std::string caller_name(const Caller& caller) {
  if (!caller.place.function.empty()) return caller.place.function;
  return caller.address ? "unnamed code at " + hex(*caller.address) : "unnamed code";
}

void write_limits(TerminalText& out, const Caller& node, const std::string& indent) {
  if (!node.unseen.empty())
    out.paragraph(indent + "?  ", "may have callers that cannot be seen: " + join(node.unseen, "; "), Style::faint);
  if (node.cut) out.line(indent + "... further callers were not followed", Style::faint);
}

/// A lone caller stays in its callee's column, so that a chain reads as a list.
void write_callers(TerminalText& out, const Caller& callee, const std::string& indent) {
  write_limits(out, callee, indent);
  const bool is_chain = callee.callers.size() == 1;
  for (const Caller& caller : callee.callers) {
    std::vector<std::string> details;
    if (caller.place.line != 0) details.push_back(short_position(caller.place));
    if (caller.file != callee.file) details.push_back("in " + caller.file);
    if (caller.how != "call") details.emplace_back("tail call");
    if (!caller.via.empty()) details.push_back("via " + caller.via);
    if (caller.sites > 1) details.push_back(counted(caller.sites, "call"));
    if (caller.repeated) details.emplace_back("see its other entry");

    out.add(indent + (is_chain ? "<- " : "+- ")).add(caller_name(caller), Style::name);
    out.line("  " + join(details, ", "), Style::faint);
    write_callers(out, caller, is_chain ? indent : indent + (&caller == &callee.callers.back() ? "   " : "|  "));
  }
}

void write_match(TerminalText& out, const Match& match, const std::string& heading) {
  out.heading(heading);
  out.add("  in     ", Style::faint).line(match.file + (match.address ? " at " + hex(*match.address) : ""));
  if (!match.aliases.empty())
    out.add("  also   ", Style::faint).line(list_in_words(match.aliases, 50) + " (the same code)");
  write_chain(out, "source", match.source);
  if (match.fault_offset && (match.fault_source.empty() || match.fault_source[0].line == 0)) {
    out.add("  fault  ", Style::faint).line("at " + signed_hex(*match.fault_offset));
  }
  write_chain(out, "fault", match.fault_source);
  for (const std::string& note : match.notes) out.paragraph("  ", note, Style::alarm);
  write_listing(out, match.listing);
  if (!match.callers) return;
  out.line().line(match.callers->callers.empty() ? "  No direct caller is in the files given." : "  Callers",
                  Style::strong);
  write_callers(out, *match.callers, "    ");
}

std::string first_callers(const Match& match) {
  if (!match.callers) return "(not searched)";
  std::vector<std::string> names;
  for (const Caller& caller : match.callers->callers) names.push_back(caller_name(caller));
  return list_in_words(names, 2);
}

std::string verdict(const LocateResult& result) {
  constexpr std::array<std::string_view, 4> ways = {
      "exactly", "once addresses are masked",
      "once addresses are masked and the bytes outside the routine are left out",
      "by mnemonics, operands and lengths (the paste has no bytes)"};
  const Snippet& run = result.runs[result.searched_run];
  const std::string snippet =
      run.bytes.empty() ? counted(run.instructions.size(), "instruction") : counted(run.bytes.size(), "byte");
  const std::string files = counted(result.files_searched, "file");
  if (result.matches.empty()) return fmt::format("No match for the {} in {}.", snippet, files);
  const Match& first = result.matches.front();
  const bool is_inexact = result.match_count == 1 && first.equal < run.bytes.size() && result.tier != MatchTier::exact;
  return fmt::format("{} in {} {} the {} {}{}.", counted(result.match_count, "place"), files,
                     result.match_count == 1 ? "matches" : "match", snippet,
                     ways.at(static_cast<std::size_t>(result.tier)),
                     is_inexact ? fmt::format(" ({} of {} compared are equal)", first.equal, first.compared) : "");
}

void write_narrowing(TerminalText& out, const LocateResult& result) {
  std::vector<TerminalText::Row> rows;
  for (std::size_t i = 0; i < result.narrowing.size(); ++i) {
    const NarrowingStep& step = result.narrowing[i];
    const bool changes = i == 0 || step.candidates != result.narrowing[i - 1].candidates;
    if (changes) rows.push_back({std::to_string(i + 1), with_commas(step.candidates), step.instruction});
  }
  if (rows.size() > 1 || (!rows.empty() && result.match_count > 1)) {
    out.heading("Candidates left after each instruction")
        .table({"instructions", "places", "last added"}, rows, "rr", "  ");
  }
  if (result.match_count < 2) return;
  out.line().paragraph(
      "",
      result.bytes_to_narrow
          ? fmt::format("A paste {} longer would rule out at least one.", counted(*result.bytes_to_narrow, "byte"))
          : "The code that follows is the same in every match: paste earlier instructions, or compare their callers.");
}

}  // namespace

void write_result(TerminalText& out, const LocateResult& result) {
  if (result.files_searched == 0) return;
  out.paragraph("", verdict(result), Style::strong);
  if (result.skipped > 0) out.line(fmt::format("Skipped: {} of other kinds.", counted(result.skipped, "file")));
  for (const FailedInput& failure : result.failed) out.line(fmt::format("Failed: {}: {}", failure.path, failure.error));

  if (result.matches.size() > max_in_full) {
    std::vector<TerminalText::Row> rows;
    for (const Match& match : result.matches) {
      const auto& source = match.fault_source.empty() ? match.source : match.fault_source;
      const std::string aliases = match.aliases.empty() ? "" : " (also " + list_in_words(match.aliases) + ")";
      rows.push_back({title(match) + aliases + (match.misaligned ? " (inside an instruction)" : ""),
                      source.empty() ? "" : short_position(source.front()), match.file, first_callers(match)});
    }
    if (std::ranges::all_of(result.matches, &Match::contradicts_symbol)) {
      out.paragraph(
          "",
          "The paste calls this code " + result.runs[result.searched_run].symbol + ", but none of these has that name.",
          Style::alarm);
    }
    out.line().table({"routine", "source", "file", "called by"}, rows, "", "  ");
  } else {
    for (const Match& match : result.matches) write_match(out, match, title(match));
  }
  if (const auto& miss = result.nearest_miss) {
    const std::string share =
        miss->compared > 0 ? fmt::format(" ({} of {} bytes are equal)", miss->equal, miss->compared) : "";
    write_match(out, *miss, "Nearest miss, which is NOT a match: " + title(*miss) + share);
  }
  write_narrowing(out, result);
}

}  // namespace inquest
