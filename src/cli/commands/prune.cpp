#include "app/cases/prune.h"

#include <unistd.h>

#include <iostream>

#include "base/text.h"
#include "base/unicode.h"
#include "cli/command.h"

namespace inquest {
namespace {

std::string in_words(const PruneCounts& counts) {
  return counted(counts.cases, "case") +
         (counts.host_reports > 0 ? " and " + counted(counts.host_reports, "host report") : "");
}

void write_report(TerminalText& page, const PruneOptions& request, const PruneResult& result) {
  const std::string untimed = result.kept_without_time > 0
                                  ? fmt::format(", {} of them with no time", with_commas(result.kept_without_time))
                                  : "";
  page.line(fmt::format("{} {} from before {}, leaving {}{}.", request.dry_run ? "Would remove" : "Removed",
                        in_words(result.old), format_time(request.before), counted(result.kept, "case"), untimed));
}

void write_report(JsonWriter& json, const PruneOptions& request, const PruneResult& result) {
  json.key("before").time(request.before);
  json.key("cases").integer(result.old.cases);
  json.key("host_reports").integer(result.old.host_reports);
  json.key("dry_run").boolean(request.dry_run);
  json.key("kept").integer(result.kept);
  json.key("kept_without_time").integer(result.kept_without_time);
}

bool user_agrees() {
  std::cerr << " This cannot be undone. Go on? [y/N] " << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
  answer = to_lower(trim(answer));
  return answer == "y" || answer == "yes";
}

class Prune final : public Command {
 public:
  Prune() {
    name = "prune";
    summary = "Remove old cases and host reports, after saying how many";
    examples = {"inquest prune --before 2026-01-01", "inquest prune --before 2026-01-01 --dry-run --json"};
    options = {{"--before", &before_, "DATE", "Remove what is older than this; a case with no time stays", true},
               {"--dry-run", &request_.dry_run, "", "Only count"},
               {"-y,--yes", &yes_, "", "Do not ask, even on a terminal"}};
  }

  ExitStatus run(Console& console) override {
    request_.store = console.store;
    request_.before = with_context("--before", [&] { return parse_time(before_); });
    request_.confirm = [&](const PruneCounts& old, std::uint64_t stored_cases) {
      std::cerr << fmt::format("Removing {} from {}, which holds {}.", in_words(old),
                               printable(store_name(console.store)), counted(stored_cases, "case"));
      if (!yes_ && isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0) return user_agrees();
      std::cerr << "\n";
      return true;
    };
    const PruneResult result = prune(request_);
    console.print([&](auto& out) { write_report(out, request_, result); });
    return exit_done;
  }

 private:
  PruneOptions request_;
  std::string before_;
  bool yes_ = false;
};

}  // namespace

std::unique_ptr<Command> prune_command() {
  return std::make_unique<Prune>();
}

}  // namespace inquest
