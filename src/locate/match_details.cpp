#include "locate/match_details.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/scanner.h"
#include "base/text.h"
#include "base/unicode.h"
#include "locate/cpu/instruction_set.h"
#include "locate/routine_names.h"

namespace inquest {
namespace {

/// Reads lines from the source files that debug information names, if the files exist on this machine.
class SourceFiles {
 public:
  std::string line(const SourcePlace& place) {
    constexpr std::uint64_t max_size = 16 << 20;
    constexpr std::size_t max_line_length = 200;
    if (place.line < 1) return {};
    const auto [entry, is_new] = files_.try_emplace(place.file);
    if (is_new) {
      const auto file = File::open_regular(place.file);
      if (file && file->size() > 0 && file->size() <= max_size)
        entry->second = decode_text(as_text(MappedFile(*file).bytes()));
    }
    Scanner text(entry->second);
    for (int number = 1; number < place.line; ++number) {
      if (!text.skip_past("\n")) return {};
    }
    return std::string(trim(text.take_while([](char c) { return c != '\n'; })).substr(0, max_line_length));
  }

 private:
  std::map<std::string, std::string> files_;
};

/// The instructions around the fault, or around the start of the match.
std::vector<ListingLine> listing_of(const Snippet& snippet, const Hit& hit, const std::optional<Routine>& routine) {
  constexpr std::size_t margin = 12, max_distance = 64;
  CodeImage& image = *hit.image;
  const Address focus = std::clamp(hit.fault(snippet).value_or(hit.start), hit.compared.start, hit.compared.end - 1);
  const Range bounds = routine ? Range(*routine) : Range(*find_range(image.blocks, focus));
  const Range shown{
      std::max({bounds.start, saturating_sub(hit.compared.start, margin), saturating_sub(focus, max_distance)}),
      std::min({bounds.end, hit.compared.end + margin, focus + max_distance})};
  std::vector<ListingLine> listing;
  SourceFiles sources;
  SourcePlace last;
  for (const Address start : image.instruction_set.instruction_starts(image, shown)) {
    const Address origin = routine ? routine->start : hit.start;
    const ListedInstruction listed =
        image.instruction_set.list_instruction(image, start, image.linked ? start : start - origin);
    const ByteView bytes = image.code_at(start).first(listed.length);
    ListingLine line{
        static_cast<std::int64_t>(start - origin), {bytes.begin(), bytes.end()}, image.instruction_text(start)};
    if (line.text.empty()) line.text = listed.text.empty() ? "(no instruction)" : listed.text;
    line.matched = start < hit.compared.end && start + bytes.size() > hit.compared.start;
    line.faulting = hit.fault(snippet) && Range{start, start + bytes.size()}.contains(*hit.fault(snippet));
    const std::vector<SourcePlace> chain = image.source_at(start);
    if (!chain.empty() && chain[0].line != 0 && (chain[0].line != last.line || chain[0].file != last.file)) {
      line.place = last = chain[0];
      line.source_text = image.source_text(start);
      if (line.source_text.empty()) line.source_text = sources.line(last);
    }
    listing.push_back(std::move(line));
  }
  return listing;
}

bool has_name(const Match& match, std::string_view pasted) {
  const std::string wanted = comparable_name(pasted);
  const auto fits = [&](const std::string& name) { return comparable_name(name) == wanted; };
  const auto place_fits = [&](const SourcePlace& place) { return fits(place.function); };
  return fits(match.function) || fits(match.symbol) || std::ranges::any_of(match.aliases, fits) ||
         std::ranges::any_of(match.source, place_fits) || std::ranges::any_of(match.fault_source, place_fits);
}

/// How many of the paste's first instructions start inside one of the file's; nothing if it never falls into step.
std::optional<std::size_t> count_false_instructions(const Snippet& snippet, const Hit& hit) {
  Address at = hit.start;
  for (std::size_t i = 0; i < snippet.instructions.size() && at < hit.compared.end;
       at += snippet.instructions[i++].length) {
    // Only the part of a clipped match that was compared is in the file.
    if (at < hit.compared.start && !snippet.bytes.empty()) return 0;
    const std::vector<Address> starts = hit.image->instruction_set.instruction_starts(*hit.image, {at, at + 1});
    if (starts.empty() || starts.front() == at)
      return i == 0 || i + 1 < snippet.instructions.size() ? std::optional(i) : std::nullopt;
  }
  return std::nullopt;
}

void add_notes(const Snippet& snippet, const Hit& hit, const std::optional<Routine>& routine, Match& match) {
  if (match.function.empty()) {
    match.notes.emplace_back("No symbol covers this code, so the name of its routine is unknown.");
  } else if (!snippet.symbol.empty() && !has_name(match, snippet.symbol)) {
    match.contradicts_symbol = true;
    match.notes.push_back(fmt::format("The paste calls this code {}, but {} in {}.", snippet.symbol,
                                      snippet.has_code() ? "these bytes are" : "the address is", match.function));
  }
  if (routine && routine->end_is_assumed) {
    match.notes.emplace_back(
        "The routine's size is not recorded: the name is that of the last symbol before the match.");
  }
  if (routine && hit.compared.end > routine->end) {
    match.notes.push_back(
        fmt::format("The paste runs {} past the routine's end.", counted(hit.compared.end - routine->end, "byte")));
  }
  if (snippet.instructions.empty() || !routine) return;
  const auto count = count_false_instructions(snippet, hit);
  match.misaligned = count != 0U;
  if (!count) {
    match.notes.emplace_back(
        "The matching bytes start inside another instruction, so the match is probably a coincidence.");
  } else if (*count > 0) {
    match.notes.push_back(fmt::format("The paste starts inside an instruction, so its first {} not real code.",
                                      *count == 1 ? "line is" : fmt::format("{} lines are", *count)));
  }
}

Match describe_place(const Snippet& snippet, const Hit& hit, const std::optional<Routine>& routine) {
  CodeImage& image = *hit.image;
  const std::optional<Address> fault = hit.fault(snippet);
  Match match{.file = image.name};
  if (image.linked) match.address = hit.start;
  if (routine) {
    match.function = routine->name;
    match.symbol = routine->symbol;
    match.aliases = routine->aliases;
    match.offset = static_cast<std::int64_t>(hit.start - routine->start);
    if (fault) match.fault_offset = static_cast<std::int64_t>(*fault - routine->start);
  }
  if (match.offset.value_or(0) >= 0) match.source = source_chain(image, hit.start, match.function);
  if (fault) match.fault_source = source_chain(image, *fault, match.function);
  if (fault && image.linked) match.fault_address = fault;

  const ByteView code = image.code_at(hit.compared.start);
  for (std::size_t i = 0; i < hit.compared.size() && !snippet.bytes.empty(); ++i) {
    const std::size_t offset = hit.compared.start + i - hit.start;
    if (!snippet.known[offset]) continue;
    ++match.compared;
    if (code[i] == snippet.bytes[offset]) ++match.equal;
  }
  return match;
}

}  // namespace

std::optional<Routine> routine_of(const Snippet& snippet, const Hit& hit) {
  if (const auto fault = hit.fault(snippet)) return hit.image->routine_at(*fault);
  if (auto routine = hit.image->routine_at(hit.compared.start)) return routine;
  for (Address at = hit.compared.start; at < hit.compared.end;) {
    if (auto routine = hit.image->routine_at(at)) return routine;
    const ListedInstruction next = hit.image->instruction_set.list_instruction(*hit.image, at, at);
    if (!next.is_padding) break;
    at += next.length;
  }
  return std::nullopt;
}

Match describe_hit(const Snippet& snippet, const Hit& hit, bool with_listing) {
  const std::optional<Routine> routine = routine_of(snippet, hit);
  Match match = describe_place(snippet, hit, routine);
  add_notes(snippet, hit, routine, match);
  if (with_listing) match.listing = listing_of(snippet, hit, routine);
  return match;
}

Match describe_miss(const Snippet& snippet, const Hit& hit) {
  const std::optional<Routine> routine = routine_of(snippet, hit);
  Match miss = describe_place(snippet, hit, routine);
  miss.listing = listing_of(snippet, hit, routine);
  return miss;
}

}  // namespace inquest
