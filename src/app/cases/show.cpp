#include "app/cases/show.h"

#include "app/cases/dump_input.h"
#include "app/cases/log_cases.h"
#include "app/cases/source_excerpt.h"
#include "base/text.h"
#include "input/unpack.h"
#include "process/crash_guard.h"

namespace inquest {

namespace {

/// A case from before variables were stored still has its stack.
void add_variables(Case& stored, Analyser& analyser) {
  Derived& derived = stored.derived;
  if (derived.frames_with_variables || derived.threads.empty() || stored.observed.memory.empty()) return;
  Derived again = analyser.analyse_stored(stored);
  const auto is_same = [](const Frame& one, const Frame& other) {
    return one.address == other.address && one.function == other.function;
  };
  if (!std::ranges::equal(again.crashing_frames(), derived.crashing_frames(), is_same)) return;
  derived.threads.front().frames = std::move(again.threads.front().frames);
  derived.frames_with_variables = again.frames_with_variables;
}

Case crash_in_log(Analyser& analyser, OpenInput input, const std::string& path, int number, Warnings& warnings) {
  std::optional<Case> chosen;
  int count = 0;
  const auto on_case = [&](Case found) {
    if (++count == number || number == 0) chosen = std::move(found);
  };
  const LogOutcome outcome = read_log_cases(analyser, std::move(input), path, {on_case});
  std::ranges::copy(outcome.warnings, std::back_inserter(warnings));
  if (count == 0) throw Error(why_no_crash());
  if (!chosen) fail("--crash {}: the log has {}", number, counted(count, "crash", "crashes"));
  if (count > 1 && number == 0)
    warnings.push_back(
        fmt::format("the log has {} crashes, and this is the last; --crash N shows another, and `inquest ingest "
                    "--logs` stores them all",
                    with_commas(count)));
  add_host_to_id(chosen->id, chosen->circumstances);
  return std::move(*chosen);
}

}  // namespace

std::optional<Case> load_unless_file(const std::string& dump_or_id, const std::string& store) {
  if (is_directory(dump_or_id))
    fail("{}: it is a folder; this command takes one dump, and `inquest ingest` many", dump_or_id);
  if (leads_to_file(dump_or_id)) return std::nullopt;
  if (!contains(store, ":/") && !path_exists(store))
    fail("{}: there is no such file, and no database {} in which it could be a case's id", dump_or_id,
         store_name(store));
  const std::unique_ptr<Store> cases = open_store(store, StoreAccess::read);
  const std::string id = complete_case_id(*cases, dump_or_id);
  if (id.empty()) fail("{}: there is no such file, and no such case in {}", dump_or_id, store_name(store));
  return cases->load(id);
}

ShownCase show_case(const ShowRequest& request, Warnings& warnings) {
  std::optional<Case> stored = load_unless_file(request.dump_or_id, request.store);
  for (const std::string& folder : request.source_folders) {
    if (!is_directory(folder)) fail("--source {}: there is no such folder", folder);
  }
  Analyser analyser(request.analysis);
  const CrashGuard working(request.dump_or_id);
  return with_context(request.dump_or_id, [&] {
    ShownCase result;
    if (stored) {
      result.shown = std::move(*stored);
      if (request.analysis.read_variables) add_variables(result.shown, analyser);
    } else {
      std::string path = request.dump_or_id;
      OpenInput input = open_one_input(path);
      const bool is_log = looks_like_log(input.stream->start()) && !input.stream->start().empty();
      result.shown = is_log ? crash_in_log(analyser, std::move(input), path, request.crash_number, warnings)
                            : analyser.analyse_dump(std::move(input), path);
    }
    std::ranges::copy(result.shown.derived.warnings, std::back_inserter(warnings));
    if (request.wants_source)
      result.source = find_source_excerpt(result.shown, analyser, request.source_folders, warnings);
    return result;
  });
}

}  // namespace inquest
