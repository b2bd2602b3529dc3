#include "app/cases/prune.h"

namespace inquest {

PruneResult prune(const PruneOptions& options) {
  const auto store = open_store(options.store, options.dry_run ? StoreAccess::read : StoreAccess::write);
  PruneResult result{.old = store->count_before(options.before)};
  const std::uint64_t all = store->count_cases({});
  result.kept = saturating_sub(all, result.old.cases);
  result.kept_without_time = saturating_sub(result.kept, store->count_cases({.selection = {.since = options.before}}));
  if (options.dry_run || result.old.cases + result.old.host_reports == 0) return result;
  if (options.confirm && !options.confirm(result.old, all)) fail("nothing was removed");
  result.old = store->remove_before(options.before);
  return result;
}

}  // namespace inquest
