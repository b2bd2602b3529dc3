#include "unwind/module_identity.h"

#include <set>

namespace inquest {
namespace {

std::string warning_about(ProcessImage& image, const Module& module, bool has_binary) {
  const std::string& refused = image.refused_file(module);
  if (!has_binary && !refused.empty()) {
    return fmt::format(
        "{} is not the build that ran ({}), so it was not used; give that build with --exe, --sysroot or "
        "--symbols",
        refused, module.build_id.empty() ? "its code lies elsewhere" : "build id " + module.build_id);
  }
  if (!has_binary) {
    return fmt::format("{}{} was not found, so its frames have no names; give it with --exe, --sysroot or --symbols",
                       module.path, module.build_id.empty() ? "" : " (build id " + module.build_id + ")");
  }
  if (module.build_id.empty() && !module.is_file_unchanged) {
    return fmt::format("the dump has no build id for {}, so it is unproven that the file used is the one that ran",
                       module.path);
  }
  return {};
}

}  // namespace

std::vector<ModuleIdentity> identify_modules(ProcessImage& image, const std::vector<ThreadStack>& threads,
                                             std::vector<std::string>& warnings) {
  std::set<const Module*> with_frames;
  for (const ThreadStack& thread : threads) {
    for (const Frame& frame : thread.frames) with_frames.insert(image.module_at(frame.address.value_or(0)));
  }
  std::vector<ModuleIdentity> identities;
  for (const Module& module : image.process().modules) {
    ModuleIdentity& identity = identities.emplace_back();
    identity = {.name = image.module_name(module),
                .version = module.package_version.empty() ? module.build_id : module.package_version,
                .build_id = module.build_id,
                .path = module.path,
                .found = SymbolLevel::symbols};
    if (module.in_memory) continue;
    Binary* binary = image.binary_of(module).binary;
    const bool matters = module.is_program || with_frames.contains(&module);
    if (binary == nullptr) identity.found = SymbolLevel::missing;
    if (binary != nullptr && matters && binary->has_debug_info()) identity.found = SymbolLevel::debug_info;
    std::string warning = matters ? warning_about(image, module, binary != nullptr) : "";
    if (!warning.empty()) warnings.push_back(std::move(warning));
    if (!matters) continue;
    const std::string& refused = image.refused_file(module);
    for (const std::string& reason : image.passed_over_files(module)) {
      const bool is_said = binary == nullptr && !refused.empty() && reason.starts_with(refused);
      if (identity.found != SymbolLevel::debug_info && !is_said) warnings.push_back(reason);
    }
    for (const std::string& problem : binary != nullptr ? binary->problems() : std::vector<std::string>())
      warnings.push_back(fmt::format("some symbols of {} were not used: {}", identity.name, problem));
  }
  return identities;
}

}  // namespace inquest
