#include "app/locate.h"

#include "app/cases/analyser.h"
#include "app/cases/dump_formats.h"
#include "app/cases/dump_input.h"
#include "base/text.h"
#include "base/unicode.h"
#include "diagnose/analyse.h"
#include "dump/process_image.h"
#include "locate/cpu/instruction_set.h"
#include "locate/locator.h"
#include "locate/snippet/snippet.h"
#include "process/crash_guard.h"

namespace inquest {
namespace {

/// The code around the original fault. A core omits code that is unchanged on disk, so it may come from the binary.
Snippet snippet_of_dump(const Snapshot& snapshot, const LocateOptions& options) {
  constexpr std::size_t margin = 32;
  check_search_paths(options.paths);
  SearchPaths paths = options.paths;
  paths.symbol_folders.insert(paths.symbol_folders.end(), options.files.begin(), options.files.end());
  BinaryCache binaries(paths);
  const Registers registers =
      analyse(snapshot, binaries, {}, {.keep_memory = false, .find_origin = false}).derived.registers;
  ProcessImage image(snapshot, binaries);
  const auto pc = registers.get(image.architecture().pc);
  if (!pc) fail("it does not hold the program counter");
  if (!image.value<std::uint8_t>(*pc)) {
    fail("the code at the program counter, {}, {}", hex(*pc),
         image.mapping_at(*pc) == nullptr
             ? "does not exist: nothing was mapped there; try `inquest show`"
             : "is not in the dump, and no file of that build was found; give one with --exe");
  }
  Address start = *pc;
  while (*pc - start < margin && start > 0 && image.value<std::uint8_t>(start - 1)) --start;
  Snippet snippet{.address = start, .marked = *pc - start};
  if (instruction_set_of(image.architecture()).is_instruction_boundary(start))
    snippet.architecture = &image.architecture();
  for (Address at = start; at < saturating_add(*pc, margin); ++at) {
    const auto byte = image.value<std::uint8_t>(at);
    if (!byte) break;
    snippet.bytes.push_back(*byte);
  }
  snippet.known.assign(snippet.bytes.size(), true);
  return snippet;
}

std::vector<Snippet> read_input(const LocateOptions& options) {
  if (is_directory(options.input)) fail("it is a folder; folders to search go after --in");
  const CrashGuard working(options.input);
  std::string path = options.input;
  OpenInput input = open_one_input(path);
  if (looks_like_dump(input.stream->start())) return {snippet_of_dump(read_wrapped_dump(std::move(input)), options)};
  if (input.stream->start().starts_with("\177ELF") || input.stream->start().starts_with("MZ")) {
    fail("it is a program, not a paste or a dump; files to search go after --in");
  }
  return read_paste(decode_text(read_all(*input.stream, max_paste_size)));
}

}  // namespace

LocateResult locate(const LocateOptions& options, Warnings& warnings) {
  const bool has_bytes = options.input.empty();
  std::vector<Snippet> runs = with_context(has_bytes ? "--bytes" : options.input, [&] {
    return has_bytes ? std::vector{read_bytes(options.bytes)} : read_input(options);
  });
  if (options.run < 0 || static_cast<std::size_t>(options.run) > runs.size()) {
    fail("--run {}: the paste holds {} of code", options.run, counted(runs.size(), "run"));
  }
  const std::size_t chosen = options.run > 0 ? static_cast<std::size_t>(options.run) - 1 : best_run(runs);
  if (runs.size() > 1 && options.run == 0) {
    warnings.push_back(
        fmt::format("the paste holds {} separate runs of code; run {} was searched for, and --run N picks another",
                    runs.size(), chosen + 1));
  }
  if (std::max(runs[chosen].bytes.size(), runs[chosen].instructions.size()) > max_snippet_bytes) {
    fail("the snippet is longer than {} bytes; a few dozen are enough", with_commas(max_snippet_bytes));
  }
  LocateResult result = find_snippet(runs[chosen], options.files, options.with_callers, warnings);
  result.runs = std::move(runs);
  result.searched_run = chosen;
  return result;
}

}  // namespace inquest
