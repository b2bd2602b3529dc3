#include "app/locating/locate.h"

#include <algorithm>
#include "app/cases/analyser.h"
#include "app/cases/dump_formats.h"
#include "app/cases/dump_input.h"
#include "app/locating/dump_snippet.h"
#include "app/locating/named_files.h"
#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"
#include "locate/locator.h"
#include "locate/search/address_search.h"
#include "locate/snippet/address_line.h"
#include "locate/snippet/snippet.h"
#include "process/crash_guard.h"

namespace inquest {
namespace {

/// Of a backtrace's frames, the first that is in one of the files.
std::size_t choose_run(const std::vector<Snippet>& runs, const std::vector<std::string>& files) {
  const auto is_in_files = [&](const Snippet& run) {
    return !run.has_code() && std::ranges::any_of(files, [&](const std::string& file) {
      return is_file_of_module(file, run.place->module);
    });
  };
  const auto frame = std::ranges::find_if(runs, is_in_files);
  return frame != runs.end() ? frame - runs.begin() : best_run(runs);
}

std::vector<Snippet> read_input(const LocateOptions& options) {
  if (is_directory(options.input)) fail("it is a folder; folders to search go after --in");
  if (!path_exists(options.input) && read_address_line(options.input)) return read_paste(options.input);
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
  const std::size_t chosen =
      options.run > 0 ? static_cast<std::size_t>(options.run) - 1 : choose_run(runs, options.files);
  if (runs.size() > 1 && options.run == 0) {
    warnings.push_back(fmt::format("the paste holds {} {}; run {} was searched for, and --run N picks another",
                                   runs.size(), runs[chosen].has_code() ? "separate runs of code" : "addresses",
                                   chosen + 1));
  }
  if (std::max(runs[chosen].bytes.size(), runs[chosen].instructions.size()) > max_snippet_bytes) {
    fail("the snippet is longer than {} bytes; a few dozen are enough", with_commas(max_snippet_bytes));
  }
  check_search_paths(options.paths);
  const SnippetSearch search{
      .files = options.files.empty() ? files_named_by(runs[chosen], options.paths) : options.files,
      .files_are_chosen = options.files.empty(),
      .paths = options.paths,
      .with_callers = options.with_callers,
      .with_similar = options.with_similar};
  LocateResult result = find_snippet(runs[chosen], search, warnings);
  result.runs = std::move(runs);
  result.searched_run = chosen;
  return result;
}

}  // namespace inquest
