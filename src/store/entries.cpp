#include "store/entries.h"

#include "store/case_facts.h"

namespace inquest {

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
