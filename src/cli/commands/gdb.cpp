#include "app/gdb/open_in_gdb.h"
#include "binary/search/debuginfod.h"
#include "cli/command.h"

namespace inquest {
namespace {

class Gdb final : public Command {
 public:
  Gdb() {
    name = "gdb";
    summary = "Open a dump or a stored case in gdb, at the original fault";
    examples = {"inquest gdb core.4711.zst", "inquest gdb 3f9a1c --symbols builds/ -- --batch -ex 'bt full'"};
    options = {
        {"DUMP", &request_.dump_or_id, "", "A dump in any wrapper, or the start of a case's id", true},
        {"ARGUMENT", &request_.arguments, "", "More arguments for gdb, after --"},
        {"--gdb", &request_.program, "PROGRAM", "The gdb to run (default: gdb, or gdb-multiarch for another CPU)"}};
    add_search_options(request_.analysis.paths);
  }

  ExitStatus run(Console& console) override {
    if (console.json) fail("gdb writes its own output, so --json cannot be used; `inquest show --variables` has it");
    request_.store = console.store;
    request_.analysis.find_origin = request_.analysis.keep_memory = false;
    const bool succeeded = open_in_gdb(request_, [&](const Warnings& warnings) {
      console.warnings = warnings;
      add_debuginfod_warnings(console.warnings);
      console.print_text("");
    });
    return succeeded ? exit_done : exit_partly_done;
  }

 private:
  GdbRequest request_;
};

}  // namespace

std::unique_ptr<Command> gdb_command() {
  return std::make_unique<Gdb>();
}

}  // namespace inquest
