#include "store/entries.h"

#include <fmt/core.h>
#include "store/case_facts.h"

namespace inquest {

std::string sortable_time(std::optional<Time> time) {
  return time && is_plausible_time(*time) ? fmt::format("{:012}", *time) : "never";
}

Store::Entry entry_for(const SideRecord& record) {
  std::string line = format_line(record);
  check_line_size(line);
  if (const auto* move = std::get_if<ClusterMove>(&record))
    return {std::string(entry_kinds::move), move->from + "\n" + move->to, std::move(line)};
  const std::string_view kind = std::holds_alternative<ClusterNote>(record)   ? entry_kinds::note
                                : std::holds_alternative<ClusterRule>(record) ? entry_kinds::cluster_rule
                                                                              : entry_kinds::announcement;
  std::string key = digest_of(line);
  return {std::string(kind), std::move(key), std::move(line)};
}

}  // namespace inquest
