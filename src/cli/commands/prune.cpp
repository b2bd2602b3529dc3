#include <unistd.h>

#include <iostream>

#include "base/text.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "store/store.h"

namespace inquest {
namespace {

struct PruneReport {
  Time before = 0;
  PruneCounts old;
  bool removed = false;
  std::uint64_t kept = 0;
  std::uint64_t kept_without_time = 0;
};

std::string in_words(const PruneCounts& counts) {
  return counted(counts.cases, "case") +
         (counts.host_reports > 0 ? " and " + counted(counts.host_reports, "host report") : "");
}

void write_report(TerminalText& page, const PruneReport& report) {
  const std::string untimed = report.kept_without_time > 0
                                  ? fmt::format(", {} of them with no time", with_commas(report.kept_without_time))
                                  : "";
  page.line(fmt::format("{} {} from before {}, leaving {}{}.", report.removed ? "Removed" : "Would remove",
                        in_words(report.old), format_time(report.before), counted(report.kept, "case"), untimed));
}

void write_report(JsonWriter& json, const PruneReport& report) {
  json.key("before").time(report.before);
  json.key("cases").integer(report.old.cases);
  json.key("host_reports").integer(report.old.host_reports);
  json.key("dry_run").boolean(!report.removed);
  json.key("kept").integer(report.kept);
  json.key("kept_without_time").integer(report.kept_without_time);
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
               {"--dry-run", &dry_run_, "", "Only count"},
               {"-y,--yes", &yes_, "", "Do not ask, even on a terminal"}};
  }

  ExitStatus run(Console& console) override {
    PruneReport report{.before = with_context("--before", [&] { return parse_time(before_); }), .removed = !dry_run_};
    const std::unique_ptr<Store> store = open_store(console.store, dry_run_ ? StoreAccess::read : StoreAccess::write);
    report.old = store->count_before(report.before);
    const std::uint64_t all = store->count_cases({});
    report.kept = all - std::min(all, report.old.cases);
    report.kept_without_time =
        report.kept - std::min(report.kept, store->count_cases({.selection = {.since = report.before}}));
    if (!dry_run_ && report.old.cases + report.old.host_reports > 0) {
      std::cerr << fmt::format("Removing {} from {}, which holds {}.", in_words(report.old),
                               printable(store_name(console.store)), counted(all, "case"));
      if (yes_ || isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) {
        std::cerr << "\n";
      } else if (!user_agrees()) {
        fail("nothing was removed");
      }
      report.old = store->remove_before(report.before);
    }
    console.print([&](auto& out) { write_report(out, report); });
    return exit_done;
  }

 private:
  std::string before_;
  bool dry_run_ = false;
  bool yes_ = false;
};

}  // namespace

std::unique_ptr<Command> prune_command() {
  return std::make_unique<Prune>();
}

}  // namespace inquest
