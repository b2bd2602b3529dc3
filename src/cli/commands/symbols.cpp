#include "app/symbols.h"

#include "cli/command.h"
#include "render/json/results_json.h"
#include "render/text/results_text.h"

namespace inquest {
namespace {

class Symbols final : public Command {
 public:
  Symbols() {
    name = "symbols";
    summary = "Keep binaries and debug files in a local store, which every command searches";
    examples = {"inquest symbols add build/server server-dbgsym_2.4_amd64.deb", "inquest symbols add releases/"};
    options = {
        {"ACTION", &action_, "add", "What to do", true},
        {"PATH", &paths_, "", "Binaries, debug files, .deb packages, tars, or folders to search", true},
        {"--store", &store_, "DIR", "The store (default: $INQUEST_SYMBOL_STORE, else ~/.local/share/inquest/symbols)"}};
  }

  ExitStatus run(Console& console) override {
    if (action_ != "add") fail("'{}' is not an action; write `inquest symbols add PATH...`", action_);
    const SymbolsResult result = add_symbols(paths_, store_);
    const std::size_t done = result.added.size() + result.duplicates;
    if (done == 0 && result.failed.empty()) console.warnings.emplace_back("no binary or symbol file was found");
    const ExitStatus status = exit_status(done, result.failed.size());
    console.print([&](auto& out) { write_result(out, result); },
                  status == exit_failed ? nothing_done(result.failed) : "");
    return status;
  }

 private:
  std::string action_;
  std::vector<std::string> paths_;
  std::string store_ = default_symbol_store();
};

}  // namespace

std::unique_ptr<Command> symbols_command() {
  return std::make_unique<Symbols>();
}

}  // namespace inquest
