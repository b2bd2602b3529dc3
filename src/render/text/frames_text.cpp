#include "render/text/frames_text.h"

#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/recursion.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// Long parameter lists and template arguments would push the rest of the line off the screen.
std::string short_label(const Frame& frame, bool whole) {
  constexpr std::size_t max_length = 60;
  const std::string label = frame_label(frame);
  return whole || label.size() <= max_length ? label : short_name(bare_name(label), max_length);
}

void write_variables(TerminalText& out, const std::vector<Variable>& variables) {
  for (const Variable& variable : variables) {
    out.add(variable.is_argument ? "      arg   " : "      local ", Style::faint)
        .add(variable.name, Style::name)
        .add(" = ");
    out.line(variable.value.value_or("<lost>"), variable.value ? Style::plain : Style::faint);
    if (!variable.points_to.empty()) out.paragraph("              -> ", variable.points_to);
  }
}

TerminalText::Row frame_row(const Frame& frame, std::size_t number, const FrameListing& listing) {
  TerminalText::Row row = {fmt::format("#{}", number)};
  if (listing.addresses) row.push_back(frame.address ? hex(*frame.address) : "");
  row.push_back(short_label(frame, listing.addresses));
  const std::string_view file = listing.addresses ? frame.file : base_name(frame.file);
  row.push_back(frame.line > 0                                       ? fmt::format("{}:{}", file, frame.line)
                : frame.function.empty() && frame.module_offset != 0 ? ""
                                                                     : frame.module);
  std::string notes(frame.inlined ? "inlined" : listing.trust && !frame.is_from_log ? trust_name(frame) : "");
  if (frame.is_interpreted()) notes = language_name(frame.language);
  if (!frame.aliases.empty())
    notes += fmt::format("{}same code as {}", notes.empty() ? "" : "; ", list_in_words(frame.aliases, 3));
  row.push_back(notes);
  return row;
}

}  // namespace

void write_frames(TerminalText& out, const std::vector<Frame>& frames, const FrameListing& listing) {
  std::vector<TerminalText::Row> rows;
  const auto note = [&](const std::string& text) {
    rows.push_back(listing.addresses ? TerminalText::Row{"", "", text} : TerminalText::Row{"", text});
  };
  std::size_t next = 0;
  for (; next < std::min(listing.frames_with_variables, frames.size()); ++next) {
    out.table({}, {frame_row(frames[next], next, listing)}, {}, "  ");
    write_variables(out, frames[next].variables);
  }
  while (next < frames.size() && (rows.size() < saturating_sub(listing.max_lines, listing.frames_with_variables) ||
                                  next + 1 == frames.size())) {
    const Recursion run = recursion_at(frames, next);
    for (std::size_t i = next; i < next + run.period; ++i) rows.push_back(frame_row(frames[i], i, listing));
    if (run.repeats > 1) {
      note(fmt::format("... {} above {} {} times",
                       run.period == 1 ? "the frame" : fmt::format("the {} frames", run.period),
                       run.period == 1 ? "repeats" : "repeat", with_commas(run.repeats)));
    }
    next += run.period * run.repeats;
  }
  if (next < frames.size()) note(fmt::format("... and {}", counted(frames.size() - next, "more frame")));
  out.table({}, rows, {}, "  ");
}

}  // namespace inquest
