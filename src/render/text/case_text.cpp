#include "render/text/case_text.h"
#include "arch/architecture.h"
#include "base/short_name.h"
#include "base/text.h"
#include "render/shared/case_sentences.h"
#include "render/text/frames_text.h"
#include "render/text/shell_word.h"

namespace inquest {
namespace {

constexpr std::size_t max_frames_by_default = 14;
/// The source takes the room of the others, so that the default view stays one screen.
constexpr std::size_t max_frames_with_source = 8;

std::string command_text(const std::vector<std::string>& arguments, bool full) {
  constexpr std::size_t max_length = 200;
  std::string text;
  for (const std::string& argument : arguments) text += (text.empty() ? "" : " ") + shell_word(argument);
  return full ? text : clipped(text, max_length);
}

void write_verdict(TerminalText& out, const Case& shown, bool full) {
  const Derived& derived = shown.derived;
  const auto fitted = [&](const std::string& sentence) { return full ? sentence : with_short_names(sentence); };
  out.add(derived.mechanism, Style::alarm)
      .line(derived.is_imported() ? "  (as another system reported it)"
                                  : fmt::format("  ({} confidence)", confidence_name(derived.confidence)));
  if (!derived.summary.empty()) out.paragraph("", fitted(derived.summary), Style::strong);
  if (derived.origin) out.paragraph("", fitted(describe_origin(*derived.origin)), Style::strong);
  if (!derived.message.empty()) out.paragraph("Message: ", derived.message);
  out.line(signal_line(derived));
  if (const auto& arguments = shown.observed.process.command_line; !arguments.empty())
    out.line("Command: " + command_text(arguments, full));
  std::vector<std::string> labels;
  if (shown.circumstances.time_source == TimeSource::label)
    labels.push_back(format_time(shown.circumstances.time.value_or(0)));
  for (const auto& [key, value] : shown.circumstances.labels) labels.push_back(fmt::format("{}={}", key, value));
  if (!labels.empty()) out.paragraph("", join(labels, "  "));
  if (!derived.evidence.empty()) out.heading("Evidence");
  for (const std::string& sentence : derived.evidence) out.paragraph("  - ", fitted(sentence));
}

void write_source(TerminalText& out, const SourceExcerpt& source) {
  out.heading(source.path);
  const std::size_t width = std::to_string(source.first_line + source.lines.size()).size();
  int number = source.first_line;
  for (const std::string& line : source.lines) {
    const bool is_fault = number == source.fault_line;
    out.line(fmt::format("{} {:>{}}  {}", is_fault ? '>' : ' ', number++, width, line),
             is_fault ? Style::plain : Style::faint);
  }
}

void write_thread(TerminalText& out, const ThreadStack& thread, const FrameListing& listing) {
  out.heading(thread.id == 0
                  ? "Stack" + (thread.name.empty() ? "" : " (" + thread.name + ")")
                  : fmt::format("Thread {}{}", thread.id, thread.name.empty() ? "" : " (" + thread.name + ")"));
  write_frames(out, thread.frames, listing);
  if (!thread.incomplete.empty()) out.line("  (stopped: " + thread.incomplete + ")", Style::faint);
}

void write_registers(TerminalText& out, const Architecture& architecture, const Registers& registers) {
  std::vector<TerminalText::Row> rows;
  for (Register reg = 0; reg < max_registers; ++reg) {
    if (!registers.has(reg)) continue;
    if (rows.empty() || rows.back().size() == 6) rows.emplace_back();
    rows.back().emplace_back(architecture.register_name(reg));
    rows.back().push_back(hex(registers.or_zero(reg)));
  }
  out.heading("Registers at the fault").table({}, rows, {}, "  ");
}

void write_stack_picture(TerminalText& out, const std::vector<StackWord>& words, Address sp, unsigned word_size) {
  out.heading("Stack, word by word");
  if (words.empty()) out.line("  The case was stored without memory.");
  std::vector<TerminalText::Row> rows;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const StackWord& word = words[i];
    if (i > 0 && word.address - words[i - 1].address > word_size) rows.push_back({"", "..."});
    rows.push_back({word.address == sp ? "sp ->" : fmt::format("sp{:+}", static_cast<std::int64_t>(word.address - sp)),
                    hex(word.address), word.value ? fmt::format("{:0{}x}", *word.value, 2 * word_size) : "(unreadable)",
                    word.points_to, word.remark.empty() ? "" : "<- " + word.remark});
  }
  out.table({}, rows, "r", "  ");
}

void write_modules(TerminalText& out, const Case& shown) {
  std::vector<TerminalText::Row> rows;
  rows.reserve(shown.derived.modules.size());
  const auto& loaded = shown.observed.process.modules;
  for (const ModuleIdentity& module : shown.derived.modules) {
    if (shown.derived.is_imported()) {
      rows.push_back({module.name, module.version});
      continue;
    }
    rows.push_back({rows.size() < loaded.size() ? hex(loaded[rows.size()].start) : "", module.name, module.build_id,
                    module.path + (module.found == SymbolLevel::missing ? " (not found)" : "")});
  }
  out.heading("Modules").table({}, rows, {}, "  ");
}

}  // namespace

void write_case_details(TerminalText& out, const Case& shown, const std::optional<SourceExcerpt>& source,
                        const CaseSections& sections) {
  const Derived& derived = shown.derived;
  if (source) write_source(out, *source);
  const FrameListing listing{.max_lines = sections.full ? SIZE_MAX : max_frames_by_default, .addresses = sections.full};
  FrameListing crashing = listing;
  if (source && !sections.full) crashing.max_lines = max_frames_with_source;
  if (sections.variables) {
    crashing.frames_with_variables = derived.frames_with_variables.value_or(0);
    crashing.max_lines = std::max(listing.max_lines, crashing.frames_with_variables);
  }
  if (!derived.threads.empty() && !(derived.is_from_text && derived.crashing_frames().empty()))
    write_thread(out, derived.threads.front(), crashing);
  if (const std::string note = sections.variables ? variables_note(shown) : ""; !note.empty())
    out.paragraph("  ", note);
  if (const Architecture* architecture = derived.architecture) {
    if (sections.stack)
      write_stack_picture(out, derived.stack_picture, derived.registers.or_zero(architecture->sp),
                          architecture->pointer_size);
    if (sections.registers) write_registers(out, *architecture, derived.registers);
  }
  for (std::size_t i = 1; sections.threads && i < derived.threads.size(); ++i)
    write_thread(out, derived.threads[i], listing);
  if (sections.modules) write_modules(out, shown);
}

void write_case(TerminalText& out, const Case& shown, const std::optional<SourceExcerpt>& source,
                const CaseSections& sections) {
  const Derived& derived = shown.derived;
  write_verdict(out, shown, sections.full);
  write_case_details(out, shown, source, sections);
  out.line().line(fmt::format("Case {}, cluster {}.", shown.id, cluster_of(derived).id), Style::faint);
  const bool has_dump = !derived.is_imported() && !derived.is_from_text;
  std::string more;
  if (!sections.threads && derived.threads.size() > 1)
    more += fmt::format("--threads ({} more), ", with_commas(derived.threads.size() - 1));
  if (!sections.variables && has_dump) more += "--variables, ";
  if (!sections.stack && has_dump) more += "--stack, ";
  if (!sections.registers && has_dump) more += "--registers, ";
  if (!sections.modules) more += "--modules, ";
  if (!sections.full) out.line("More: " + more + "--all", Style::faint);
}

}  // namespace inquest
