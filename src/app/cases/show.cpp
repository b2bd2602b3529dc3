#include "app/cases/show.h"

#include "app/cases/dump_input.h"
#include "base/text.h"
#include "input/unpack.h"
#include "process/crash_guard.h"

namespace inquest {

Case find_case(const std::string& dump_or_id, const std::string& store, const AnalysisOptions& options) {
  if (is_directory(dump_or_id)) fail("{}: it is a folder; show takes one dump, and `inquest ingest` many", dump_or_id);
  if (leads_to_file(dump_or_id)) {
    Analyser analyser(options);
    const CrashGuard working(dump_or_id);
    return with_context(dump_or_id, [&] {
      std::string path = dump_or_id;
      OpenInput input = open_one_input(path);
      return analyser.analyse_dump(std::move(input), path);
    });
  }
  if (!contains(store, ":/") && !path_exists(store))
    fail("{}: there is no such file, and no database {} in which it could be a case's id", dump_or_id,
         store_name(store));
  const std::unique_ptr<Store> cases = open_store(store, StoreAccess::read);
  const std::string id = complete_case_id(*cases, dump_or_id);
  if (id.empty()) fail("{}: there is no such file, and no such case in {}", dump_or_id, store_name(store));
  return cases->load(id);
}

}  // namespace inquest
