#include "app/gdb/open_in_gdb.h"

#include <algorithm>
#include <cstdlib>

#include "app/gdb/gdb_core.h"
#include "app/gdb/link_folder.h"
#include "arch/architecture.h"
#include "base/text.h"
#include "binary/search/binary_cache.h"
#include "process/foreground.h"

namespace inquest {
namespace {

/// A module's file as gdb is to open it, and what to add to its addresses.
struct LinkedModule {
  std::string path;
  Address bias = 0;
  bool is_program = false;
};

std::vector<LinkedModule> link_modules(const Case& analysed, BinaryCache& binaries, LinkFolder& links) {
  const Process& process = analysed.observed.process;
  std::vector<LinkedModule> linked;
  for (const Module& module : process.modules) {
    const auto binary = module.in_memory ? nullptr : binaries.find(module, *process.architecture).binary;
    if (std::string path = binary ? links.add(module, *binary) : ""; !path.empty())
      linked.push_back({std::move(path), module.start - binary->link_base(), module.is_program});
  }
  return linked;
}

/// Without the loader's list, each module is added by its address. gdb says much about that, and about the thread
/// library's missing data, which `pipe` hides.
std::string script_to_load(const GdbCore& core, const std::vector<LinkedModule>& modules) {
  std::string script = "set auto-solib-add off\n";
  const auto add_quietly = [&](const std::string& command) {
    script += fmt::format("pipe {} | cat >/dev/null\n", command);
  };
  for (const LinkedModule& module : modules) {
    if (module.is_program) add_quietly(fmt::format("exec-file \"{}\"", module.path));
  }
  add_quietly("core-file " + core.path);
  for (const LinkedModule& module : modules)
    add_quietly(fmt::format("add-symbol-file \"{}\" -o {}", module.path, hex(module.bias)));
  return script + "frame\n";
}

/// gdb counts inlined calls and tail calls as frames in its own way, so the frame is found by its registers. An error
/// ends only its own script: if the walk runs off the stack, the second script goes back.
std::vector<std::string> scripts_to_select_fault(const Case& analysed) {
  const Process& process = analysed.observed.process;
  const Derived& derived = analysed.derived;
  const auto thread = std::ranges::find(process.threads, derived.threads.front().id, &Thread::id);
  const Architecture& architecture = *process.architecture;
  const Address pc = derived.registers.or_zero(architecture.pc), sp = derived.registers.or_zero(architecture.sp);
  if (thread == process.threads.begin() && thread->registers.get(architecture.pc) == pc) return {};
  const std::string is_elsewhere =
      fmt::format("(unsigned long) $pc != {} || (unsigned long) $sp != {}", hex(pc), hex(sp));
  return {
      fmt::format(
          "thread {}\nwhile {}\n  up-silently\nend\necho The original fault, before the signal handler:\\n\nframe\n",
          thread - process.threads.begin() + 1, is_elsewhere),
      fmt::format("if {}\n  frame 0\nend\n", is_elsewhere)};
}

}  // namespace

bool open_in_gdb(const GdbRequest& request, const std::function<void(const Warnings&)>& before_start) {
  Analyser analyser(request.analysis);
  const GdbCore core = core_for_gdb(request.dump_or_id, request.store, analyser);
  const Observed& observed = core.analysed.observed;
  LinkFolder links;
  const std::vector<LinkedModule> modules = link_modules(core.analysed, analyser.binaries(), links);

  const Architecture* architecture = observed.process.architecture;
  // gdb for x86-64 also reads 32-bit x86.
  const bool is_foreign = architecture != host_architecture() && architecture->pointer_size == 8;
  std::vector<std::string> command = {!request.program.empty() ? request.program
                                      : is_foreign             ? "gdb-multiarch"
                                                               : "gdb",
                                      "--quiet"};
  command.push_back("--init-command=" +
                    links.add_script(fmt::format(
                        "set sysroot {}\nset solib-search-path {}\nset debug-file-directory {}:/usr/lib/debug\n",
                        links.root(), links.libraries(), links.debug_files())));
  std::vector<std::string> scripts;
  if (core.is_rebuilt) {
    scripts = {script_to_load(core, modules)};
  } else {
    const auto program = std::ranges::find_if(modules, &LinkedModule::is_program);
    if (program != modules.end()) command.push_back("--se=" + program->path);
    command.push_back("--core=" + core.path);
    scripts = scripts_to_select_fault(core.analysed);
  }
  for (const std::string& script : scripts) command.push_back("--command=" + links.add_script(script));
  command.insert(command.end(), request.arguments.begin(), request.arguments.end());

  Warnings warnings = core.analysed.derived.warnings;
  if (core.is_rebuilt && !observed.process.is_from_minidump)
    warnings.emplace_back(
        observed.memory.empty()
            ? "the case was stored without memory, so gdb has only its registers"
            : "a case keeps only the crashing stack and what its diagnosis read, so gdb cannot read other memory");
  before_start(warnings);
  if (!request.analysis.paths.debuginfod) unsetenv("DEBUGINFOD_URLS");
  return run_in_foreground(std::move(command));
}

}  // namespace inquest
