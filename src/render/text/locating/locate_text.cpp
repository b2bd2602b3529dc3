#include <algorithm>
#include <array>

#include "base/text.h"
#include "render/text/locating/callers_text.h"
#include "render/text/locating/locate_text.h"
#include "render/text/locating/places_text.h"
#include "render/text/locating/similar_text.h"

namespace inquest {
namespace {

/// With more matches than this, each gets one line.
constexpr std::size_t max_in_full = 3;

/// The one place that a headline describes: the faulting instruction, else the first byte within the routine.
struct Headline {
  std::int64_t offset = 0;
  std::optional<Address> address;
  const std::vector<SourcePlace>* source = nullptr;
};

Headline headline_of(const Match& match) {
  if (match.fault_offset || match.fault_address)
    return {match.fault_offset.value_or(0), match.fault_address, &match.fault_source};
  const std::int64_t before = std::min<std::int64_t>(match.offset.value_or(0), 0);
  return {match.offset.value_or(0) - before, match.address ? std::optional(*match.address - before) : std::nullopt,
          &match.source};
}

std::string title(const Match& match) {
  const Headline headline = headline_of(match);
  return routine_label(match.function, headline.address) + (match.function.empty() ? "" : signed_hex(headline.offset));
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

void write_match(TerminalText& out, const Match& match, const std::string& heading, bool lists_all_callers) {
  const Headline headline = headline_of(match);
  out.heading(heading);
  out.add("  in     ", Style::faint).line(match.file + (headline.address ? " at " + hex(*headline.address) : ""));
  if (!match.aliases.empty())
    out.add("  also   ", Style::faint).line(list_in_words(match.aliases, 50) + " (the same code)");
  write_chain(out, "source", *headline.source);
  if (match.offset && *match.offset != headline.offset) {
    out.add("  paste  ", Style::faint)
        .line(*match.offset < 0 ? fmt::format("starts {} before the routine", counted(-*match.offset, "byte"))
                                : "starts at " + signed_hex(*match.offset));
  }
  for (const std::string& note : match.notes) out.paragraph("  ", note, Style::alarm);
  write_listing(out, match.listing);
  if (match.callers) write_callers(out, *match.callers, lists_all_callers);
}

/// A place that shares only half of the bytes is mostly another routine, so only the JSON has it.
void write_nearest_miss(TerminalText& out, const LocateResult& result) {
  const Match& miss = *result.nearest_miss;
  const bool is_by_address = result.tier == MatchTier::address;
  const std::size_t size = result.runs[result.searched_run].bytes.size();
  if (!is_by_address && (!result.similar.empty() || 4 * miss.equal < 3 * size)) return;
  const std::string share = miss.compared > 0 ? fmt::format(" ({} of {} bytes are equal)", miss.equal, size) : "";
  write_match(out, miss,
              fmt::format("{}, which is NOT a match: {}{}", is_by_address ? "What this file has there" : "Nearest miss",
                          title(miss), share),
              false);
}

std::string first_callers(const Match& match) {
  if (!match.callers) return "(not searched)";
  std::vector<std::string> names;
  for (const Caller& caller : match.callers->callers)
    names.push_back(routine_label(caller.place.function, caller.address));
  return list_in_words(names, 2);
}

std::string verdict(const LocateResult& result) {
  constexpr std::array<std::string_view, 4> ways = {
      "exactly", "once addresses are masked",
      "once addresses are masked and the bytes outside the routine are left out",
      "by mnemonics, operands and lengths (the paste has no bytes)"};
  const Snippet& run = result.runs[result.searched_run];
  if (!run.has_code()) {
    return result.matches.empty()
               ? fmt::format("No match for {} in {}.", run.place->text, counted(result.files_searched, "file"))
               : fmt::format("{} of {} searched {} code at {}.", result.match_count,
                             counted(result.files_searched, "file"), result.match_count == 1 ? "has" : "have",
                             run.place->text);
  }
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
  if (result.match_count < 2 || result.tier == MatchTier::address) return;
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
      const std::vector<SourcePlace>& source = *headline_of(match).source;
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
    if (result.matches.front().is_build_unproven)
      out.paragraph("", "The build is unproven: nothing in the paste shows which of these files ran.", Style::alarm);
    out.line().table({"routine", "source", "file", "called by"}, rows, "", "  ");
  } else {
    for (const Match& match : result.matches) write_match(out, match, title(match), result.lists_all_callers);
  }
  if (result.nearest_miss) write_nearest_miss(out, result);
  write_similar(out, result.similar);
  if (result.similar.empty()) write_narrowing(out, result);
}

}  // namespace inquest
