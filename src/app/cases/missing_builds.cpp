#include "app/cases/missing_builds.h"

#include <algorithm>
#include <set>

#include "app/cases/batch.h"

namespace inquest {
namespace {

enum Field : std::uint8_t { id_field, name_field, path_field, no_binary_field, unnamed_field, field_count };

ByteView flag(bool value) {
  return as_bytes(value ? "y" : "");
}

}  // namespace

Bytes pack_missing_builds(const Derived& derived) {
  std::set<std::string_view> with_unnamed_frames;
  for (const ThreadStack& thread : derived.threads) {
    for (const Frame& frame : thread.frames) {
      if (frame.function.empty()) with_unnamed_frames.insert(frame.module);
    }
  }
  std::vector<ByteView> fields;
  std::set<std::string_view> listed;
  for (const ModuleIdentity& module : derived.modules) {
    const bool no_binary = module.found == SymbolLevel::missing;
    const bool unnamed = module.found != SymbolLevel::debug_info && with_unnamed_frames.contains(module.name);
    // No file of the vDSO's could be supplied.
    const bool has_file = !module.path.starts_with("linux-");
    if (module.build_id.empty() || !has_file || (!no_binary && !unnamed) || !listed.insert(module.build_id).second)
      continue;
    fields.insert(fields.end(), {as_bytes(module.build_id), as_bytes(module.name), as_bytes(module.path),
                                 flag(no_binary), flag(unnamed)});
  }
  return pack_fields(fields);
}

void MissingBuilds::add(ByteView packed) {
  const std::vector<ByteView> fields = unpack_fields(packed);
  for (std::size_t at = 0; at + field_count <= fields.size(); at += field_count) {
    const auto text = [&](Field field) { return std::string(as_text(fields[at + field])); };
    MissingBuild& build = by_build_id_[text(id_field)];
    // Workers finish in any order, and the list must not depend on it.
    if (build.cases++ == 0 || text(path_field) < build.path) {
      build.build_id = text(id_field);
      build.name = text(name_field);
      build.path = text(path_field);
    }
    build.lacks_binary = build.lacks_binary || !text(no_binary_field).empty();
    if (!text(unnamed_field).empty()) ++build.cases_with_unnamed_frames;
  }
}

std::vector<MissingBuild> MissingBuilds::list() const {
  std::vector<MissingBuild> builds;
  builds.reserve(by_build_id_.size());
  for (const auto& [id, build] : by_build_id_) builds.push_back(build);
  std::stable_sort(builds.begin(), builds.end(), [](const MissingBuild& a, const MissingBuild& b) {
    return std::pair(a.cases_with_unnamed_frames, a.cases) > std::pair(b.cases_with_unnamed_frames, b.cases);
  });
  return builds;
}

}  // namespace inquest
