#include "base/text.h"
#include "cli/command_line.h"
#include "manual/manual.h"

namespace inquest {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : c == '`' ? "\\(ga" : std::string(1, c);
  return escaped;
}

std::string item(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

std::string heading(const Manual& manual, const std::string& name, std::string_view summary,
                    const std::string& synopsis) {
  return fmt::format(".TH {} 1 \"\" \"inquest {}\"\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n", name, manual.version,
                     name, roff(summary).substr(2), roff(synopsis));
}

std::string command_page(const Manual& manual, const Command& command) {
  std::string synopsis = "inquest " + command.name + " [OPTIONS]";
  std::string items;
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) continue;
    const std::string argument =
        option.name + (std::holds_alternative<std::vector<std::string>*>(option.target) ? "..." : "");
    synopsis += option.required ? " " + argument : " [" + argument + "]";
    items += item(option.name, option.help);
  }
  for (const Option& flag : manual.flags_of(command))
    items += item(trim(join(flag_names(flag), ", ") + " " + flag.value_name), flag.help);
  std::string page = heading(manual, "inquest-" + command.name, command.summary, synopsis) + ".SH OPTIONS\n" + items +
                     ".SH EXAMPLES\n.nf\n";
  for (const std::string& example : command.examples) page += roff(example) + "\n";
  return page + ".fi\n.SH SEE ALSO\n.BR inquest (1)\n";
}

std::string main_page(const Manual& manual) {
  std::string page = heading(manual, "inquest", program_summary, "inquest COMMAND [OPTIONS]") + ".SH COMMANDS\n";
  for (const auto& command : manual.commands)
    page += item(fmt::format("inquest-{}(1)", command->name), command->summary);
  page += ".SH EXIT STATUS\n" + item("0", "Done, whatever was found.") +
          item("1", "Some inputs failed and the rest were done, or locate found nothing.") +
          item("2", "Wrong usage, or nothing could be done.");
  page += ".SH ENVIRONMENT\n" + item("INQUEST_DB", "The store, if --db is not given.") +
          item("INQUEST_SYMBOL_STORE", "The folder that `inquest symbols add` fills.") +
          item("INQUEST_CACHE", "The cache folder for debug information; an empty value disables the cache.") +
          item("INQUEST_WEBHOOK", "The webhook of `inquest serve`, if --webhook is not given.") +
          item("DEBUGINFOD_URLS", "Used only with --debuginfod.") + item("NO_COLOR", "Turns colour off.");
  return page + ".SH SEE ALSO\nThe full manual, in share/doc/inquest.\n";
}

}  // namespace

std::map<std::string, std::string> man_pages(const Manual& manual) {
  std::map<std::string, std::string> pages = {{"inquest.1", main_page(manual)}};
  for (const auto& command : manual.commands) pages["inquest-" + command->name + ".1"] = command_page(manual, *command);
  return pages;
}

}  // namespace inquest
