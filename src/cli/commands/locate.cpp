#include "app/locating/locate.h"

#include "cli/command.h"
#include "render/json/locate_json.h"
#include "render/text/locating/locate_text.h"

namespace inquest {
namespace {

class Locate final : public Command {
 public:
  Locate() {
    name = "locate";
    summary = "Find the routine, source line and callers of a few pasted instructions or an address";
    examples = {"inquest locate windbg.txt --in service.cod", "inquest locate --bytes '8d 4c 24 04' --in builds/",
                "inquest locate core.4711 --in server libstore.so", "inquest locate libz.so.1+0x3d68"};
    options = {
        {"SNIPPET", &arguments_, "", "What the debugger showed, a core dump, an address, or - for standard input"},
        {"--in", &request_.files, "FILE",
         "Programs, libraries, objects, .cod listings, PDBs, maps or folders; by default, the file that the snippet "
         "names"},
        {"--bytes", &request_.bytes, "HEX", "The code itself, with ?? for a byte that is not known"},
        {"--run", &request_.run, "N", "Search for the paste's Nth run of code"},
        {"--no-callers", &no_callers_, "", "Do not look for callers"},
        {"--all-callers", &all_callers_, "", "Print the whole tree of callers, not only what fits a screen"},
        {"--no-similar", &no_similar_, "", "Do not look for similar routines where nothing matches"}};
    add_search_options(request_.paths);
  }

  ExitStatus run(Console& console) override {
    // The parser gives --in one value, and takes those that follow for arguments.
    auto files = arguments_.begin();
    if (request_.bytes.empty()) {
      if (arguments_.empty() || files->empty()) fail("give a snippet, a dump or --bytes; see `inquest locate --help`");
      request_.input = *files++;
    }
    request_.files.insert(request_.files.end(), files, arguments_.end());
    request_.with_callers = !no_callers_;
    request_.with_similar = !no_similar_;

    LocateResult result = locate(request_, console.warnings);
    result.lists_all_callers = all_callers_;
    std::string error;
    if (result.files_searched == 0) {
      error = result.failed.empty() ? "--in names no program, object or listing" : nothing_done(result.failed);
    }
    console.print([&](auto& out) { write_result(out, result); }, error);
    if (!error.empty()) return exit_failed;
    return result.matches.empty() || !result.failed.empty() ? exit_partly_done : exit_done;
  }

 private:
  LocateOptions request_;
  std::vector<std::string> arguments_;
  bool no_callers_ = false;
  bool all_callers_ = false;
  bool no_similar_ = false;
};

}  // namespace

std::unique_ptr<Command> locate_command() {
  return std::make_unique<Locate>();
}

}  // namespace inquest
