#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {

std::optional<Diagnosis> rules::truncated_mapping(const Crash& crash) {
  const auto& signal = crash.fault.signal;
  if (!signal || signal->number != signals::bus ||
      signal->code.value_or(signals::bus_no_page) != signals::bus_no_page || !crash.access) {
    return std::nullopt;
  }
  const Mapping* mapping = crash.image.mapping_at(crash.access->address);
  if (mapping == nullptr || mapping->path.empty()) return std::nullopt;
  return Diagnosis{
      .mechanism = mechanisms::truncated_mapping,
      .summary =
          fmt::format("{} touched a part of {} that the file no longer has.", crash.own_function(), mapping->path),
      .evidence = {
          crash.describe_access() + ".",
          fmt::format("That is offset {} of the mapped file, and SIGBUS says that the kernel had no page for it.",
                      hex(mapping->file_offset + (crash.access->address - mapping->start))),
          "The dump does not record the file's size; a full disk or an I/O error looks the same."}};
}

}  // namespace inquest
