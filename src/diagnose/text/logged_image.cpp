#include "diagnose/text/logged_image.h"

#include <algorithm>

namespace inquest {
namespace {

Snapshot snapshot_with(const Architecture& architecture, const std::vector<Module>& modules) {
  Snapshot snapshot{.process = {.architecture = &architecture, .threads = {Thread()}, .mappings_are_complete = false}};
  std::vector<Module>& kept = snapshot.process.modules;
  for (const Module& module : modules) {
    const auto overlaps = [&](const Module& other) { return other.start < module.end && module.start < other.end; };
    if (module.start < module.end && std::ranges::none_of(kept, overlaps)) kept.push_back(module);
  }
  std::ranges::sort(kept, {}, &Module::start);
  for (const Module& module : kept) snapshot.process.mappings.push_back({module, may_read | may_execute, module.path});
  snapshot.memory = memory_from_blocks({}, snapshot.process.mappings);
  return snapshot;
}

}  // namespace

LoggedImage::LoggedImage(const Architecture& architecture, const std::vector<Module>& modules, BinaryCache& binaries)
    : snapshot_(snapshot_with(architecture, modules)), image_(snapshot_, binaries) {}

}  // namespace inquest
